#pragma once

#include <utility>
#include <vector>

#include "sim/config/timing.h"

namespace npusim {

// The tags of a scalar unit's private cache of GM, direct-mapped. It only times accesses: bytes go straight to GM.
class ScalarCache {
 public:
  explicit ScalarCache(const ScalarTiming& timing) : timing_(timing) {}

  // Returns whether the line was there already.
  bool touch(Bytes physical) {
    lines_.resize(static_cast<std::size_t>(timing_.cache_bytes / timing_.cache_line_bytes), absent);
    const std::int64_t line = physical / timing_.cache_line_bytes;
    return std::exchange(entry(line), line) == line;
  }

  void drop(Bytes physical) {
    const std::int64_t line = physical / timing_.cache_line_bytes;
    if (!lines_.empty() && entry(line) == line) entry(line) = absent;
  }

  void drop_all() { lines_.clear(); }

 private:
  static constexpr std::int64_t absent = -1;

  std::int64_t& entry(std::int64_t line) { return lines_[static_cast<std::size_t>(line) & (lines_.size() - 1)]; }

  const ScalarTiming& timing_;
  std::vector<std::int64_t> lines_;
};

}  // namespace npusim
