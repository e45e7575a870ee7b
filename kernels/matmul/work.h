#pragma once

// How much a schedule multiplies and moves, and how long that takes at the chip's peak rates.

#include "kernels/matmul/schedule.h"

namespace npusim::matmul {

// About how many Mmads the whole launch issues.
double mmad_count(const Schedule& schedule);

// No simulation takes fewer cycles.
Cycles least_cycles(const Schedule& schedule, const Machine& machine);

// The busiest core's roofline: the longest of its multiplies, its loads from GM and its loads into L0.
double roofline_cycles(const Schedule& schedule, const Machine& machine);

}  // namespace npusim::matmul
