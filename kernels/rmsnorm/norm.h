#pragma once

// Layer normalisation is the RMS kind on what is left after the mean, so one schedule serves both kernels.

#include "kernels/common/line_schedule.h"

namespace npusim::rmsnorm {

struct Norm {
  bool centres = false;
  bool has_beta = false;
  bool has_residual = false;
  double epsilon = 0;
};

std::shared_ptr<const Kernel> make_norm_kernel(bool centres);

// Device code. The arguments are x, gamma, beta, residual, y and sum, less those that the norm lacks.
void run_block(const LineSchedule& schedule, const Norm& norm, KernelArguments arguments);

}  // namespace npusim::rmsnorm
