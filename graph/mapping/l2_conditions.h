#pragma once

// What L2 holds when a launch starts, in few enough terms that the launches of repeated layers meet equal conditions.

#include <compare>

#include "graph/mapping/program.h"

namespace npusim::mapping {

struct L2Conditions {
  static constexpr int steps = 16;  // that shares are rounded to

  struct Held {
    std::size_t first = 0;  // the first operand that is the same tensor
    int share = 0;          // of the tensor, counted from its end
    bool is_dirty = false;
    auto operator<=>(const Held&) const = default;
  };

  std::vector<Held> operands;
  int write_back_share = 0;  // of the lines that the launch brings in: those that push out another tensor's dirty line
  auto operator<=>(const L2Conditions&) const = default;
};

// The conditions of each step, from following whole tensors through L2 with the least recently used leaving first.
// A warm program starts with what a run of it leaves.
std::vector<L2Conditions> follow_l2(const Program& program, Bytes l2_bytes, L2State start);

// Simulates the launch on a chip of its own, whose L2 is first brought into these conditions.
RunResult run_in(const Machine& machine, const PlannedLaunch& launch, const L2Conditions& conditions);

}  // namespace npusim::mapping
