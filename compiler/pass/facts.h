#pragma once

// What the simulator needs to know of a kernel, for compiler/unit.h to read.

#include <llvm/Support/JSON.h>

#include "compiler/pass/lines.h"

namespace npusim::pass {

// Before optimising: its name, place and parameters, and the cores that it declares.
llvm::json::Object declared_facts(llvm::Function& kernel);

// After it, what the code reaches:
//   uses      NPUSIM_USES of each API function: cube, vector, copy, effect or workspace. For "position", whose first
//             argument is one, ub or cube_memory. "extern" if another source defines a function that it calls.
//   effects   each place that copies, stores, signals or prints
llvm::json::Object reached_facts(llvm::Function& root);

// The type of the function's first parameter, or those of the function that it points to. It takes full debug info.
llvm::json::Value described_types(const llvm::Function& function);

}  // namespace npusim::pass
