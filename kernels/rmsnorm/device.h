#pragma once

#include "kernels/common/line_schedule.h"

namespace npusim::rmsnorm {

// The arguments are x, gamma and y.
void run_block(const LineSchedule& schedule, float epsilon, KernelArguments arguments);

}  // namespace npusim::rmsnorm
