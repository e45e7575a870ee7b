#pragma once

// Measures of the causes that findings name. They need only statistics, so a quick trial of another tiling has them.

#include "analysis/statistics.h"

namespace npusim {

// How much sooner a launch would end if its work were spread evenly over every core of the chip.
double imbalance_cycles(const Machine& machine, const Statistics& statistics);
// The cycles, launch overhead aside, in which even the busiest pipe is idle.
double unoverlapped_cycles(const Machine& machine, const Statistics& statistics);
// What the cores ask of GM, with the bytes that come from HBM weighed by how much slower it is than L2.
double weighted_gm_bytes(const Machine& machine, const Statistics& statistics);
double instruction_count(const Machine& machine, const Statistics& statistics);

// Summed over cores and pipes.
template <Cycles Losses::* Field>
double lost_cycles(const Machine& /*machine*/, const Statistics& statistics) {
  Cycles cycles = 0;
  const Activity total = statistics.total();
  for (const Losses& losses : total.losses) cycles += losses.*Field;
  return static_cast<double>(cycles);
}

}  // namespace npusim
