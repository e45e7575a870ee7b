#pragma once

#include <string>

#include "analysis/explanation.h"
#include "report/json.h"

namespace npusim {

// `cycles` are the run's.
std::string explanation_text(const Explanation& explanation, Cycles cycles);
// critical_path, idle, losses, lines and vector_functions.
Json profile_json(const Explanation& explanation);
// Those, and findings, all_cures, trials and fastest_trial.
Json explanation_json(const Explanation& explanation, Cycles cycles);

}  // namespace npusim
