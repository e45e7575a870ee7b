#pragma once

// The copies that only Ascend 950 has: loop mode, N-dimensional DMA, and L1 to UB.

#include "ascendc/api/copy.h"

namespace AscendC {

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

// Loop 1 is the inner one. Strides are in bytes, from start to start.
struct LoopModeParams {
  constexpr LoopModeParams() = default;
  constexpr LoopModeParams(uint64_t inner, uint64_t outer, uint64_t inner_src, uint64_t inner_dst, uint64_t outer_src,
                           uint64_t outer_dst)
      : loop1Size(inner),
        loop2Size(outer),
        loop1SrcStride(inner_src),
        loop1DstStride(inner_dst),
        loop2SrcStride(outer_src),
        loop2DstStride(outer_dst) {}

  uint32_t loop1Size = 0;
  uint32_t loop2Size = 0;
  uint64_t loop1SrcStride = 0;
  uint64_t loop1DstStride = 0;
  uint64_t loop2SrcStride = 0;
  uint64_t loop2DstStride = 0;
};

// Every later DataCopy and DataCopyPad of that direction runs in these loops, until the reset.
void SetLoopModePara(const LoopModeParams& params, DataCopyMVType direction, NPUSIM_CALLER);
void ResetLoopModePara(DataCopyMVType direction, NPUSIM_CALLER);

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xFFFF;

  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad;  // if set, it stands for that of every axis
  uint16_t loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

// In elements, the innermost axis first.
template <uint8_t dim>
struct NdDmaLoopInfo {
  static_assert(dim >= 1 && dim <= npusim::isa::max_copy_axes, "an N-dimensional copy has 1 to 5 axes");

  uint64_t loopSrcStride[dim] = {};
  uint32_t loopDstStride[dim] = {};
  uint32_t loopSize[dim] = {};
  uint8_t loopLpSize[dim] = {};
  uint8_t loopRpSize[dim] = {};
};

template <class T, uint8_t dim>
struct NdDmaParams {
  NdDmaLoopInfo<dim> loopInfo;
  T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig{};
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <class T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

// The engine's cache is not modelled: every copy reads what GM holds.
void NdDmaDci(NPUSIM_CALLER);

}  // namespace AscendC

namespace npusim::api {

// An NdDmaLoopInfo of any number of axes.
struct CopyAxes {
  std::size_t count;
  const uint64_t* src_pitch;
  const uint32_t* dst_pitch;
  const uint32_t* size;
  const uint8_t* left_padding;
  const uint8_t* right_padding;
};

NPUSIM_USES("vector")
void copy_axes(const Operand& dst, const Operand& src, const CopyAxes& axes, AscendC::NdDmaConfig config,
               uint64_t padding_bits, Line line);

inline Operand in_sub_block(Operand operand, uint8_t sub_block) {
  operand.address.sub_block = sub_block;
  return operand;
}

}  // namespace npusim::api

namespace AscendC {

template <class T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params, NPUSIM_CALLER) {
  const NdDmaLoopInfo<dim>& axes = params.loopInfo;
  npusim::api::copy_axes(dst.operand(), src.operand(),
                         {dim, axes.loopSrcStride, axes.loopDstStride, axes.loopSize, axes.loopLpSize, axes.loopRpSize},
                         config, npusim::api::to_bits(params.constantValue), line);
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, NPUSIM_CALLER) {
  static_assert(subBlockId < 2, "subBlockId is 0 or 1");
  npusim::api::copy_blocks(npusim::api::in_sub_block(dst.operand(), subBlockId), src.operand(), params, line);
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, NPUSIM_CALLER) {
  DataCopyL1ToUB<T, subBlockId>(dst, src, {1, npusim::api::size_of<T>(count) / ONE_BLK_SIZE, 0, 0}, line);
}

// The scalar memory that a cube core and its vector cores share.
inline void* GetSsbufBaseAddr() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): as GetPhyAddr, it is an address on the host
  return reinterpret_cast<void*>(npusim::api::host_address({.space = npusim::Space::Ssb}));
}

}  // namespace AscendC
