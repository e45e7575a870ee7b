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
NPUSIM_USES("vector")
void pad(const Tensor& dst, const Tensor& src, const Tensor& tmp, const AscendC::PadParams& params, uint64_t value_bits,
         const PadTiling& tiling);
NPUSIM_USES("vector")
void unpad(const Tensor& dst, const Tensor& src, const AscendC::UnPadParams& params, const UnPadTiling& tiling);

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_ARANGE(Name)                                                                                          \
  template <class T>                                                                                                 \
  void Name(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Scalar<T> step, int32_t count) {   \
    NPUSIM_TAKES(Name, T, int16_t, half, int32_t, float);                                                            \
    npusim::api::library::arithmetic_progression(dst, static_cast<double>(first), static_cast<double>(step), count); \
  }
NPUSIM_ARANGE(Arange)
NPUSIM_ARANGE(ArithProgression)
#undef NPUSIM_ARANGE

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

// One dimension is a single row.
#define NPUSIM_BROADCAST(Name)                                                                                        \
  template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape, \
            const npusim::api::library::Tensor& tmp = {}) {                                                           \
    static_assert((dim == 1 || dim == 2) && (axis == 0 || axis == 1), "Broadcast takes one or two dimensions");       \
    static_assert(sizeof(T) <= 4, "on Atlas A2, Broadcast takes types of at most 32 bits");                           \
    npusim::api::library::broadcast(dst, src, tmp, {dim == 1 ? 1 : dstShape[0], dstShape[dim - 1]},                   \
                                    {dim == 1 ? 1 : srcShape[0], srcShape[dim - 1]}, dim == 1 ? 1 : axis);            \
  }
NPUSIM_BROADCAST(Broadcast)
NPUSIM_BROADCAST(BroadCast)
#undef NPUSIM_BROADCAST
// NOLINTEND(bugprone-macro-parentheses)

NPUSIM_LIBRARY_CALL((template <class T> void Pad),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params),
                    (const PadTiling& tiling), NPUSIM_TAKES(Pad, T, int16_t, uint16_t, half, int32_t, uint32_t, float);
                    npusim::api::library::pad(dst, src, tmp, params,
                                              npusim::api::to_bits(static_cast<T>(params.padValue)), tiling))

NPUSIM_LIBRARY_CALL((template <class T> void UnPad),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params),
                    (const UnPadTiling& tiling),
                    NPUSIM_TAKES(UnPad, T, int16_t, uint16_t, half, int32_t, uint32_t, float);
                    static_cast<void>(tmp); npusim::api::library::unpad(dst, src, params, tiling))

}  // namespace AscendC
