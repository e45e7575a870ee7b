#pragma once

// The rules by which the vendor's reduce template sizes its tiles and shares them among cores.

#include <cstdint>
#include <optional>

#include "kernels/reduce/pattern.h"

namespace npusim::reduce {

// Sizes count elements.
struct Budget {
  std::int64_t cores = 1;
  std::int64_t tile = 1;         // with its padding
  std::int64_t results = 1;      // the A extent when all of R is in one tile
  std::int64_t partials = 1;     // the A extent otherwise
  std::int64_t line = 1;         // a tile holds at least this much of the innermost axes
  std::int64_t alignment = 1;    // of bursts in UB
  std::int64_t burst_grain = 1;  // the last axis is cut at multiples of this
};

// Those given are kept, and the others suit them.
struct GivenSteps {
  std::optional<std::int64_t> tile_a;
  std::optional<std::int64_t> tile_r;
  std::optional<std::int64_t> group_r;
};

Tiles choose_steps(const Pattern& pattern, const Budget& budget, const GivenSteps& given = {});

struct CoreSplit {
  std::int64_t a_tiles_per_core = 1;
  std::int64_t r_tiles_per_core = 1;
  std::int64_t group_r = 1;
  std::int64_t cores = 1;
};

CoreSplit split_over_cores(std::int64_t a_tiles, std::int64_t r_tiles, std::int64_t cores);

}  // namespace npusim::reduce
