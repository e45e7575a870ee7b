#pragma once

#include "kernels/kernel.h"

namespace npusim {

inline constexpr std::int64_t max_sweep_combinations = 100'000;

// In a swept space, and in its candidates' tilings, the key of a parameter starts with this.
inline constexpr std::string_view swept_param_prefix = "params.";

// The axes of those texts that name a parameter, which are taken out of `texts`. Throws InputError.
TilingSpace take_swept_params(std::vector<std::string>& texts, const std::vector<KeySpec>& params);

// Each text is as --sweep takes it: "key=64,128", "key=64:256:32", or "key" for the values that `declared` has for it.
// Values that the key does not take are kept, to be rejected one by one. Throws InputError.
TilingSpace parse_sweep(const std::vector<std::string>& texts, const std::vector<KeySpec>& keys,
                        const TilingSpace& declared);

// Each text's key, with the first of its values if it lists any. Throws InputError.
Assignments first_swept_values(const std::vector<std::string>& texts);

// Throws InputError if there are too many combinations to try them all.
void check_sweep_size(const TilingSpace& space);

}  // namespace npusim
