#pragma once

#include "kernels/cumsum/schedule.h"
#include "sim/config/machine.h"

namespace npusim::cumsum {

// A guess for a cold L2, good enough to order tilings.
double estimated_cycles(const Schedule& schedule, const Machine& machine);

}  // namespace npusim::cumsum
