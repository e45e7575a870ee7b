#pragma once

#include <string>

#include "analysis/statistics.h"

namespace npusim {

// What limits a run most.
struct Bottleneck {
  std::string name;  // a pipe's label, "hbm", "l2" or "launch"
  double share = 0;  // how much of that resource the run uses, from 0 to 1
  std::string sentence;
};

Bottleneck bottleneck_of(const Machine& machine, const Statistics& statistics);

}  // namespace npusim
