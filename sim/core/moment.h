#pragma once

#include "sim/events/events.h"

namespace npusim {

// A time, and what held it back the longest.
struct Moment {
  Cycles time = 0;
  Dependency dependency;

  void not_before(Cycles earliest, Cause cause, const StepId& after) {
    if (earliest > time) *this = {earliest, {cause, after}};
  }
};

}  // namespace npusim
