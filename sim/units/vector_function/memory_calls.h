#pragma once

// On Ascend 950 a call of the memory API is a vector function: a loop of loads, an instruction or two, and a store.

#include "sim/isa/vector_ops.h"
#include "sim/isa/vector_program.h"

namespace npusim {

// Sorting and transposing are instructions of their own, as on Atlas A2.
bool is_register_code(const isa::VectorOp& call);

// Only for timing: its instructions have no code, and all lie at address 0.
isa::VectorProgram program_of(const isa::VectorOp& call);
// A hash of all that the program depends on.
std::uint64_t shape_of(const isa::VectorOp& call);

}  // namespace npusim
