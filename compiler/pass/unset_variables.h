#pragma once

// Finds a kernel's own variables that steer it before anything has set them. On a chip they start as anything, and here
// as 0. In registers they are followed by a flag, and on the stack by marks beside it. Neither counts as scalar work.

#include "compiler/pass/lines.h"

namespace npusim::pass {

inline constexpr llvm::StringLiteral unset_value = "npusim.unset.";

inline bool is_number(const llvm::Type* type) { return type->isIntegerTy() || type->isIEEELikeFPTy(); }
// As the API's types do.
bool sets_itself(const llvm::Type* type);

// Before optimising: gives each number a first value that the optimiser cannot see through.
void mark_unset_variables(llvm::Module& module, const Lines& lines);
// After it: reports where such a value decides a branch, goes to the API or is stored in GM or UB, and makes it 0.
void check_unset_variables(llvm::Module& module, Lines& lines);

}  // namespace npusim::pass
