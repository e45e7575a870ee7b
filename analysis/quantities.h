#pragma once

// Quantities in words.

#include <cstdint>
#include <string>

#include "base/units.h"
#include "sim/isa/diagnostic.h"

namespace npusim {

std::string count_text(std::int64_t count);                    // "1,234,567"
std::string bytes_text(Bytes bytes);                           // "512 B", "1.5 GiB"
std::string percent_text(double fraction);                     // "87.5%"
std::string location_text(const Location& location);           // "file:line"; empty if it has no file
std::string list_text(const std::vector<std::string>& items);  // "a, b and c"
// The instruction's name, and the line's own call if that differs: "Exp (within SoftMax)".
std::string call_text(std::string_view instruction, const Location& location);

// 0 if the whole is.
inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace npusim
