#pragma once

#include "analysis/findings.h"

namespace npusim {

// For each line that has a site or calls one, by file and line.
std::vector<LineCost> line_costs(const std::vector<SiteEvidence>& sites, const Statistics& statistics);

}  // namespace npusim
