#pragma once

#include <vector>

#include "kernels/scatter_mean/scatter.h"
#include "kernels/scatter_mean/tiling_data.h"

namespace npusim::scatter_mean {

struct Schedule {
  Settings keys;  // every tiling key; 0 where the mode has no such choice
  ScatterMeanTiling sum;
  ScatterMeanDivTiling div;  // mode 1
  DivideTiling divide;       // modes 2 and 3
};

std::vector<KeySpec> tiling_keys();

// Follows DrivingSDK's rules for the keys that are not given. Throws TilingError.
Schedule choose_schedule(const Scatter& scatter, const Settings& given, const Machine& machine);

TilingSpace tiling_space(const Scatter& scatter, const Machine& machine);

// The tiling data, field for field.
std::vector<FactGroup> facts_of(const Schedule& schedule);

}  // namespace npusim::scatter_mean
