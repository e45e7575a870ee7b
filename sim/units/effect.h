#pragma once

#include <optional>

#include "sim/isa/diagnostic.h"
#include "sim/isa/instruction.h"
#include "sim/memory/core_memory.h"

namespace npusim {

// Does to the data what a legal instruction does, with the hardware's layouts and rounding.
// Returns a fault that only the data could show, such as a gather beyond UB; its locations are left to the caller.
std::optional<Diagnostic> apply_effect(const isa::Operation& operation, CoreMemory& memory);

}  // namespace npusim
