#pragma once

#include "kernels/common/line_schedule.h"

namespace npusim::softmax {

// The arguments are x and y.
void run_block(const LineSchedule& schedule, bool takes_log, KernelArguments arguments);

}  // namespace npusim::softmax
