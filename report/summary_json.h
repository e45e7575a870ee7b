#pragma once

#include <string>

#include "report/json.h"
#include "study/summary.h"

namespace npusim {

Json value_json(const std::string& text);     // a number if it is one
Json tiling_json(const std::string& tiling);  // from "k=v,k=v"
// tiling, cycles, time_us, instructions, bottleneck, pipes, traffic and l2, as a run's JSON has them.
Json summary_json(const RunSummary& summary);

}  // namespace npusim
