#pragma once

#include <string>
#include <vector>

namespace npusim {

struct TilingAxis {
  std::string key;
  std::vector<std::string> values;  // as --tiling takes them; neighbours in the list are similar schedules
};

// The tilings worth trying on one problem: every combination of the axes' values. Some may not fit.
// Keys without an axis are left to the kernel.
using TilingSpace = std::vector<TilingAxis>;

}  // namespace npusim
