#pragma once

#include <vector>

#include "analysis/explanation.h"

namespace npusim {

struct SiteEvidence {
  const Site& site;
  SiteTally tally;  // summed over cores
  Cycles critical_cycles = 0;
};

struct Evidence {
  const Machine& machine;
  const Statistics& statistics;
  const Explanation& explanation;  // but for its findings
  const std::vector<SiteEvidence>& sites;
  Bytes tensor_bytes;
};

// A few, the most cycles at stake first. If nothing is amiss, one that names the line where most time goes.
std::vector<Finding> findings_of(const Evidence& evidence);

// Adds findings whose cures were tried. They replace the guesses at the same causes, and take their cycles from the
// findings that only describe their effects. `cycles` are the run's.
void add_findings(std::vector<Finding>& findings, std::vector<Finding> cured, Cycles cycles);

}  // namespace npusim
