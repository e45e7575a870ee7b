#pragma once

#include <cstdint>

#include "kernels/reduce/schedule.h"
#include "tiling/settings.h"
#include "tiling/space.h"

namespace npusim::reduce {

struct Choice {
  Pass pass;
  std::int64_t blocks = 1;
};

// Completes `tiling`. Throws TilingError. The input is not empty.
Choice choose_tiling(const Spec& spec, Settings& tiling, const Machine& machine);
TilingSpace tiling_space_of(const Spec& spec, const Machine& machine);

}  // namespace npusim::reduce
