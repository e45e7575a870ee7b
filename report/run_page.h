#pragma once

#include <string>

#include "analysis/timeline.h"
#include "report/json.h"
#include "study/run.h"

namespace npusim {

// The page of --report. `summary` is the run's JSON, with its explanation if it has one.
std::string run_page(const Machine& machine, const RunResult& result, const Json& summary, const SiteTable& sites,
                     const Timeline& timeline);

}  // namespace npusim
