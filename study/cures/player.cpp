#include "study/cures/player.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/sites.h"
#include "sim/config/timing.h"
#include "sim/isa/calls.h"
#include "study/cures/offsets.h"

namespace npusim::cures {
namespace {

using Call = isa::QueueCall::Kind;

bool has(const std::vector<Line>& lines, SourceLine source) {
  return std::ranges::any_of(lines,
                             [&](const Line& line) { return line.number == source.line && line.file == source.file; });
}

class Player {
 public:
  Player(const Machine& machine, const Edits& edits)
      : core_(*isa::running_core), prices_(machine.timing->scalar), edits_(edits), queues_(edits.doubled.size()) {}

  void operator()(isa::Instruction instruction) {
    std::visit([&](auto op) { edit(op, instruction); }, instruction.operation);
  }

  void operator()(isa::Allocation allocation) {
    const bool is_doubled = queue_at(allocation.space, allocation.offset) != nullptr;
    allocation.offset = edits_.moved(allocation.space, allocation.offset, core_.capacity(allocation.space));
    core_.declare(allocation);
    if (!is_doubled) return;
    core_.spend(ScalarClass::BufferSetup, allocation.source);
    allocation.offset += allocation.bytes;
    core_.declare(allocation);
  }

  // With two buffers, AllocTensor waits for the FreeTensor before the last.
  void operator()(const isa::QueueCall& call) {
    Queue* queue = queue_at(call.buffer.space, call.buffer.offset);
    if (queue == nullptr) return;
    if (call.kind == Call::Free && call.has_flag) freeing_ = queue;
    if (call.kind != Call::Alloc) return;
    queue->turn = 1 - queue->turn;
    await(queue->frees[queue->turn]);
  }

  void operator()(const BuffersReleased& /*event*/) {
    for (Queue& queue : queues_) {
      for (Free& free : queue.frees) await(free);
      queue.turn = 1;
    }
    core_.release_allocations();
  }

 private:
  struct Free {
    std::optional<isa::WaitFlag> wait;  // with an id of its own
    bool is_pending = false;
    SourceLine source;
  };
  struct Queue {
    std::size_t turn = 1;
    std::array<Free, 2> frees;
  };

  Queue* queue_at(Space space, Bytes offset) {
    for (std::size_t i = 0; i < queues_.size(); ++i) {
      const Extent& buffer = edits_.doubled[i];
      if (buffer.space == space && offset >= buffer.offset && offset < buffer.end()) return &queues_[i];
    }
    return nullptr;
  }

  void await(Free& free) {
    if (std::exchange(free.is_pending, false) && free.wait) core_.issue({*free.wait, free.source});
  }

  // Kernels and the API count ids from 0, so those of the edits count down from the last.
  int& spare_ids(Pipe from, Pipe to) { return spare_ids_[index_of(from)][index_of(to)]; }

  void edit(const isa::SetFlag& op, isa::Instruction& instruction) {
    Queue* const queue = std::exchange(freeing_, nullptr);
    if (queue == nullptr) {
      if (op.id >= isa::event_ids - spare_ids(op.from, op.to))
        core_.abort(FaultKind::Flag, "the edit has no flag ids left", instruction.source);
      return core_.issue(instruction);
    }
    Free& free = queue->frees[queue->turn];
    const int id = free.wait ? free.wait->id : isa::event_ids - ++spare_ids(op.from, op.to);
    free = {isa::WaitFlag{op.from, op.to, id}, true, instruction.source};
    replaced_waits_.push_back({op.from, op.to, op.id});
    core_.issue({isa::SetFlag{op.from, op.to, id}, instruction.source});
  }

  void edit(const isa::WaitFlag& op, isa::Instruction& instruction) {
    if (std::erase(replaced_waits_, op) == 0) core_.issue(instruction);
  }

  void edit(const isa::Barrier& op, isa::Instruction& instruction) {
    const SourceLine source = instruction.source;
    if (op.pipe != Pipe::All || !is_written_barrier(isa::calls_of(source).api_call)) return core_.issue(instruction);
    if (has(edits_.dropped_barriers, source)) return;
    const auto narrowed = std::ranges::find(edits_.narrowed_barriers, Line::of(source), &NarrowedBarrier::line);
    if (narrowed == edits_.narrowed_barriers.end()) return core_.issue(instruction);
    const auto [line, from, to] = *narrowed;
    if (from == to) return core_.issue({isa::Barrier{from}, source});
    const int id = isa::event_ids - 1 - spare_ids(from, to);
    core_.issue({isa::SetFlag{from, to, id}, source});
    core_.issue({isa::WaitFlag{from, to, id}, source});
  }

  // Each divide is left with a cycle, for the counter or the multiply that takes its place.
  void edit(isa::ScalarWork op, isa::Instruction& instruction) {
    if (isa::named_like(op.costliest) == ScalarClass::Divide && has(edits_.without_divides, instruction.source)) {
      const Cycles price = std::max<Cycles>(1, std::llround(prices_.op_cycles[index_of(op.costliest)]));
      op.cycles -= op.cycles / price * (price - 1);
    }
    core_.issue({op, instruction.source});
  }

  void edit(isa::VectorOp op, isa::Instruction& instruction) {
    if (std::exchange(mask_, op.mask) == op.mask && has(edits_.without_repeated_masks, instruction.source))
      std::get<isa::VectorOp>(instruction.operation).sets_mask = false;
    issue_moved(instruction);
  }

  template <class Op>
  void edit(const Op& /*op*/, isa::Instruction& instruction) {
    issue_moved(instruction);
  }

  void issue_moved(isa::Instruction& instruction) {
    if (!edits_.gaps.empty() || !queues_.empty()) {
      move_offsets(instruction.operation, [&](Space space, Bytes offset) {
        if (space == Space::Gm) return offset;
        const Queue* queue = queue_at(space, offset);
        const bool is_second = queue != nullptr && queue->turn == 1;
        return edits_.moved(space, offset, core_.capacity(space)) +
               (is_second ? edits_.doubled[queue - queues_.data()].bytes : 0);
      });
    }
    core_.issue(instruction);
  }

  isa::Core& core_;
  const ScalarTiming& prices_;
  const Edits& edits_;
  std::vector<Queue> queues_;  // one for each doubled buffer
  Queue* freeing_ = nullptr;   // whose FreeTensor sets the next flag
  std::vector<isa::WaitFlag> replaced_waits_;
  std::array<std::array<int, pipe_count>, pipe_count> spare_ids_{};
  std::optional<isa::VectorMask> mask_;
};

}  // namespace

void play(const Recording& recording, const Edits& edits) {
  Player player(recording.device->machine(), edits);
  for (const std::uint32_t place : recording.parts.at(part_at(isa::running_core->place)))
    std::visit(player, recording.events[place]);
}

}  // namespace npusim::cures
