#pragma once

#include "compiler/pass/lines.h"

namespace npusim::pass {

// Brackets each __simd_vf__ function, and makes the loops around register calls note their edges. It comes before the
// optimiser, since the source's form of a loop decides whether the hardware can run it.
void mark_vector_functions(llvm::Module& module, Lines& lines);

}  // namespace npusim::pass
