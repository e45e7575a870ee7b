#pragma once

#include "kernels/common/line_schedule.h"

namespace npusim::softmax {

// The arguments are x and y.
void run_block(const LineSchedule& schedule, KernelArguments arguments);

}  // namespace npusim::softmax
