#include "ascendc/api/copy_950.h"

#include <algorithm>

#include "ascendc/api/core_state.h"

namespace npusim::api {

void copy_axes(const Operand& dst, const Operand& src, const CopyAxes& axes, AscendC::NdDmaConfig config,
               uint64_t padding_bits, Line line) {
  CoreState& core = state();
  const auto is_padding = [&](const char* field, uint16_t size) {
    return size == config.unsetPad || core.fits(field, size, UINT8_MAX, line);
  };
  if (core.skips(CoreKind::Vector) || !core.is_bound(dst, line) || !core.is_bound(src, line) ||
      !is_padding("loopLpSize", config.loopLpSize) || !is_padding("loopRpSize", config.loopRpSize)) {
    return;
  }
  isa::NdCopy op{.dst = dst.address, .src = src.address, .type = src.type};
  bool pads = false;
  for (std::size_t i = 0; i < axes.count; ++i) {
    op.size[i] = axes.size[i];
    op.left_padding[i] = config.loopLpSize == config.unsetPad ? axes.left_padding[i] : config.loopLpSize;
    op.right_padding[i] = config.loopRpSize == config.unsetPad ? axes.right_padding[i] : config.loopRpSize;
    pads = pads || op.padded_size(i) != op.size[i];
    // The stride of an axis of one element is never used, so kernels leave anything in it.
    if (op.size[i] > 1) op.src_pitch[i] = static_cast<int64_t>(axes.src_pitch[i]);
    if (op.padded_size(i) > 1) op.dst_pitch[i] = axes.dst_pitch[i];
  }
  op.pads_with_nearest = config.isNearestValueMode;
  op.padding_bits = pads ? padding_bits : 0;
  state_limit(
      "the N-dimensional engine has no cache here, so a missing NdDmaDci is no finding and a transposing copy no "
      "slower",
      line);
  // Each axis has a register for its strides, and the padding two more.
  core.issue(isa::SetRegisters{static_cast<uint32_t>(axes.count + 2)}, line);
  core.issue(op, line);
}

}  // namespace npusim::api

namespace AscendC {

void SetLoopModePara(const LoopModeParams& params, DataCopyMVType direction, npusim::SourceLine line) {
  const bool loads = direction == DataCopyMVType::OUT_TO_UB;
  const auto loop = [&](uint32_t passes, uint64_t src_pitch, uint64_t dst_pitch) -> npusim::isa::CopyLoop {
    if (passes <= 1) return {.passes = passes};
    return {static_cast<npusim::Bytes>(loads ? src_pitch : dst_pitch),
            static_cast<uint32_t>(std::min<uint64_t>(loads ? dst_pitch : src_pitch, UINT32_MAX)), passes};
  };
  npusim::api::CoreState& core = npusim::api::state();
  core.copy_loops[loads ? 1 : 0] = {loop(params.loop1Size, params.loop1SrcStride, params.loop1DstStride),
                                    loop(params.loop2Size, params.loop2SrcStride, params.loop2DstStride)};
  core.issue(npusim::isa::SetRegisters{3}, line);  // the sizes, and each loop's strides
}

void ResetLoopModePara(DataCopyMVType direction, npusim::SourceLine line) {
  npusim::api::state().copy_loops[direction == DataCopyMVType::OUT_TO_UB ? 1 : 0] = {};
  npusim::api::state().issue(npusim::isa::SetRegisters{}, line);
}

void NdDmaDci(npusim::SourceLine line) { npusim::api::state().issue(npusim::isa::SetRegisters{}, line); }

}  // namespace AscendC
