#pragma once

#include <vector>

#include "sim/core/moment.h"

namespace npusim {

// The full bits of L0C, by which Mmad and Fixpipe hand it over piece by piece. The taker follows close behind the
// giver: it may start with it, and may not end before it.
class UnitFlags {
 public:
  explicit UnitFlags(Bytes l0c_bytes);

  // Whether the tiles are in the state that the taker needs: empty for an Mmad, full for a Fixpipe.
  bool is_ready(const isa::Pattern& tiles, Pipe taker) const;
  // Delays `start` of an instruction that takes at least `duration`, and lists the steps that it follows.
  void follow(const isa::Pattern& tiles, Pipe taker, Cycles duration, Moment& start, std::vector<StepId>& givers);
  // Flips the bits after an instruction with UnitFlag::Last.
  void hand_over(const isa::Pattern& tiles, const StepId& giver, Cycles start, Cycles done);
  // Empties the tiles, but for those that Mmads after `sequence` have filled while running ahead.
  void clear(std::int64_t sequence);

 private:
  struct Handover {
    Bytes begin;
    Bytes end;
    StepId giver;
    Cycles start;
    Cycles done;
  };

  std::vector<char> full_;
  std::vector<Handover> handovers_;
};

}  // namespace npusim
