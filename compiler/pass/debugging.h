#pragma once

#include "compiler/pass/lines.h"

namespace npusim::pass {

// Keeps the kernel's own functions as they are written, with every variable in memory, and makes each of their calls
// finish its work before the next line runs.
void prepare_for_debugger(llvm::Module& module, const Lines& lines);

}  // namespace npusim::pass
