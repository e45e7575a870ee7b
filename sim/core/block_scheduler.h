#pragma once

#include <deque>
#include <optional>
#include <systemc>

#include "sim/core/launch_state.h"

namespace npusim {

// Hands a launch's blocks, one at a time, to whichever seat is free. A seat is the cores that run one block together.
class BlockScheduler {
 public:
  struct Assignment {
    std::int64_t block = 0;
    Cycles start = 0;
    std::optional<StepId> after;
  };

  BlockScheduler(const Machine& machine, const Launch& launch, Cycles first_dispatch);

  // The cores of each seat, a cube core first.
  const std::vector<std::vector<CoreId>>& seats() const { return cores_; }
  Assignment first(std::size_t seat) const { return *seats_[seat].assignment; }
  // Called from a core's thread, which it suspends until the rest of the seat has ended too, if blocks remain.
  std::optional<Assignment> next(std::size_t seat, const BlockEnded& ended);

  // The block that ended last.
  Cycles end_time() const { return end_time_; }
  StepId last_step() const { return last_step_; }

 private:
  struct Seat {
    std::optional<Assignment> assignment;
    std::size_t ended = 0;
    Cycles free_at = 0;
    StepId last;
    sc_core::sc_event assigned;
  };

  Assignment dispatch(Cycles seat_free_at);

  std::int64_t blocks_;
  std::int64_t dispatched_ = 0;
  double dispatch_cycles_;
  double block_start_cycles_;
  double dispatcher_free_at_;
  std::vector<std::vector<CoreId>> cores_;
  std::deque<Seat> seats_;
  Cycles end_time_ = -1;
  StepId last_step_;
};

}  // namespace npusim
