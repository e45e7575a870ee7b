#include "ascendc/api/pipe.h"

#include <algorithm>
#include <new>
#include <span>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

// On a cube core the TPipe holds these M_MTE1 ids, set, for the matrix library.
constexpr Handover library_event{Pipe::Cube, Pipe::Mte1};
constexpr int library_ids = 3;

struct Labels {
  const char* queue;
  const char* scratch;
  const char* tensor;
};

#define NPUSIM_LABELS(position) Labels{#position " queue", #position " TBuf", #position " tensor"}
constexpr std::array position_labels = {
    NPUSIM_LABELS(GM),  NPUSIM_LABELS(A1),    NPUSIM_LABELS(A2),        NPUSIM_LABELS(B1),
    NPUSIM_LABELS(B2),  NPUSIM_LABELS(C1),    NPUSIM_LABELS(C2),        NPUSIM_LABELS(CO1),
    NPUSIM_LABELS(CO2), NPUSIM_LABELS(VECIN), NPUSIM_LABELS(VECOUT),    NPUSIM_LABELS(VECCALC),
    NPUSIM_LABELS(SPM), NPUSIM_LABELS(TSCM),  NPUSIM_LABELS(C2PIPE2GM), NPUSIM_LABELS(MAX)};
#undef NPUSIM_LABELS

const Labels& labels_of(TPosition position) { return position_labels[index_of(position)]; }

std::uint8_t& taken_ids(Handover pipes) { return state().pipe.taken_ids[index_of(pipes.from)][index_of(pipes.to)]; }

void raise_event(PendingEvent& event, Handover pipes, Line line) {
  if (pipes.from == pipes.to) return;
  event = {pipes, take_event_id(pipes, line)};
  raise_flag(pipes, event.id, line);
}

void await_event(PendingEvent& event, Line line) {
  if (event.id < 0) return;
  await_flag(event.pipes, event.id, line);
  release_event_id(event.pipes, std::exchange(event.id, -1));
}

// For the observers, and before the flag between these pipes, if there is one.
void note_call(isa::QueueCall call, Handover pipes) {
  CoreState& core = state();
  call.has_flag = pipes.from != pipes.to && !core.skips(pipes.from) && !core.skips(pipes.to);
  core.core.note_queue_call(call);
}

std::vector<isa::Allocation> live_allocations() {
  const CoreState& core = state();
  std::vector<isa::Allocation> all = core.pipe.arrays;
  for (const Buffer& buffer : core.pipe.buffers) {
    const Address& address = buffer.region.address;
    if (buffer.region.bytes > 0 && !buffer.is_released && !core.skips(address.space))
      all.push_back({address.space, address.offset, buffer.region.bytes, buffer.label, buffer.declared});
  }
  return all;
}

[[noreturn]] void abort_overflow(Space space, Bytes needed, Line line) {
  CoreState& core = state();
  fmt::basic_memory_buffer<char, 6144> list;
  for (const isa::Allocation& each : live_allocations()) {
    if (each.space != space) continue;
    const std::string_view file = each.source.file;
    fmt::format_to(std::back_inserter(list), "\n  {} B at {}: {} ({}:{})", each.bytes, each.offset, each.label,
                   file.substr(file.rfind('/') + 1), each.source.line);
  }
  core.abort(FaultKind::Overflow, line, "the buffers need {} B of {}, which has {} B; shrink or drop one of:{}", needed,
             name_of(space), core.core.capacity(space), std::string_view(list.data(), list.size()));
}

Buffer& in_slot(int64_t slot, Line line) {
  std::vector<Buffer>& buffers = state().pipe.buffers;
  if (slot < 0 || slot >= std::ssize(buffers)) {
    state().abort(FaultKind::Range, line,
                  "a buffer is used that the TPipe does not have, or no longer has after Reset");
  }
  return buffers[slot];
}

Region add_buffer(TPosition position, Bytes bytes, bool is_queues, Line line) {
  PipeState& pipe = state().pipe;
  if (pipe.own_buffers++ == max_buffers) {
    state().abort(FaultKind::Overflow, line, "a TPipe has at most {} buffers; merge some into one TBuf", max_buffers);
  }
  Bytes& used = pipe.used[index_of(space_of(position))];
  const Region region = place_buffer(position, reserve_slots(1, line), used, bytes, is_queues, line);
  used += region.bytes;
  return region;
}

