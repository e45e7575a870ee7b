#pragma once

#include "compiler/pass/lines.h"
#include "compiler/pass/polling.h"
#include "compiler/pass/variables.h"

namespace npusim::pass {

// Makes the code keep the activations of sim/isa/calls.h. It comes last, as the other steps add calls.
void track_calls(llvm::Module& module, Lines& lines, const Polls& polls, const Variables& variables = {});

}  // namespace npusim::pass
