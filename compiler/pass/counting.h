#pragma once

#include "compiler/pass/lines.h"

namespace npusim::pass {

inline constexpr llvm::StringLiteral note_function = "npusim.note";  // adds to the trail

// Optimises as a compiler for an in-order scalar core would, and the same for every host: no target, no vectors, no
// unrolling, and no loops turned into library calls.
void optimise(llvm::Module& module);

// Counts each function's operations by class, and has it add each stretch that it runs to sim/isa/scalar_work.h's
// trail.
void count_scalar_work(llvm::Module& module, Lines& lines);

// The variable of the function's own that `pointer` is sure to point into, or null.
const llvm::Value* variable_behind(const llvm::Value* pointer);

}  // namespace npusim::pass
