#pragma once

// The wires between memories. sim/isa/paths.h says what each joins.

#include <array>
#include <cstdint>
#include <string_view>

#include "base/units.h"

namespace npusim {

enum class Path : std::uint8_t {
  GmToUb,
  GmToL1,
  GmToL0a,
  GmToL0b,
  UbToGm,
  L1ToGm,
  L0cToGm,
  L0cToL1,
  L1ToL0a,
  L1ToL0b,
  L1ToBt,
  L1ToFb,
  UbToUb,
  L0cToUb,
  UbToL1,
  L1ToUb,
  L1ToL0aMx,
  L1ToL0bMx,
};
inline constexpr std::array<std::string_view, 18> path_names = {
    "gm_to_ub",  "gm_to_l1",  "gm_to_l0a", "gm_to_l0b", "ub_to_gm",     "l1_to_gm",
    "l0c_to_gm", "l0c_to_l1", "l1_to_l0a", "l1_to_l0b", "l1_to_bt",     "l1_to_fb",
    "ub_to_ub",  "l0c_to_ub", "ub_to_l1",  "l1_to_ub",  "l1_to_l0a_mx", "l1_to_l0b_mx"};
inline constexpr std::size_t path_count = path_names.size();

}  // namespace npusim
