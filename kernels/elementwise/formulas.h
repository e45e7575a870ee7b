#pragma once

#include "kernels/common/device/tensors.h"
#include "kernels/elementwise/operations.h"

namespace npusim::elementwise {

// One tile in the work type. `z` may be `x`.
struct FormulaOperands {
  aiv::Local z;
  aiv::Local x;
  aiv::Local y;
  aiv::Local third;
  aiv::Local constant;  // a block that prepare_formula() has written
  aiv::Local temporaries[3];
  std::int32_t count = 0;
  std::int64_t rotation_period = 0;
};

// `tile` is the largest, and has no data yet. `spare` holds two tiles.
void prepare_formula(Op op, const FormulaOperands& tile, const aiv::Local& spare);
void apply_formula(Op op, const FormulaOperands& tile);

}  // namespace npusim::elementwise