void require_room(TPosition position, Line line) {
  CoreState& core = state();
  const Space space = space_of(position);
  const Bytes used = core.pipe.used[index_of(space)];
  if (used <= core.core.capacity(space) || core.skips(space)) return;
  const Bytes spare = space == Space::Fb ? core.core.architecture->fb_spare_bytes : 0;
  if (used > core.addressable(space) + spare) abort_overflow(space, used, line);
  // The reference forbids it, but the vendor's own examples do it.
  if (space == Space::Ub) {
    core.warn(FaultKind::Overflow, line,
              "the buffers need {} B of UB, which has {} B; the rest is reserved, and spilled registers or a dump "
              "would overwrite it",
              used, core.core.capacity(space));
  }
}

// A tensor may go back through any queue: kernels that work in place enqueue an input's buffer as an output.
Buffer* buffer_of(const Region& tensor, const char* call, Line line) {
  CoreState& core = state();
  core.core.spend(ScalarClass::QueueCall, line);
  if (tensor.buffer != no_buffer && tensor.buffer < std::ssize(core.pipe.buffers)) {
    return &core.pipe.buffers[tensor.buffer];
  }
  core.report(FaultKind::Range, line, "{} is given a tensor that came from no queue", call);
  return nullptr;
}

// Null if it has none, or the TPipe has been reset since.
QueueState* state_of(Queue queue) {
  PipeState& pipe = state().pipe;
  const bool is_live = queue.slot >= 0 && queue.resets == pipe.resets && queue.slot < std::ssize(pipe.queues);
  return is_live ? &pipe.queues[queue.slot] : nullptr;
}

Queue with_new_state(Queue queue, Line line) {
  PipeState& pipe = state().pipe;
  if (pipe.queues.size() == INT16_MAX) state().abort(FaultKind::Overflow, line, "a TPipe has too many queues");
  queue.slot = static_cast<std::int16_t>(pipe.queues.size());
  queue.resets = pipe.resets;
  pipe.queues.push_back({.first = static_cast<std::int16_t>(pipe.buffers.size())});
  return queue;
}

}  // namespace

std::uint32_t new_pipe(Line line) {
  const std::uint32_t pipe = ++state().pipe.pipes_made;
  open_pipe(pipe, line);
  return pipe;
}

void open_pipe(std::uint32_t pipe, Line line) {
  CoreState& core = state();
  if (core.pipe.is_open && core.pipe.current != pipe) {
    core.warn(FaultKind::State, line,
              "a second TPipe starts while that of line {} is alive, which may hang; share one, or call Destroy() on "
              "the first",
              core.pipe.opened.line);
  }
  close_pipe(core.pipe.current, true, line);
  core.pipe.opened = line;
  core.core.spend(ScalarClass::PipeSetup, line);
  core.pipe.current = pipe;
  core.pipe.is_open = true;
  if (core.core.place.kind != CoreKind::Cube) return;
  for (int i = 0; i < library_ids; ++i) raise_flag(library_event, take_event_id(library_event, line), line);
}

void reset_pipe(Line line) {
  CoreState& core = state();
  if (core.pipe.tenant.leave != nullptr) core.pipe.tenant.leave();
  core.pipe.tenant = {};
  release_slots(0, static_cast<int32_t>(core.pipe.buffers.size()), line);
  core.pipe.buffers.clear();
  core.pipe.own_buffers = 0;
  core.pipe.queues.clear();
  ++core.pipe.resets;
  core.pipe.used = {};
  core.pipe.used[index_of(Space::Ub)] = core.pipe.arrays_end;
  core.pipe.taken_ids = {};
  if (core.pipe.is_open && core.core.place.kind == CoreKind::Cube) taken_ids(library_event) = (1 << library_ids) - 1;
}

void close_pipe(std::uint32_t pipe, bool drains, Line line) {
  CoreState& core = state();
  if (!core.pipe.is_open || core.pipe.current != pipe) return;
  core.pipe.is_open = false;
  reset_pipe(line);
  if (core.core.place.kind == CoreKind::Cube) {
    for (int id = 0; id < library_ids; ++id) await_flag(library_event, id, line);
  }
  if (drains) barrier(Pipe::All, line);
}

AscendC::TPipe* current_pipe() {
  PipeState& pipe = state().pipe;
  return pipe.current == 0 ? nullptr : new (pipe.handle.data()) AscendC::TPipe(pipe.current, {});
}

int free_event_id(Handover pipes, Line line) {
  const int id = std::countr_one(taken_ids(pipes));
  if (id == isa::event_ids) {
    state().abort(FaultKind::Flag, line,
                  "all {} ids of HardEvent::{}_{} are taken; release one, or give the queues fewer buffers",
                  isa::event_ids, name_of(pipes.from), name_of(pipes.to));
  }
  return id;
}

