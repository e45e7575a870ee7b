#pragma once

#include <optional>

#include "sim/isa/diagnostic.h"
#include "sim/isa/instruction.h"
#include "sim/memory/core_memory.h"

namespace npusim::effects {

// Runs the function's instructions in order. Returns the first access that data steered astray.
std::optional<Diagnostic> apply(const isa::VectorFunction& function, CoreMemory& memory);

}  // namespace npusim::effects
