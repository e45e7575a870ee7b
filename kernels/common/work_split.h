#pragma once

// Dealing work out to blocks. Planners and device code both use it.

#include <algorithm>
#include <cstdint>

#include "base/units.h"

namespace npusim {

// A mixed block, and the mode of the cross-core flags between its cube core and its vector cores.
inline constexpr std::int64_t vectors_per_cube = 2;
inline constexpr std::uint8_t within_block = 2;

struct WorkRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  constexpr std::int64_t size() const { return end - begin; }
};

// The `part`th of `parts` consecutive ranges that cover `total`. Each starts at a multiple of `grain`, and their sizes
// differ by one grain at most, the larger first. With more parts than grains the last ones are empty.
constexpr WorkRange share_of(std::int64_t total, std::int64_t parts, std::int64_t part, std::int64_t grain = 1) {
  const std::int64_t grains = ceil_div(total, grain);
  const std::int64_t first = part * (grains / parts) + std::min(part, grains % parts);
  const std::int64_t count = grains / parts + (part < grains % parts ? 1 : 0);
  return {std::min(total, first * grain), std::min(total, (first + count) * grain)};
}

// The fewest blocks that finish `tasks` equal tasks as soon as all `cores` would.
constexpr std::int64_t fewest_blocks(std::int64_t tasks, std::int64_t cores) {
  return tasks <= 0 ? 1 : ceil_div(tasks, ceil_div(tasks, cores));
}

// The smallest multiple of `grain` that cuts `total` into as few pieces as `limit` does, so that no tail is tiny.
constexpr std::int64_t even_piece(std::int64_t total, std::int64_t limit, std::int64_t grain = 1) {
  const std::int64_t largest = std::max(grain, round_down(limit, grain));
  return total <= 0 ? grain : round_up(ceil_div(total, ceil_div(total, largest)), grain);
}

}  // namespace npusim
