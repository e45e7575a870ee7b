#pragma once

#include "kernels/common/device/tensors.h"
#include "kernels/elementwise/operations.h"

namespace npusim::elementwise {

// One tile in the work type. `z` may be `x`.
struct FormulaOperands {
  aiv::Local z;
  aiv::Local x;
  aiv::Local y;
  aiv::Local constant;  // a block that prepare_formula() has written
  aiv::Local temporaries[3];
  std::int32_t count = 0;
};

void prepare_formula(Op op, const aiv::Local& constant);
void apply_formula(Op op, const FormulaOperands& tile);

}  // namespace npusim::elementwise
