#pragma once

// What sources' directives say, read without a compiler and so without regard to #if.

#include <filesystem>
#include <set>
#include <vector>

#include "tiling/settings.h"

namespace npusim::cases {

struct SourceScan {
  std::set<std::filesystem::path> files;
  Assignments open_macros;             // given a value only if they have none, by #ifndef and #define
  std::set<std::string> fixed_macros;  // defined, and never tested for that
};

// Of the roots, and of all that they include from beside themselves or from `folders`. Throws InputError.
SourceScan scan_sources(std::vector<std::filesystem::path> roots, const std::vector<std::filesystem::path>& folders);

}  // namespace npusim::cases
