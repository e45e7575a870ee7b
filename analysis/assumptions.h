#pragma once

#include "analysis/findings.h"

namespace npusim {

// One for each config value that is marked as assumed and on which much of the critical path rests.
std::vector<Finding> assumptions_of(const Evidence& evidence);

}  // namespace npusim
