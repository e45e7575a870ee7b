#pragma once

#include <algorithm>
#include <cmath>

#include "base/units.h"

namespace npusim {

// A bank of L1 serves a read or a write in a cycle, so copies into L1 slow the loads out of it.
//
// Those loads are timed before the copy beside them has ended, so a copy is taken to go as fast as the last one did.
class L1Fills {
 public:
  explicit L1Fills(double l1_bytes_per_cycle) : l1_bytes_per_cycle_(l1_bytes_per_cycle) {}

  void begin(Cycles start) {
    if (start > last_end_) busy_since_ = start;
    is_under_way_ = true;
  }
  void end(Bytes bytes, Cycles start, Cycles end) {
    is_under_way_ = false;
    last_end_ = end;
    // At worst the two take turns.
    const double share =
        std::min(0.5, static_cast<double>(bytes) / static_cast<double>(end - start) / l1_bytes_per_cycle_);
    delay_per_cycle_ = share / (1 - share);
  }

  // The cycles that a load loses, which would take `occupancy` alone.
  Cycles delay_of(Cycles start, Cycles occupancy) const {
    if (start < busy_since_ || (!is_under_way_ && start >= last_end_)) return 0;
    return std::llround(static_cast<double>(occupancy) * delay_per_cycle_);
  }

 private:
  double l1_bytes_per_cycle_;
  double delay_per_cycle_ = 0;
  Cycles busy_since_ = 0;
  Cycles last_end_ = -1;
  bool is_under_way_ = false;
};

}  // namespace npusim
