#pragma once

#include <array>
#include <functional>
#include <memory>

#include "sim/core/cross_core_flags.h"
#include "sim/core/data_path.h"
#include "sim/core/flag.h"
#include "sim/core/l1_fills.h"
#include "sim/core/mutexes.h"
#include "sim/core/pipe_unit.h"
#include "sim/core/unit_flags.h"

namespace npusim {

// The pipes of one core, and the flags between them. Each pipe works out the times of its instructions as far ahead as
// their inputs are known: until a wait whose set has no time yet, or a transfer that the memory system has yet to time.
class Pipelines : public sc_core::sc_module {
 public:
  // `moved` is called when pipes have moved on for a reason outside the core.
  Pipelines(const sc_core::sc_module_name& name, CoreId core, LaunchState& state, DataPath& data, MemorySystem& memory,
            CrossCoreFlags& cross_core, std::function<void()> moved);

  // Null if the core lacks the pipe.
  PipeUnit* unit(Pipe pipe) const { return units_[index_of(pipe)].get(); }

  // Call after pushing to the pipe.
  void advance(Pipe pipe);

  Flag& flag(Pipe from, Pipe to, int id) {
    return flags_[(index_of(from) * pipe_count + index_of(to)) * isa::event_ids + static_cast<std::size_t>(id)];
  }

  Mutexes& mutexes() { return mutexes_; }
  // A counter of the core's has gone up.
  void hear_from_others();

  bool is_settled() const;
  // Delays `moment` until all pipes are complete. They must be settled.
  void await_completion(Moment& moment) const;

 private:
  bool step(PipeUnit& unit);
  void step_sync(PipeUnit& unit, const QueuedInstruction& next, std::span<const StepId> signals, const Moment& start);
  bool step_lock(PipeUnit& unit, const QueuedInstruction& next);
  bool step_cross_core_wait(PipeUnit& unit, const QueuedInstruction& next);
  bool step_work(PipeUnit& unit, const QueuedInstruction& next);
  void finish_transfer(PipeUnit& unit, const GmTiming& timing);
  void complete(PipeUnit& unit, const Decoded& work, const Executed& event);
  void wake(Pipe pipe) { awake_ |= 1U << index_of(pipe); }

  CoreId core_;
  LaunchState& state_;
  DataPath& data_;
  CrossCoreFlags& cross_core_;
  std::function<void()> moved_;
  std::array<std::unique_ptr<PipeUnit>, pipe_count> units_;
  UnitFlags unit_flags_;
  L1Fills l1_fills_;
  Mutexes mutexes_;
  bool is_advancing_ = false;
  unsigned awaiting_others_ = 0;  // pipes that stand at a cross-core wait
  Cycles flag_cycles_;
  Cycles barrier_cycles_;
  unsigned awake_ = 0;  // pipes that may be able to move
  std::array<Flag, pipe_count * pipe_count * isa::event_ids> flags_;
};

}  // namespace npusim
