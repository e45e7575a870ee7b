#pragma once

#include <cstdint>

namespace npusim::effects {

// C += A x B for one strip of 16 columns. Each sum runs through k in order, whatever the host.
struct StripProduct {
  std::uint8_t* c = nullptr;  // rows of 16 floats, as they lie in L0C
  const float* a = nullptr;   // rows `a_pitch` apart
  const float* b = nullptr;   // rows of 16
  std::int64_t a_pitch = 0;
  std::int64_t m = 0;
  std::int64_t k = 0;
  bool has_exact_products = false;  // so that a fused multiply-add gives the same bits
};

void accumulate(const StripProduct& product);

}  // namespace npusim::effects
