#include "runtime/launch_log.h"

#include <algorithm>

namespace npusim {

void LaunchLog::add(std::int64_t number, LaunchResult result) {
  const Cycles cycles = result.statistics.cycles;
  const auto [begin, end] = by_cycles_.equal_range(cycles);
  auto known = std::find_if(begin, end, [&](const auto& each) { return groups_[each.second].result == result; });
  if (known == end) {
    known = by_cycles_.emplace(cycles, groups_.size());
    groups_.push_back({std::move(result), number});
  }
  ++groups_[known->second].count;
  order_.push_back(known->second);
}

}  // namespace npusim