int take_event_id(Handover pipes, Line line) {
  const int id = free_event_id(pipes, line);
  taken_ids(pipes) |= 1 << id;
  return id;
}

void release_event_id(Handover pipes, int id) {
  if (id >= 0 && id < isa::event_ids) taken_ids(pipes) &= ~(1 << id);
}

Region init_scratch(TPosition position, Bytes bytes, Line line) {
  const Region region = add_buffer(position, bytes, false, line);
  require_room(position, line);
  return region;
}

Region slice(const Region& buffer, Bytes offset, Bytes bytes, Line line) {
  if (buffer.buffer != no_buffer && (offset < 0 || bytes < 0 || offset + bytes > buffer.bytes)) {
    state().report(FaultKind::Bounds, line, "{} B from byte {} do not fit in a TBuf of {} B", bytes, offset,
                   buffer.bytes);
  }
  return {buffer.address + offset, bytes, buffer.position, buffer.buffer, buffer.home};
}

Region place_region(TPosition position, Bytes offset, Bytes bytes, Line line) {
  CoreState& core = state();
  const Space space = space_of(position);
  if (space == Space::Gm) core.abort(FaultKind::Range, line, "a LocalTensor cannot lie in GM");
  // On the chip GetPhyAddr gives an offset, and here a pointer, which the kernel may have cut to 32 bits.
  const std::uint8_t* begin = core.pointed_into[index_of(space)];
  const auto from_begin = static_cast<std::uint32_t>(offset - reinterpret_cast<std::intptr_t>(begin));
  const Bytes capacity = core.addressable(space);
  if (begin != nullptr && (offset < 0 || offset > capacity) && from_begin < capacity) offset = from_begin;
  Region region{{.offset = offset, .space = space}, bytes, position};
  if (core.skips(space) || bytes <= 0 || offset < 0 || offset + bytes > capacity) return region;
  region.home = Home::of(offset, bytes);
  // Kernels build the same handles over and over in their loops.
  const auto key = static_cast<std::uint64_t>(offset << 32 | bytes << 3) | index_of(space);
  std::uint64_t& last = core.pipe.placed[key % core.pipe.placed.size()];
  if (std::exchange(last, key) == key) return region;
  const Bytes whole = round_up(bytes, block_bytes);
  core.core.declare({space, offset, whole, labels_of(position).tensor, line});
  // A view of the whole memory says nothing about which part is in use.
  Bytes& end = core.pipe.placed_end[index_of(space)];
  if (whole < core.core.capacity(space)) end = std::max(end, round_up(offset + whole, block_bytes));
  return region;
}

void declare_array(Bytes offset, Bytes bytes, const char* file, uint32_t line) {
  CoreState& core = state();
  if (core.skips(Space::Ub)) return;
  // An array of no stated size has all that the others leave.
  const Bytes size = bytes != 0 ? round_up(bytes, block_bytes) : core.core.capacity(Space::Ub) - offset;
  core.core.declare(core.pipe.arrays.emplace_back(isa::Allocation{Space::Ub, offset, size, "array", {file, line}}));
  if (bytes == 0) return;
  core.pipe.used[index_of(Space::Ub)] = core.pipe.arrays_end = std::max(core.pipe.arrays_end, offset + size);
  require_room(TPosition::VECCALC, {file, line});
}

uint64_t array_at(Bytes offset, Home home) { return host_address({.offset = offset, .space = Space::Ub}, home); }

Bytes first_free_byte(TPosition position) { return space_of(position) == Space::Ub ? state().pipe.arrays_end : 0; }

Region bump_allocate(TPosition position, Bytes used, Bytes bytes, Line line) {
  CoreState& core = state();
  used += first_free_byte(position);
  const Region region = place_region(position, used, bytes, line);
  const Space space = region.address.space;
  used += round_up(bytes, block_bytes);
  if (core.skips(space)) return region;
  if (used > core.addressable(space)) {
    core.abort(FaultKind::Overflow, line, "the allocator's tensors need {} B of {}, which has {} B; this one has {} B",
               used, name_of(space), core.addressable(space), bytes);
  }
  core.pipe.placed_end[index_of(space)] = std::max(core.pipe.placed_end[index_of(space)], used);
  return region;
}

Region spare_ub() {
  const CoreState& core = state();
  const Bytes used = std::max(core.pipe.used[index_of(Space::Ub)], core.pipe.placed_end[index_of(Space::Ub)]);
  const Bytes spare = std::max<Bytes>(0, core.core.capacity(Space::Ub) - used);
  return {{.offset = used, .space = Space::Ub}, spare, TPosition::VECCALC};
}

