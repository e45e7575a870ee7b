#pragma once

#include <llvm/IR/Module.h>

namespace npusim::pass {

// Makes each kernel a stub that stages its arguments for a launch, drops the rest of the device's code, and has the
// program register `unit`, the device's side, when it starts.
void make_host_side(llvm::Module& module, llvm::StringRef unit, llvm::StringRef simulator, llvm::StringRef config);

}  // namespace npusim::pass
