#pragma once

#include <string>

#include "report/json.h"
#include "study/summary.h"

namespace npusim {

// "k=v,k=v" as an object, with numbers as numbers.
Json tiling_json(const std::string& tiling);
// tiling, cycles, time_us, instructions, bottleneck, pipes, traffic and l2, as a run's JSON has them.
Json summary_json(const RunSummary& summary);

}  // namespace npusim
