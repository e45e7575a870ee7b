#pragma once

// Which tiling keys a remedy stands for. Keys are known by their names, so a kernel from outside gets advice by
// following the same habits.

#include <string>
#include <vector>

#include "analysis/explanation.h"
#include "kernels/kernel.h"

namespace npusim {

// One key, and values to try on one side of its current one: about double or half of it, and then the nearest.
struct TilingMove {
  std::string key;
  std::vector<std::string> values;
};

// A key without an axis in the kernel's tiling space is doubled or halved within its declared range.
std::vector<TilingMove> moves_for(Remedy remedy, const Kernel& kernel, const Problem& problem, const Settings& tiling);

}  // namespace npusim
