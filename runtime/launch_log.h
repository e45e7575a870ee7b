#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/statistics.h"

namespace npusim {

struct LaunchResult {
  std::string name;
  std::int64_t blocks = 0;
  Statistics statistics;
  bool completed = false;

  bool operator==(const LaunchResult&) const = default;
};

// The launches of a run. Equal ones share their result, so a benchmark's loop costs four bytes a launch.
class LaunchLog {
 public:
  struct Group {
    LaunchResult result;
    std::int64_t first = 0;  // the number of its first launch
    std::int64_t count = 0;
  };

  // `number` counts all of a program's launches from 0, and rises by one with each that is added.
  void add(std::int64_t number, LaunchResult result);

  std::size_t size() const { return order_.size(); }
  const LaunchResult& operator[](std::size_t index) const { return groups_[order_[index]].result; }
  const std::vector<Group>& groups() const { return groups_; }

 private:
  std::vector<Group> groups_;
  std::vector<std::uint32_t> order_;
  std::multimap<Cycles, std::uint32_t> by_cycles_;
};

}  // namespace npusim
