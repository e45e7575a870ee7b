#pragma once

// BilinearInterpolation, which Atlas A2 makes of other instructions.

#include "ascendc/api/sync.h"
#include "ascendc/api/vector_move.h"

namespace AscendC {

// Each of `vRepeat` results is the sum of `hRepeat` repeats of gathered blocks, times their weights: one for each
// block with `repeatMode`, else one for each repeat.
template <class T>
void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                           const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1, npusim::api::Mask mask,
                           uint32_t hRepeat, bool repeatMode, uint32_t dstBlkStride, uint32_t vROffset,
                           uint32_t vRepeat, const LocalTensor<uint8_t>& sharedTmpBuffer) {
  static_assert(std::is_same_v<T, half>, "BilinearInterpolation takes half");
  constexpr uint32_t lanes = ONE_REPEAT_HALF_SIZE;
  const uint32_t weight_blocks = repeatMode ? DEFAULT_BLK_NUM : 1;
  const LocalTensor<T> terms = sharedTmpBuffer.ReinterpretCast<T>();
  const LocalTensor<T> weights = terms[hRepeat * vRepeat * lanes];
  Brcb(weights, src1, DivCeil(hRepeat * vRepeat * weight_blocks, DEFAULT_BLK_NUM), {});
  for (uint32_t v = 0; v < vRepeat; ++v) {
    const LocalTensor<T> row = terms[v * hRepeat * lanes];
    Gatherb(row.template ReinterpretCast<uint16_t>(), src0.template ReinterpretCast<uint16_t>(),
            src0Offset[v * hRepeat * DEFAULT_BLK_NUM], hRepeat, {});
    PipeBarrier<PIPE_V>();
    Mul(row, row, weights[v * hRepeat * weight_blocks * ONE_BLK_HALF_NUM], mask, hRepeat,
        {1, 1, repeatMode, 8, 8, weight_blocks});
    PipeBarrier<PIPE_V>();
    Add(row, row[lanes], row, mask, hRepeat - 1, {1, 1, 1, 0, 8, 0});
    PipeBarrier<PIPE_V>();
    Copy(dst[v * vROffset], row, mask, 1, {dstBlkStride, 1, 8, 8});
  }
}

}  // namespace AscendC
