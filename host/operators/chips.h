#pragma once

// What operators' projects call each architecture.

#include <array>
#include <string_view>

#include "sim/config/architecture.h"

namespace npusim::operators {

struct ChipNames {
  std::array<std::string_view, 2> configs;  // in AddConfig and in the build's files; the first is preferred
  std::array<std::string_view, 2> folders;  // of the sources that only it uses
};

// By Generation. Atlas A3 has the core of A2, and the 950 was first called 910_95.
inline constexpr std::array<ChipNames, architectures.size()> chip_names = {{
    {{"ascend910b", "ascend910_93"}, {"arch22", "arch32"}},
    {{"ascend950", "ascend910_95"}, {"arch35", "ascend950"}},
}};

constexpr const ChipNames& names_of(Generation generation) { return chip_names[index_of(generation)]; }

}  // namespace npusim::operators
