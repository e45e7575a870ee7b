#pragma once

#include "compiler/pass/lines.h"

namespace npusim::pass {

// Sends each load and store that may leave the function's own variables through ascendc/hooks.h, keeps the others
// within their variable, and turns whatever else would crash the simulator into a fault of the kernel, with its line.
void guard(llvm::Module& module, Lines& lines);
// Only the first of these, and only for the kernel's own lines: linked code shares its source with the host's.
void follow_pointers(llvm::Module& module, Lines& lines);

}  // namespace npusim::pass
