#pragma once

#include <algorithm>
#include <vector>

#include "sim/events/events.h"

namespace npusim {

// L2 serves one core at a time from any one line. Transfers that run in step over the same addresses begin on the same
// line, so only first lines are followed.
class LineTurns {
 public:
  explicit LineTurns(Cycles turn_cycles) : turn_cycles_(turn_cycles), recent_(std::size_t{1} << place_bits) {}

  // How long the core waits for its turn. Calls come in the order of time.
  Cycles join(std::int64_t line, CoreId core, Cycles now) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    Turn& last = recent_[static_cast<std::uint64_t>(line) * golden_ratio >> (64 - place_bits)];
    const Cycles start = last.line != line ? now : std::max(now, last.start + (last.core == core ? 0 : turn_cycles_));
    last = {line, start, core};
    return start - now;
  }

 private:
  struct Turn {
    std::int64_t line = -1;
    Cycles start = 0;
    CoreId core;
  };
  // Many times the transfers that can be under way, so a line that is in demand is seldom forgotten.
  static constexpr int place_bits = 11;

  Cycles turn_cycles_;
  std::vector<Turn> recent_;
};

}  // namespace npusim
