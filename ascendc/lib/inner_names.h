#pragma once

// Names that no page documents. The toolkit's library leaves them in sight, and public kernels use them.

#include "ascendc/api/tensor.h"

// TopK's. They are global, so a kernel's own namespace may have others.
inline constexpr uint32_t TWO = 2;
inline constexpr uint32_t THREE = 3;
inline constexpr uint32_t EIGHT = 8;
inline constexpr uint32_t SIXTEEN = 16;

namespace AscendC {

inline constexpr uint32_t F32_NEG_INF = 0xFF800000;
inline constexpr uint32_t FLOAT_NUM_PER_BLK = 8;
inline constexpr uint32_t SCALAR_STACK_DEPTH = 8;
inline constexpr uint32_t SOFTMAX_SHAPE_NZ_BASIC_COUNT = 16;
inline constexpr uint8_t SOFTMAX_BASIC_TILE_NUM = 8;

// Tanh's.
inline constexpr float DOUBLE_X = 2;
inline constexpr float FP32_MAX_V2 = 8.8F;
inline constexpr float FP32_MIN_V2 = -8.8F;

struct LastAxisShapeND {
  uint32_t m;
  uint32_t k;
};

struct ReduceLastND {
  uint32_t originalSrcM;
  uint32_t originalSrcK;
  uint32_t srcM;
  uint32_t srcK;
  uint32_t dstM;
  uint32_t dstK;
};

}  // namespace AscendC
