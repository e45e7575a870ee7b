#pragma once

#include <functional>
#include <optional>

#include "analysis/explanation.h"
#include "study/run.h"

namespace npusim {

// Turns each finding's remedies into changes of tiling keys, and tests them by simulation. The keys take a step each in
// turn, and a step is kept if it makes the run faster and eases the finding's cause.
//
// At most `trials` simulations are made. Without a number, as many as a few seconds allow, judged by the runs' sizes
// and not by the clock, so that the answer is the same on any host. Once they are spent, advice is left untested.
void advise(const Machine& machine, const RunRequest& request, const RunResult& result,
            std::optional<std::int64_t> trials, Explanation& explanation,
            const std::function<void(std::int64_t trials_made)>& progressed = {});

}  // namespace npusim
