#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

namespace npusim::pass {

using Polls = llvm::DenseSet<const llvm::Value*>;

// The calls and loads in loops that wait for another core: each round does the same, until a value that it reads ends
// the loop. A run cannot tell these from a race, as the first round may already be the last.
Polls find_polls(llvm::Module& module);

}  // namespace npusim::pass
