#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/box.h"
#include "kernels/elementwise/operations.h"
#include "kernels/plan.h"

namespace npusim::elementwise {

struct Spec {
  Op op = Op::Add;
  DType common_type = DType::Fp16;  // that the inputs are promoted to
  DType output_type = DType::Fp16;
  std::vector<TensorSpec> inputs;
  Shape output_shape;
  double fill_value = 0;

  // Rotation pairs each element with the one half of this further on, or back.
  std::int64_t rotation_period() const { return op == Op::Rotary ? std::max<std::int64_t>(output_shape.back(), 2) : 2; }
};

// An input's strides along the axes of the output; 0 where it is broadcast.
Axes broadcast_view(const Shape& input, const Shape& output);

Expectation reference(const Spec& spec, const TensorBytes& inputs);

}  // namespace npusim::elementwise
