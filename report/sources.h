#pragma once

#include "analysis/explanation.h"
#include "report/json.h"

namespace npusim {

// The text of the files that hold these lines, by name. One that is gone, huge or too short for its lines is left out.
Json sources_json(const std::vector<LineCost>& lines);

}  // namespace npusim
