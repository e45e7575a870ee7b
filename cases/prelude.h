#pragma once

#include <string>

#include "cases/case_file.h"

namespace npusim::cases {

// TILING_KEY_VAR when the case gives no key: a zero that can be recognised afterwards.
inline constexpr std::string_view absent_tiling_key = "0x00000uLL";

// What the vendor's build would define for this case.
std::string definitions(const CaseFile& file);

}  // namespace npusim::cases
