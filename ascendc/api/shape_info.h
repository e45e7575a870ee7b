#pragma once

// The shape that a kernel may attach to a tensor, for library calls to read.

#include "ascendc/api/language.h"

namespace AscendC {

inline constexpr int K_MAX_DIM = 8;

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t original_dims, const uint32_t original_sizes[],
            DataFormat format)
      : shapeDim(dims), originalShapeDim(original_dims), dataFormat(format) {
    for (int i = 0; i < dims && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
    for (int i = 0; i < original_dims && i < K_MAX_DIM; ++i) originalShape[i] = original_sizes[i];
  }
  ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
      : ShapeInfo(dims, sizes, dims, sizes, format) {}

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM] = {};
  uint32_t originalShape[K_MAX_DIM] = {};
  DataFormat dataFormat = DataFormat::ND;
};

inline int GetShapeSize(const ShapeInfo& info) {
  uint32_t size = 1;
  for (int i = 0; i < info.shapeDim && i < K_MAX_DIM; ++i) size *= info.shape[i];
  return static_cast<int>(size);
}

}  // namespace AscendC
