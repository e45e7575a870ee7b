#pragma once

#include "compiler/pass/lines.h"

namespace npusim::pass {

// Gives each `__ubuf__` array a place in UB, apart from the others of its kernels, and has their entries declare it.
void place_ub_arrays(llvm::Module& module, llvm::ArrayRef<llvm::Function*> entries, Lines& lines);

}  // namespace npusim::pass
