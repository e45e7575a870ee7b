#include "kernels/rmsnorm/norm.h"

namespace npusim::layernorm {

std::shared_ptr<const Kernel> make_kernel() { return rmsnorm::make_norm_kernel(true); }

}  // namespace npusim::layernorm