Queue init_queue(TPosition position, Queue queue, int64_t buffers, Bytes bytes, Line line) {
  if (buffers < 1) state().abort(FaultKind::Range, line, "a queue needs at least one buffer, not {}", buffers);
  queue = with_new_state(queue, line);
  for (int64_t i = 0; i < buffers; ++i, ++state_of(queue)->count) add_buffer(position, bytes, true, line);
  require_room(position, line);
  return queue;
}

void share_buffers(Queue queue) {
  const QueueState& own = *state_of(queue);
  for (Buffer& buffer : std::span(state().pipe.buffers).subspan(own.first, own.count)) buffer.is_shared = true;
}

Region allocate(Queue queue, Line line) {
  CoreState& core = state();
  core.core.spend(ScalarClass::QueueCall, line);
  QueueState* own = state_of(queue);
  if (own == nullptr && queue.slot >= 0)
    core.abort(FaultKind::Range, line, "AllocTensor on a queue whose TPipe was reset; give it to InitBuffer again");
  if (own == nullptr || own->count == 0)
    core.abort(FaultKind::Range, line, "AllocTensor on a queue that InitBuffer was not given");
  for (int tries = 0; tries < own->count; ++tries) {
    Buffer& buffer = core.pipe.buffers[own->first + own->next];
    if (++own->next == own->count) own->next = 0;
    if (buffer.is_held) continue;
    buffer.is_held = true;
    if (core.core.is_checked) buffer.allocated = isa::with_calls(line);
    if (core.core.is_watched) {
      const Bytes first = core.pipe.buffers[own->first].region.address.offset;
      note_call({.buffer = buffer.region.address, .first = first, .buffers = own->count},
                buffer.reuse.id >= 0 ? buffer.reuse.pipes : Handover{});
    }
    await_event(buffer.reuse, line);
    return buffer.region;
  }
  core.abort(FaultKind::Deadlock, line,
             "AllocTensor never returns: all {} buffers of the {} are in use; call FreeTensor first, or add a buffer",
             own->count, labels_of(queue.position).queue);
}

Queue enqueue(Queue queue, const Region& tensor, Handover ready, Line line) {
  Buffer* buffer = buffer_of(tensor, "EnQue", line);
  if (buffer == nullptr) return queue;
  if (queue.depth != 0) {
    // A queue without buffers of its own may still pass on another's.
    if (state_of(queue) == nullptr) queue = with_new_state(queue, line);
    QueueState& own = *state_of(queue);
    // The buffer remembers only its last flag, so a chip hands it over once however often it is queued.
    if (buffer->ready.id >= 0 && own.queued > 0 &&
        own.order[(own.head + own.queued - 1) % max_buffers] == tensor.buffer) {
      state().warn(FaultKind::Flag, line,
                   "EnQue of a tensor that is still in the {}: on a chip the earlier flags are never waited for, and "
                   "may let DeQue pass too soon; call EnQue once, after the last write",
                   labels_of(queue.position).queue);
      await_event(buffer->ready, line);
      --own.queued;
    } else if (own.queued == queue.depth) {
      state().abort(FaultKind::Overflow, line, "EnQue on a full {} of depth {}; call DeQue first, or raise the depth",
                    labels_of(queue.position).queue, int{queue.depth});
    }
    own.order[(own.head + own.queued++) % max_buffers] = tensor.buffer;
  }
  if (state().core.is_watched)
    note_call({.kind = isa::QueueCall::Kind::Enqueue, .buffer = buffer->region.address}, ready);
  raise_event(buffer->ready, ready, line);
  return queue;
}

Region dequeue(Queue queue, Line line) {
  CoreState& core = state();
  core.core.spend(ScalarClass::QueueCall, line);
  QueueState* own = state_of(queue);
  if (own == nullptr || own->queued == 0) {
    core.abort(FaultKind::Deadlock, line, "DeQue on an empty {}; an EnQue must come first",
               labels_of(queue.position).queue);
  }
  Buffer& buffer = core.pipe.buffers[own->order[own->head]];
  own->head = (own->head + 1) % max_buffers;
  --own->queued;
  await_event(buffer.ready, line);
  return buffer.region;
}

void dequeue_in_place(const Region& tensor, Line line) {
  if (Buffer* buffer = buffer_of(tensor, "DeQue", line)) await_event(buffer->ready, line);
}

