#pragma once

// Whole-number expressions as C writes them, for a case's params and for what a kernel's macros say.

#include <functional>
#include <optional>
#include <string_view>

namespace npusim::cases {

// Holds sizes, which may be negative, and tiling keys, which may pass 2^63.
using Wide = __int128_t;
using Lookup = std::function<std::optional<Wide>(std::string_view name)>;

// Nothing if it is malformed, has an unknown name, divides by zero or leaves 64 bits.
std::optional<Wide> evaluate(std::string_view text, const Lookup& lookup);

}  // namespace npusim::cases
