#pragma once

#include <vector>

#include "kernels/cumsum/schedule.h"
#include "sim/config/machine.h"
#include "tiling/settings.h"
#include "tiling/space.h"

namespace npusim::cumsum {

std::vector<KeySpec> tiling_keys();

// Keeps the keys that are given and chooses the others. Throws TilingError if nothing with those keys can run.
Schedule choose_schedule(const Scan& scan, const Settings& given, const Machine& machine);

Settings settings_of(const Tiling& tiling);

TilingSpace tiling_space(const Scan& scan, const Machine& machine);

}  // namespace npusim::cumsum
