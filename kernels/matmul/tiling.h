#pragma once

#include <vector>

#include "kernels/matmul/device.h"
#include "kernels/matmul/schedule.h"

namespace npusim::matmul {

std::vector<KeySpec> tiling_keys();

// Keeps the keys that are given and chooses the others. Throws TilingError if nothing with those keys can run.
Schedule choose_schedule(const Gemm& gemm, const Settings& given, const Machine& machine);

// Throws TilingError if not even the smallest piece fits UB.
Pieces choose_pieces(const Schedule& schedule, const Machine& machine);

Settings settings_of(const Tiling& tiling);

TilingSpace tiling_space(const Gemm& gemm, const Machine& machine);

}  // namespace npusim::matmul
