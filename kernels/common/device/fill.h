#pragma once

#include <cstdint>

#include "sim/isa/dtype.h"

namespace npusim {

// Writing one value all over a tensor.
struct Fill {
  DType type = DType::Fp16;
  std::uint64_t bits = 0;
  std::int64_t count = 0;
  std::int64_t tile = 1;  // elements of each store, and of the one buffer in UB
};

namespace aiv {

// This block's share. It has UB to itself.
void fill_share(const Fill& job, std::uint8_t* tensor);

}  // namespace aiv
}  // namespace npusim
