#include "study/cures/recording.h"

#include <fmt/format.h>

#include "sim/isa/calls.h"
#include "sim/isa/vector_program.h"
#include "study/cures/offsets.h"

namespace npusim::cures {
namespace {

// Together some 150 MB at most.
constexpr std::int64_t max_steps = 8'000'000;
constexpr std::size_t max_events = 500'000;
constexpr std::size_t max_recordings = 16;
constexpr int recent_bits = 16;

class Hash {
 public:
  template <class... Fields>
  void mix(Fields... fields) {
    ((value_ = (value_ ^ value_ >> 29 ^ static_cast<std::uint64_t>(fields)) * 0x9E3779B97F4A7C15), ...);
  }
  std::size_t place() const { return value_ >> (64 - recent_bits); }

  void operator()(const BuffersReleased& /*event*/) {}
  void operator()(const isa::QueueCall& call) {
    mix(1, call.kind, call.has_flag, call.buffer.space, call.buffer.offset);
  }
  void operator()(const isa::Allocation& allocation) { mix(2, allocation.space, allocation.offset); }
  void operator()(isa::Instruction instruction) {
    isa::Operation& operation = instruction.operation;
    mix(instruction.source.line, instruction.source.calls, operation.index());
    if (const auto* work = std::get_if<isa::ScalarWork>(&operation)) return mix(work->costliest, work->cycles);
    if (const auto* set = std::get_if<isa::SetFlag>(&operation)) return mix(set->from, set->to, set->id);
    if (const auto* wait = std::get_if<isa::WaitFlag>(&operation)) return mix(wait->from, wait->to, wait->id);
    if (const auto* op = std::get_if<isa::VectorOp>(&operation)) mix(op->code);
    move_offsets(operation, [&](Space /*space*/, Bytes offset) {
      mix(offset);
      return offset;
    });
  }

 private:
  std::uint64_t value_ = 0;
};

struct Equal {
  bool operator()(const auto& /*first*/, const auto& /*second*/) const { return false; }
  bool operator()(const BuffersReleased& /*first*/, const BuffersReleased& /*second*/) const { return true; }
  bool operator()(const isa::Instruction& a, const isa::Instruction& b) const {
    return a.source == b.source && a.operation == b.operation;
  }
  bool operator()(const isa::QueueCall& a, const isa::QueueCall& b) const {
    return a.kind == b.kind && a.has_flag == b.has_flag && a.buffer == b.buffer && a.buffers == b.buffers;
  }
  bool operator()(const isa::Allocation& a, const isa::Allocation& b) const {
    return a.source == b.source && a.space == b.space && a.offset == b.offset && a.bytes == b.bytes;
  }
};

}  // namespace

std::vector<const Recording*> Recorder::recordings() const {
  std::vector<const Recording*> whole;
  for (const auto& [subject, recording] : recordings_)
    if (recording.device) whole.push_back(&recording);
  return whole;
}

void Recorder::launch_began(const LaunchBegan& event) {
  machine_ = &event.machine;
  launch_start_ = event.time;
  std::string subject = fmt::format("{} {}", event.launch.name, event.launch.blocks);
  for (const TensorInfo& tensor : event.tensors) subject += fmt::format(" {}", tensor.bytes);
  const auto known = recordings_.find(subject);
  alike_ = known != recordings_.end() ? &known->second : nullptr;
  if (alike_ != nullptr) return;
  if (recordings_.size() == max_recordings) {
    omission_ = fmt::format("Edits were tried on the first {} different launches only; choose another with --launch.",
                            max_recordings);
    return;
  }
  open_ = alike_ = &recordings_[subject];
  open_->launch = event.launch;
  for (const TensorInfo& tensor : event.tensors) open_->tensors.push_back(tensor.id);
  open_->device = event.device.copy_without_data();
  cores_.assign(core_count(*machine_), {});
  recent_.assign(std::size_t{1} << recent_bits, 0);
}

void Recorder::block_began(const BlockBegan& event) {
  if (open_ != nullptr) cores_[event.core.slot(*machine_)] = {&open_->parts[part_at(event.place)]};
}

void Recorder::allocated(CoreId core, const isa::Allocation& allocation) { add(core, allocation); }
void Recorder::allocations_released(CoreId core) { add(core, BuffersReleased{}); }
void Recorder::queue_called(CoreId core, const isa::QueueCall& call) { add(core, call); }

void Recorder::issued(const Issued& event) {
  if (open_ == nullptr) return;
  const isa::Calls& calls = isa::calls_of(event.instruction.source);
  if (calls.polls && !calls.looks_at_all) return abandon("it polls memory");
  const auto* access = std::get_if<isa::ScalarAccess>(&event.instruction.operation);
  if (access != nullptr && access->is_write && access->address.space == Space::Gm)
    cores_[event.id.core.slot(*machine_)].last_gm_store = event.instruction.source;
  add(event.id.core, event.instruction);
}

// The scalar cache's last write-back shows as work of the line that stored last. A replay will make its own.
void Recorder::block_ended(const BlockEnded& event) {
  if (open_ == nullptr) return;
  const auto& [part, last_gm_store] = cores_[event.core.slot(*machine_)];
  const auto* last = part->empty() ? nullptr : std::get_if<isa::Instruction>(&open_->events[part->back()]);
  const auto* work = last != nullptr ? std::get_if<isa::ScalarWork>(&last->operation) : nullptr;
  if (work != nullptr && work->costliest == ScalarClass::Memory && last->source == last_gm_store) part->pop_back();
}

void Recorder::launch_ended(const LaunchEnded& event) {
  if (alike_ == nullptr) return;
  ++alike_->alike_launches;
  alike_->alike_cycles += event.time - launch_start_;
  if (open_ != nullptr && !event.completed) abandon("it stopped unfinished");
  if (open_ == nullptr) return;
  open_->cycles = event.time - launch_start_;
  steps_ += open_->steps;
  size_ += open_->size;
  open_ = nullptr;
}

void Recorder::add(CoreId core, const KernelEvent& event) {
  if (open_ == nullptr) return;
  std::vector<KernelEvent>& events = open_->events;
  if (steps_ + open_->steps == max_steps || size_ + open_->size >= max_events)
    return abandon("it is too long to record; give it a smaller problem");
  Hash hash;
  std::visit(hash, event);
  std::uint32_t& place = recent_[hash.place()];
  if (place >= events.size() || !std::visit(Equal(), events[place], event)) {
    place = static_cast<std::uint32_t>(events.size());
    events.push_back(event);
    open_->counts.push_back(0);
    ++open_->size;
    const auto* instruction = std::get_if<isa::Instruction>(&event);
    if (const auto* function =
            std::get_if<isa::VectorFunction>(instruction != nullptr ? &instruction->operation : nullptr)) {
      open_->functions.push_back(function->program->shared_from_this());
      open_->size += function->program->ops.size() / 2;
    }
  }
  ++open_->counts[place];
  ++open_->steps;
  cores_[core.slot(*machine_)].part->push_back(place);
}

void Recorder::abandon(std::string_view reason) {
  omission_ = fmt::format("No edit of {} was tried, since {}.", open_->launch.name, reason);
  *open_ = {};
  open_ = nullptr;
}

}  // namespace npusim::cures
