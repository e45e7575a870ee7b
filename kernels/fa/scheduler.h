#pragma once

#include <vector>

#include "kernels/fa/grid.h"
#include "kernels/fa/records.h"

namespace npusim::fa {

// Heads that all cores work on together, so that their K and V stay in L2. Cores past the ends of the lists idle.
struct Section {
  std::vector<Share> shares;  // by cube core
  std::vector<Merge> merges;  // by vector core
};

using Sections = std::vector<Section>;

// The values of the tiling key split_kv.
enum class Splitting : std::uint8_t { Never, IfWorthwhile, Always };

// Deals the blocks out to `cores` cube cores, in consecutive ranges of nearly equal cost.
Sections schedule(const Grid& grid, std::int64_t cores, Splitting splitting, Bytes l2_bytes);

// What a schedule comes to.
struct Balance {
  Work busiest;                 // the work of the cube core with the highest cost
  std::int64_t busy_cores = 0;  // cube cores with any
  std::int64_t split_row_blocks = 0;
  std::int64_t most_parts = 0;  // of one row block
  std::int64_t slots = 0;       // for partial results, in the section that needs most
};

Balance balance_of(const Grid& grid, const Sections& sections);

}  // namespace npusim::fa
