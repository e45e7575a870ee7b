#pragma once

#include <memory>
#include <vector>

#include "sim/core/decoder.h"
#include "sim/core/moment.h"
#include "sim/units/transfer/dma_engine.h"

namespace npusim {

// An instruction between its issue and its completion.
struct alignas(32) QueuedInstruction {
  Decoded* decoded = nullptr;
  std::int64_t sequence : 63 = -1;
  bool follows_barrier : 1 = false;  // one that the compiler implies
  Cycles start = 0;                  // until it starts, the end of its issue
  Cycles done = 0;
};

// One pipe: its queue and its timeline. It has no process; whoever learns something that it waits for moves it on.
class PipeUnit : public sc_core::sc_module {
 public:
  PipeUnit(const sc_core::sc_module_name& name, CoreId core, Pipe pipe, std::int64_t depth)
      : sc_module(name), core_(core), pipe_(pipe), depth_(depth), slots_(static_cast<std::size_t>(depth) + 1) {}

  Pipe pipe() const { return pipe_; }
  StepId step(std::int64_t sequence) const { return {core_, pipe_, sequence}; }

  // An instruction leaves the queue when it starts, and retires once its end is known.
  bool has_room() const { return pushed_ - started_ < depth_; }
  bool has_waiting() const { return started_ < pushed_; }
  bool is_transferring() const { return retired_ < started_; }
  bool is_settled() const { return retired_ == pushed_; }
  std::int64_t pushed() const { return pushed_; }
  std::int64_t retired() const { return retired_; }

  // The one whose start made room for the next push. The queue must have room.
  const QueuedInstruction& room_maker() const { return slots_[following(tail_)]; }
  // `age` 0 is the last one pushed. The ring remembers `depth + 1`.
  const QueuedInstruction& recent(std::int64_t age) const {
    const std::int64_t slot = static_cast<std::int64_t>(tail_) - 1 - age;
    return slots_[static_cast<std::size_t>(slot < 0 ? slot + depth_ + 1 : slot)];
  }
  std::int64_t remembered() const { return std::min(pushed_, depth_ + 1); }

  QueuedInstruction& push() {
    QueuedInstruction& slot = slots_[tail_];
    tail_ = following(tail_);
    ++pushed_;
    prefetch_from(tail_);
    return slot;
  }

  // The oldest that has not retired.
  QueuedInstruction& front() { return slots_[head_]; }
  const QueuedInstruction& front() const { return slots_[head_]; }

  // When the front one is both issued and at the head of a free pipe.
  Moment reached() const {
    const QueuedInstruction& next = front();
    if (next.start > free_at_) return {next.start, {Cause::Issue, {core_, Pipe::Scalar, next.sequence}}};
    return {free_at_, {Cause::InOrder, step(holder_)}};
  }

  void await_completion(Moment& moment, Cause cause, Cycles then = 0) const {
    moment.not_before(drained_at_ + then, cause, step(drainer_));
  }

  void start(Cycles time) {
    front().start = time;
    ++started_;
  }

  // For all but sets, which pass through without holding the pipe.
  void hold(Cycles end, Cycles done) {
    free_at_ = end;
    holder_ = front().sequence;
    if (done <= drained_at_) return;
    drained_at_ = done;
    drainer_ = holder_;
  }

  void retire(Cycles done) {
    front().done = done;
    head_ = following(head_);
    ++retired_;
    if (!is_settled()) prefetch_from(head_);
  }

  Cycles drained_at() const { return drained_at_; }

  // Of a pipe that reaches GM, and its transfer under way.
  std::unique_ptr<DmaEngine> engine;
  Cycles transfer_reached = 0;
  Dependency transfer_dependency;
  isa::Footprint transfer_footprint;
  std::vector<StepId> signals;

 private:
  std::size_t following(std::size_t slot) const { return slot == static_cast<std::size_t>(depth_) ? 0 : slot + 1; }
  // The queues of a whole chip outgrow the host's nearest caches. GCC drops the call unless it is inlined.
  [[gnu::always_inline]] void prefetch_from(std::size_t slot) const {
    const std::size_t second = following(slot);
    __builtin_prefetch(slots_[second].decoded);
    __builtin_prefetch(&slots_[following(following(second))]);
  }

  CoreId core_;
  Pipe pipe_;
  std::int64_t depth_;
  std::vector<QueuedInstruction> slots_;  // one more than the depth, for the transfer under way
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::int64_t pushed_ = 0;
  std::int64_t started_ = 0;
  std::int64_t retired_ = 0;
  Cycles free_at_ = -1;
  Cycles drained_at_ = -1;
  std::int64_t holder_ = -1;
  std::int64_t drainer_ = -1;
};

}  // namespace npusim
