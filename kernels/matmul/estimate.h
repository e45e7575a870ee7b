#pragma once

// What can be said of a schedule's time without simulating it.

#include "kernels/matmul/schedule.h"

namespace npusim::matmul {

// About how many Mmads the whole launch issues.
double mmad_count(const Schedule& schedule);

// No simulation takes fewer cycles.
Cycles least_cycles(const Schedule& schedule, const Machine& machine);

// A guess for a cold L2, good enough to order tilings.
double estimated_cycles(const Schedule& schedule, const Machine& machine);

}  // namespace npusim::matmul
