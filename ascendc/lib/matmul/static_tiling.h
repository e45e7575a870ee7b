#pragma once

// Tilings that are known as the kernel is compiled.

#include <kernel_tiling/cube_tiling.h>

#include "ascendc/lib/matmul/types.h"

// clang-format off
#define NPUSIM_STATIC_TILING_FIELDS(X) \
  X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) X(baseN) X(baseK) \
  X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) X(iterateOrder) X(shareMode) X(shareL1Size) \
  X(shareL0CSize) X(shareUbSize) X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C) \
  X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) X(ALayoutInfoD) \
  X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD) \
  X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) X(CLayoutInfoS2) \
  X(BatchNum) X(mxTypePara) X(batchM) X(batchN) X(singleBatchM) X(singleBatchN)
// clang-format on

// A field of -1 is left to the tiling that the kernel is given.
struct MatmulApiStaticTiling {
#define NPUSIM_FIELD(name) int32_t name = -1;
  NPUSIM_STATIC_TILING_FIELDS(NPUSIM_FIELD)
#undef NPUSIM_FIELD
  MatmulConfig cfg = CFG_NORM;
};

namespace npusim::api::mm {

constexpr void overlay(const MatmulApiStaticTiling& known, TCubeTiling& tiling) {
#define NPUSIM_FIELD(name) tiling.name = known.name != -1 ? known.name : tiling.name;
  NPUSIM_STATIC_TILING_FIELDS(NPUSIM_FIELD)
#undef NPUSIM_FIELD
}

constexpr void overlay(const MatmulConfig& config, TCubeTiling& tiling) {
  if (config.scheduleType == ScheduleType::OUTER_PRODUCT && config.iterateOrder != IterateOrder::UNDEF) {
    tiling.iterateOrder = static_cast<int32_t>(config.iterateOrder);
  }
}

}  // namespace npusim::api::mm
#undef NPUSIM_STATIC_TILING_FIELDS

namespace AscendC {

using ::MatmulApiStaticTiling;

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// Both operands stream through two buffers, each as deep along K as L1 allows.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = Impl::L1_SIZE) {
  using npusim::api::size_of;
  MatmulApiStaticTiling tiling{.cfg = config};
  const int64_t m = config.basicM;
  const int64_t n = config.basicN;
  const int64_t k = config.basicK;
  if (m == 0 || n == 0 || k == 0) return tiling;
  if (config.singleCoreM != 0 && config.singleCoreN != 0 && config.singleCoreK != 0) {
    tiling.singleCoreM = static_cast<int32_t>(config.singleCoreM);
    tiling.singleCoreN = static_cast<int32_t>(config.singleCoreN);
    tiling.singleCoreK = static_cast<int32_t>(config.singleCoreK);
  }
  tiling.baseM = static_cast<int32_t>(m);
  tiling.baseN = static_cast<int32_t>(n);
  tiling.baseK = static_cast<int32_t>(k);

  const int64_t a_bytes = size_of<typename A_TYPE::T>(m * k);
  const int64_t b_bytes = size_of<typename B_TYPE::T>(n * k);
  const int64_t pair_bytes = (PhyPosIsL1(A_TYPE::pos) ? 0 : a_bytes) + (PhyPosIsL1(B_TYPE::pos) ? 0 : b_bytes);
  const int64_t room = l1Size - (config.enableSetBias ? size_of<typename BIAS_TYPE::T>(n) : 0) -
                       (config.enableQuantVector ? size_of<uint64_t>(n) : 0);
  constexpr int32_t longest_step = 8;
  int32_t step = 1;
  while (step < longest_step && 4 * step * pair_bytes <= room &&
         (tiling.singleCoreK < 0 || step * k < tiling.singleCoreK)) {
    step *= 2;
  }
  tiling.stepM = tiling.stepN = 1;
  tiling.stepKa = tiling.stepKb = step;
  tiling.depthA1 = tiling.depthB1 = 2 * step * pair_bytes <= room ? 2 * step : step;
  tiling.dbL0A = 2 * a_bytes <= TOTAL_L0A_SIZE ? 2 : 1;
  tiling.dbL0B = 2 * b_bytes <= TOTAL_L0B_SIZE ? 2 : 1;
  tiling.dbL0C = 2 * size_of<float>(m * n) <= TOTAL_L0C_SIZE ? 2 : 1;
  tiling.isBias = config.enableSetBias ? 1 : 0;
  tiling.iterateOrder = config.iterateOrder == IterateOrder::ORDER_N ? 1 : 0;
  tiling.transLength = tiling.shareMode = tiling.shareUbSize = 0;
  return tiling;
}

}  // namespace AscendC
