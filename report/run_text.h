#pragma once

#include <string>
#include <vector>

#include "study/run.h"

namespace npusim {

// The one screen that sums up a run. Diagnostics are apart, since they go to standard error.
std::string run_text(const Machine& machine, const RunResult& result);

// In a compiler's style, so that an editor can jump to each line. Empty if there are none.
std::string diagnostics_text(const std::vector<Diagnostic>& diagnostics);

}  // namespace npusim
