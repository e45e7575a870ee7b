#pragma once

// Views of a comparison with a baseline.

#include <string>

#include "report/json.h"
#include "study/regress.h"

namespace npusim {

std::string regression_text(const std::vector<CaseOutcome>& outcomes);
Json regression_json(const std::vector<CaseOutcome>& outcomes);
std::string regression_junit(const std::vector<CaseOutcome>& outcomes, const std::string& suite);

}  // namespace npusim
