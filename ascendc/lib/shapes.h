#pragma once

// Sequences, broadcasts and padding.

#include <npusim/library_tilings.h>

#include "ascendc/api/vector_arithmetic.h"
#include "ascendc/lib/declare.h"

namespace AscendC {

struct PadParams {
  uint16_t leftPad = 0;
  uint16_t rightPad = 0;
  int32_t padValue = 0;
};

struct UnPadParams {
  uint16_t leftPad = 0;  // has no effect
  uint16_t rightPad = 0;
};

}  // namespace AscendC

namespace npusim::api::library {

NPUSIM_USES("vector") void arithmetic_progression(const Tensor& dst, double first, double step, int64_t count);
NPUSIM_USES("vector")
void broadcast(const Tensor& dst, const Tensor& src, const Tensor& tmp, Extent to, Extent from, int32_t axis);
// The numbers are the bits of elements.
NPUSIM_USES("vector") void count_in_registers(const Tensor& dst, uint64_t first, uint64_t step, int64_t count);
NPUSIM_USES("vector")
void broadcast_in_registers(const Tensor& dst, const Tensor& src, const uint32_t* to, const uint32_t* from,
                            int64_t rank);
NPUSIM_USES("vector")
void pad(const Tensor& dst, const Tensor& src, const Tensor& tmp, const AscendC::PadParams& params, uint64_t value_bits,
         const PadTiling& tiling);
NPUSIM_USES("vector")
void unpad(const Tensor& dst, const Tensor& src, const AscendC::UnPadParams& params, const UnPadTiling& tiling);

}  // namespace npusim::api::library

namespace AscendC {

template <class T>
void Arange(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Scalar<T> step, int32_t count) {
  NPUSIM_TAKES(Arange, T, int16_t, half, int32_t, float NPUSIM_ON_950(, int8_t, int64_t));
#if __NPU_ARCH__ == 3510
  npusim::api::library::count_in_registers(dst, npusim::api::to_bits(first), npusim::api::to_bits(step), count);
#else
  npusim::api::library::arithmetic_progression(dst, static_cast<double>(first), static_cast<double>(step), count);
#endif
}
template <class T>
void ArithProgression(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Scalar<T> step,
                      int32_t count) {
  Arange(dst, first, step, count);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, uint32_t count) {
  Arange(dst, first, 1, count);
}

// A lane that the mask leaves out keeps its number.
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Mask mask, int64_t repeats,
                    uint32_t dstBlkStride, uint32_t dstRepStride) {
  constexpr int64_t lanes = ONE_REPEAT_BYTE_SIZE / sizeof(T);
  npusim::api::library::Call checked("CreateVecIndex");
  const auto indices = checked.scratch({}, {ONE_REPEAT_BYTE_SIZE}).template ReinterpretCast<T>();
  if (!checked) return;
  Arange(indices, first, 1, lanes);
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    Adds(dst[repeat * dstRepStride * (lanes / DEFAULT_BLK_NUM)], indices, static_cast<T>(repeat * lanes), mask, 1,
         UnaryRepeatParams(dstBlkStride, 1, dstRepStride, DEFAULT_REPEAT_STRIDE));
  }
}

template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               [[maybe_unused]] const npusim::api::library::Tensor& tmp = {}) {
  static_assert((dim == 1 || dim == 2) && (axis == 0 || axis == 1), "Broadcast takes one or two dimensions");
#if __NPU_ARCH__ == 3510
  npusim::api::library::broadcast_in_registers(dst, src, dstShape, srcShape, dim);
#else
  static_assert(sizeof(T) <= 4, "on Atlas A2, Broadcast takes types of at most 32 bits");
  // One dimension is a single row.
  npusim::api::library::broadcast(dst, src, tmp, {dim == 1 ? 1 : dstShape[0], dstShape[dim - 1]},
                                  {dim == 1 ? 1 : srcShape[0], srcShape[dim - 1]}, dim == 1 ? 1 : axis);
#endif
}
template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const npusim::api::library::Tensor& tmp = {}) {
  Broadcast<T, dim, axis>(dst, src, dstShape, srcShape, tmp);
}

NPUSIM_LIBRARY_CALL((template <class T> void Pad),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params),
                    (const PadTiling& tiling), NPUSIM_TAKES(Pad, T, int16_t, uint16_t, half, int32_t, uint32_t, float);
                    NPUSIM_AS_ON_A2(Pad);
                    npusim::api::library::pad(dst, src, tmp, params,
                                              npusim::api::to_bits(static_cast<T>(params.padValue)), tiling))

NPUSIM_LIBRARY_CALL((template <class T> void UnPad),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params),
                    (const UnPadTiling& tiling),
                    NPUSIM_TAKES(UnPad, T, int16_t, uint16_t, half, int32_t, uint32_t, float);
                    NPUSIM_AS_ON_A2(UnPad); static_cast<void>(tmp);
                    npusim::api::library::unpad(dst, src, params, tiling))

}  // namespace AscendC
