#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/explanation.h"
#include "study/run.h"

namespace npusim {

// Turns each finding's remedies into one change of one tiling key, and tests it. Neighbouring values in the kernel's
// tiling space are simulated, at most `trials` in all, and only a faster one is advised. Without a number of trials, as
// many are made as a few seconds allow, judged by the size of the run. Once they are spent, advice is left untested.
void advise(const Machine& machine, const RunRequest& request, const RunResult& result,
            std::optional<std::int64_t> trials, std::vector<Finding>& findings,
            const std::function<void(std::int64_t done, std::int64_t total)>& progressed = {});

}  // namespace npusim
