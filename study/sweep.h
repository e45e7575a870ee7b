#pragma once

#include "kernels/kernel.h"

namespace npusim {

inline constexpr std::int64_t max_sweep_combinations = 100'000;

// Each text is as --sweep takes it: "key=64,128", "key=64:256:32", or "key" for the values that `declared` has for it.
// Values that the key does not take are kept, to be rejected one by one. Throws InputError.
TilingSpace parse_sweep(const std::vector<std::string>& texts, const KernelInfo& kernel, const TilingSpace& declared);

// Throws InputError if there are too many combinations to try them all.
void check_sweep_size(const TilingSpace& space);

}  // namespace npusim
