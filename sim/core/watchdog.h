#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/units.h"

namespace npusim {

// Tells an endless launch from a long one by what it does, not by the host's clock. GM is finite, so an endless launch
// comes to a point after which it reaches no new line of it.
class Watchdog {
 public:
  // Effort is roughly the host's. A stretch of scalar code is 1, and so is a cycle that a pipe works.
  static constexpr std::int64_t instruction_effort = 32;

  explicit Watchdog(double patience)
      : patience_(patience),
        limit_(patience > 0 ? std::llround(patience * 1e6 * instruction_effort)
                            : std::numeric_limits<std::int64_t>::max()) {}

  void spend(std::int64_t effort) { effort_ += effort; }
  bool has_expired() const { return effort_ > limit_; }
  std::string complaint() const;

  void saw_block() { effort_ = 0; }
  void saw_access(Bytes physical, Bytes bytes) {
    spend(bytes / port_bytes_per_cycle);
    // Most launches end before it is worth keeping track.
    if (effort_ > limit_ / 8 || !lines_seen_.empty()) note_line(physical / line_bytes);
  }

 private:
  static constexpr Bytes port_bytes_per_cycle = 128;
  static constexpr Bytes line_bytes = 64;

  void note_line(std::size_t line);

  double patience_;
  std::int64_t limit_;
  std::int64_t effort_ = 0;
  std::vector<bool> lines_seen_;
};

}  // namespace npusim
