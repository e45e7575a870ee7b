#pragma once

#include <string>

#include "cases/case_file.h"

namespace npusim::cases {

// What TILING_KEY_VAR stands for. Where the case gives no key, that is a zero that can be recognised afterwards.
std::string tiling_key_text(const CaseFile& file);

// What the vendor's build would define for this case.
std::string definitions(const CaseFile& file);

}  // namespace npusim::cases