void free_buffer(Queue queue, const Region& tensor, Line line) {
  Buffer* buffer = buffer_of(tensor, "FreeTensor", line);
  if (buffer == nullptr) return;
  if (!buffer->is_held) {
    return state().report(FaultKind::Flag, line, "FreeTensor on a buffer of the {} that is already free",
                          buffer->label);
  }
  buffer->is_held = false;
  if (state().core.is_watched)
    note_call({.kind = isa::QueueCall::Kind::Free, .buffer = buffer->region.address}, queue.ready);
  raise_event(buffer->reuse, queue.ready.reversed(), line);
}

void await_reuse(Queue queue, Line line) {
  if (const QueueState* own = state_of(queue)) await_reuse(own->first, own->count, line);
}

void await_reuse(int32_t first_slot, int32_t slots, Line line) {
  for (int32_t i = 0; i < slots; ++i) await_event(in_slot(first_slot + i, line).reuse, line);
}

uint32_t take_memory(TPosition position, Bytes bytes, Line line) {
  Bytes& used = state().pipe.used[index_of(space_of(position))];
  used += bytes;
  require_room(position, line);
  return used - bytes;
}

void release_slots(int32_t first_slot, int32_t slots, Line line) {
  CoreState& core = state();
  await_reuse(first_slot, slots, line);
  for (int32_t i = 0; i < slots; ++i) {
    Buffer& buffer = in_slot(first_slot + i, line);
    if (std::exchange(buffer.is_released, true) || !buffer.is_held) continue;
    if (!core.core.is_checked || core.skips(buffer.region.address.space)) continue;
    core.warn(FaultKind::State, buffer.allocated,
              "this tensor of the {} is never freed, so a further AllocTensor could hang; call FreeTensor",
              buffer.label);
  }
  core.pipe.placed = {};
  core.core.release_allocations();
  for (const isa::Allocation& each : live_allocations()) core.core.declare(each);
}

int32_t reserve_slots(int64_t count, Line line) {
  std::vector<Buffer>& buffers = state().pipe.buffers;
  if (std::ssize(buffers) + count > INT16_MAX) state().abort(FaultKind::Overflow, line, "a TPipe has too many pools");
  buffers.resize(buffers.size() + count);
  return static_cast<int32_t>(std::ssize(buffers) - count);
}

Queue bind_queue(Queue queue, int32_t first_slot, int64_t buffers, Line line) {
  in_slot(first_slot, line);
  in_slot(first_slot + buffers - 1, line);
  if (state_of(queue) == nullptr) queue = with_new_state(queue, line);
  *state_of(queue) = {.first = static_cast<std::int16_t>(first_slot), .count = static_cast<std::int16_t>(buffers)};
  return queue;
}

Region place_buffer(TPosition position, int32_t slot, Bytes offset, Bytes bytes, bool is_queues, Line line) {
  CoreState& core = state();
  const char* label = is_queues ? labels_of(position).queue : labels_of(position).scratch;
  const Space space = space_of(position);
  if (space == Space::Gm) core.abort(FaultKind::Range, line, "a {} has no on-chip memory", label);
  if (bytes < 0 || bytes > UINT32_MAX) core.abort(FaultKind::Range, line, "a buffer cannot have {} B", bytes);
  core.core.spend(ScalarClass::BufferSetup, line);
  const Region region{{.offset = offset, .space = space},
                      round_up(bytes, block_bytes),
                      position,
                      static_cast<std::int16_t>(slot),
                      Home::of(offset, bytes)};
  line = isa::with_calls(line);
  in_slot(slot, line) = {.region = region, .label = label, .declared = line};
  Bytes& end = core.pipe.placed_end[index_of(space)];
  if (offset > core.pipe.used[index_of(space)]) end = std::max(end, offset + region.bytes);
  if (!core.skips(space)) core.core.declare({space, offset, region.bytes, label, line});
  return region;
}

int32_t user_tag(std::int16_t buffer, Line line) { return in_slot(buffer, line).user_tag; }
void set_user_tag(std::int16_t buffer, int32_t tag, Line line) { in_slot(buffer, line).user_tag = tag; }

Region buffer_in_slot(int32_t slot, Line line) { return in_slot(slot, line).region; }

bool has_free_buffer(Queue queue) {
  const QueueState* own = state_of(queue);
  return own != nullptr &&
         !std::ranges::all_of(std::span(state().pipe.buffers).subspan(own->first, own->count), &Buffer::is_held);
}

int32_t queued_buffers(Queue queue) {
  const QueueState* own = state_of(queue);
  return own != nullptr ? own->queued : 0;
}

}  // namespace npusim::api
