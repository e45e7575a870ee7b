#pragma once

#include <map>
#include <string>

#include "analysis/line_profile.h"
#include "study/run.h"

namespace npusim {

// CSV texts by relative path, under the vendor profiler's file and column names. Columns that the model cannot fill
// are left out.
std::map<std::string, std::string> profiler_tables(const Machine& machine, const RunResult& result,
                                                   const SiteTable& sites, const LineProfile& profile);

}  // namespace npusim
