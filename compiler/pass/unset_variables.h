#pragma once

// Finds a kernel's own variables that steer it before anything has set them. On a chip they start as anything.
// In registers they are followed by a flag, which costs nothing where all are set. In memory they hold a filler.

#include "compiler/pass/lines.h"

namespace npusim::pass {

inline constexpr llvm::StringLiteral unset_value = "npusim.unset.";

// Before optimising: gives each number a first value that the optimiser cannot see through.
void mark_unset_variables(llvm::Module& module, const Lines& lines);
// After it: reports where such a value decides a branch or goes to the API, and makes it 0.
void check_unset_variables(llvm::Module& module, Lines& lines);

}  // namespace npusim::pass
