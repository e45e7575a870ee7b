#pragma once

#include <cmath>
#include <cstdint>

#include "sim/isa/dtype.h"

namespace npusim::effects {

// Ascend 950's Exp, Ln, Sqrt and Div take subnormal numbers for zeros, and give zeros for them.
inline void flush_subnormals(DType type, float* values, std::int64_t count) {
  // For fp16, the least that rounds to a normal number.
  const float least = type == DType::Fp16 ? 0x1.FFCp-15F : 0x1p-126F;
  for (std::int64_t i = 0; i < count; ++i) values[i] = std::abs(values[i]) < least ? values[i] * 0 : values[i];
}

}  // namespace npusim::effects
