#pragma once

#include <span>

#include "kernels/cumsum/schedule.h"
#include "kernels/plan.h"

namespace npusim::cumsum {

// The schedule sets only the tolerance: the more tiles a carry passes through, the more often it is rounded.
Expectation reference(const Schedule& schedule, std::span<const std::uint8_t> x);

}  // namespace npusim::cumsum
