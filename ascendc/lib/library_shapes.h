#pragma once

// The library's sequences, row sums and broadcasts. Each expands into several instructions.

#include "ascendc/api/vector_move.h"
#include "ascendc/lib/library_math.h"

namespace AscendC {

struct SumParams {
  uint32_t outter = 1;  // rows
  uint32_t inner = 0;   // their pitch, in elements
  uint32_t n = 0;       // their length
};

}  // namespace AscendC

namespace npusim::api {

struct Extent {
  int64_t rows;
  int64_t columns;
};

NPUSIM_USES("vector")
void sum_rows(const Operand& dst, const Operand& src, const Region& tmp, const AscendC::SumParams& params, Line line);
NPUSIM_USES("vector")
void broadcast(const Operand& dst, const Operand& src, Extent to, Extent from, const Region& tmp, Line line);

}  // namespace npusim::api

namespace AscendC {

// The scalar unit writes the first block, and each vector instruction doubles what there is.
template <class T>
void Arange(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Scalar<T> step, int64_t count,
            NPUSIM_CALLER) {
  constexpr int64_t per_block = ONE_BLK_SIZE / sizeof(T);
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  for (int64_t i = 0; i < per_block && i < count; ++i) dst.SetValue(i, Wide(first) + Wide(i) * Wide(step), line);
  for (int64_t done = per_block; done < count; done *= 2) {
    Adds(dst[done], dst, static_cast<T>(Wide(done) * Wide(step)), count - done < done ? count - done : done);
  }
}

template <class T>
void ArithProgression(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Scalar<T> step,
                      int64_t count, NPUSIM_CALLER) {
  Arange(dst, first, step, count, line);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, int64_t count, NPUSIM_CALLER) {
  Arange(dst, first, 1, count, line);
}

// A lane that the mask leaves out keeps its number.
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, npusim::api::Scalar<T> first, npusim::api::Mask mask, int64_t repeats,
                    uint32_t dstBlkStride, uint32_t dstRepStride, NPUSIM_CALLER) {
  constexpr int64_t lanes = ONE_REPEAT_BYTE_SIZE / sizeof(T);
  const LocalTensor<T> indices(npusim::api::working_space({}, ONE_REPEAT_BYTE_SIZE, {dst.operand()}, line));
  Arange(indices, first, 1, lanes, line);
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    Adds(dst[repeat * dstRepStride * (lanes / DEFAULT_BLK_NUM)], indices, static_cast<T>(repeat * lanes), mask, 1,
         {dstBlkStride, 1, dstRepStride, DEFAULT_REPEAT_STRIDE});
  }
}

template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp, const SumParams& params,
         NPUSIM_CALLER) {
  npusim::api::sum_rows(dst.operand(), src.operand(), tmp.region(), params, line);
}
template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& params, NPUSIM_CALLER) {
  Sum(dst, src, {}, params, line);
}

#define NPUSIM_BROADCAST(Name)                                                                                        \
  template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape, \
            const LocalTensor<uint8_t>& tmp = {}, NPUSIM_CALLER) {                                                    \
    static_assert(dim == 1 || dim == 2, "Broadcast takes one or two dimensions");                                     \
    npusim::api::broadcast(dst.operand(), src.operand(), {dim == 1 ? 1 : dstShape[0], dstShape[dim - 1]},             \
                           {dim == 1 ? 1 : srcShape[0], srcShape[dim - 1]}, tmp.region(), line);                      \
  }
NPUSIM_BROADCAST(Broadcast)
NPUSIM_BROADCAST(BroadCast)
#undef NPUSIM_BROADCAST

}  // namespace AscendC
