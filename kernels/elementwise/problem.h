#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/box.h"
#include "kernels/elementwise/operations.h"
#include "kernels/plan.h"

namespace npusim::elementwise {

struct Spec {
  Op op = Op::Add;
  DType input_type = DType::Fp16;
  DType output_type = DType::Fp16;
  std::vector<Shape> input_shapes;  // x, then y
  Shape output_shape;
  double fill_value = 0;
};

// An input's strides along the axes of the output; 0 where it is broadcast.
Axes broadcast_view(const Shape& input, const Shape& output);

Expectation reference(const Spec& spec, const TensorBytes& inputs);

}  // namespace npusim::elementwise
