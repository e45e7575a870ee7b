#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "sim/isa/fault.h"
#include "sim/isa/places.h"

namespace npusim {

// A source line that outlives the kernel's code.
struct Location {
  std::string file;
  std::uint32_t line = 0;
  std::string api_call;           // that the line makes, if known
  std::vector<Location> callers;  // the innermost first

  static Location of(SourceLine source);
  bool operator==(const Location& other) const { return line == other.line && file == other.file; }
};

enum class Severity : std::uint8_t {
  Error,    // wrong data or a hang on a chip
  Warning,  // a broken rule that changes no output of this run
};

constexpr std::string_view name_of(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

struct Diagnostic {
  FaultKind kind = FaultKind::Range;
  std::string message;
  std::vector<Location> locations;  // the offending line first
  Severity severity = Severity::Error;

  bool is_error() const { return severity == Severity::Error; }
};

inline bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, &Diagnostic::is_error);
}

}  // namespace npusim
