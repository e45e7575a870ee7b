#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "sim/events/events.h"

namespace npusim {

// An amount spread over time, in a bounded number of equal bins that double in width as time goes on.
class TimeBins {
 public:
  explicit TimeBins(std::size_t max_bins = 1024) : max_bins_(max_bins) {}

  // Spreads `amount` evenly over [from, to).
  void add(Cycles from, Cycles to, double amount);
  void add_each_cycle(Cycles from, Cycles to) { add(from, to, static_cast<double>(to - from)); }
  void cover(Cycles time);

  Cycles width() const { return Cycles{1} << shift_; }
  const std::vector<double>& sums() const { return sums_; }

 private:
  std::size_t max_bins_;
  int shift_ = 4;
  std::vector<double> sums_;
};

// Bytes over time for each path that moved any, and for hbm_read and hbm_write.
class BandwidthCurves {
 public:
  // Only what moves within [from, to) counts, and the bins start at `from`.
  void add(const Executed& event, Cycles from, Cycles to);
  const std::map<std::string_view, TimeBins>& curves() const { return curves_; }

 private:
  std::map<std::string_view, TimeBins> curves_;
};

}  // namespace npusim
