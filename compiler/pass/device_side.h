#pragma once

#include <llvm/Support/JSON.h>

#include "compiler/pass/lines.h"

namespace npusim::pass {

// Keeps a user's kernels and what they reach, counted and guarded, each behind a function `npusim_entry.<symbol>` that
// takes its argument bytes. Returns what compiler/unit.h reads about them.
llvm::json::Object make_device_side(llvm::Module& module, Lines& lines, bool is_for_debugger);

// Only counts: for a file of device code that is linked with the simulator, and reads the host's memory.
void count_linked_code(llvm::Module& module, Lines& lines, bool tracks_calls);

}  // namespace npusim::pass
