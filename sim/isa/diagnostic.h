#pragma once

#include <string>
#include <vector>

#include "sim/isa/fault.h"
#include "sim/isa/places.h"

namespace npusim {

// A source line that outlives the kernel's code.
struct Location {
  std::string file;
  std::uint32_t line = 0;

  static Location of(SourceLine source) { return {source.file, source.line}; }
  bool operator==(const Location&) const = default;
};

struct Diagnostic {
  FaultKind kind = FaultKind::Range;
  std::string message;
  std::vector<Location> locations;  // the offending line first
};

}  // namespace npusim
