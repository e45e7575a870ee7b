#pragma once

#include <optional>
#include <vector>

#include "sim/isa/diagnostic.h"
#include "sim/isa/footprint.h"

namespace npusim::isa {

// Diagnostics come without a location.

// The core has the pipes, and the chip the paths and types; every field is within its range; addresses are aligned.
// Only an operation that passes has a meaningful footprint.
std::optional<Diagnostic> check_fields(const Operation& operation, CoreKind kind, const Architecture& architecture);

// The reference's rules that a chip does not enforce, for an operation that passed. It runs, whatever they say: an
// error gives wrong data on a chip, and a warning is for what the reference forbids and public kernels do.
std::vector<Diagnostic> check_use(const Operation& operation, const Footprint& footprint,
                                  const Architecture& architecture);

// `name` is what the message calls the memory or tensor, which holds `capacity` bytes.
Diagnostic bounds_fault(const Operation& operation, const Access& access, std::string_view name, Bytes capacity);

constexpr bool has_pipe(CoreKind kind, Pipe pipe) {
  if (pipe == Pipe::Vector) return kind == CoreKind::Vector;
  if (pipe == Pipe::Mte1 || pipe == Pipe::Cube || pipe == Pipe::Fixpipe) return kind == CoreKind::Cube;
  return pipe != Pipe::All;
}

}  // namespace npusim::isa
