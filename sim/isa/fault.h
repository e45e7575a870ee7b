#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/units.h"

namespace npusim {

enum class FaultKind : std::uint8_t {
  Race,           // between pipes or cores
  Deadlock,       //
  Flag,           // a bad id, a double set, a flag left set
  Bounds,         // outside a buffer or tensor
  Alignment,      //
  Range,          // a parameter beyond its field, or a type or path that the chip lacks
  Overflow,       // more allocated than a memory holds
  Uninitialized,  //
  Mismatch,       // an output differs from its reference
  Crash,          // the kernel's own code failed, trapped or never ended
  Overlap,        // operands that may not share bytes
  State,          // a mode or resource left at exit
  Unmodelled,     // always a warning: the run has met a limit of the model
};

inline constexpr std::array<std::string_view, 13> fault_kind_names = {
    "race",          "deadlock", "flag",  "bounds",  "alignment", "range",     "overflow",
    "uninitialized", "mismatch", "crash", "overlap", "state",     "unmodelled"};

constexpr std::string_view name_of(FaultKind kind) { return fault_kind_names[index_of(kind)]; }

}  // namespace npusim
