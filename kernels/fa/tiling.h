#pragma once

#include <optional>
#include <vector>

#include "kernels/fa/metadata.h"
#include "kernels/fa/program.h"
#include "tiling/space.h"

namespace npusim::fa {

// A tiling that fits, and all that follows from it.
struct Arrangement {
  Program program;
  Sections sections;
  Work work;
  Balance balance;
};

std::vector<KeySpec> tiling_keys();
Settings settings_of(const Tiling& tiling);

// Keeps the keys that are given, and the schedule in `metadata` if there is one, and chooses the rest.
// Throws TilingError if the buffers do not fit, and InputError if the metadata is wrong.
Arrangement arrange(const Batch& batch, const Settings& given, const std::optional<Metadata>& metadata,
                    const Machine& machine);

TilingSpace tiling_space(const Batch& batch, const Machine& machine);

// No simulation takes fewer cycles.
Cycles least_cycles(const Arrangement& arrangement, const Machine& machine);
// The busiest core's roofline, which orders tilings.
double roofline_cycles(const Arrangement& arrangement, const Machine& machine);

}  // namespace npusim::fa
