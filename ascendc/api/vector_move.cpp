#include "ascendc/api/vector_move.h"

#include <algorithm>

#include "ascendc/api/core_state.h"

namespace npusim::api {

void vector_unmasked(const VectorCall& call, int64_t repeats, Line line) {
  CoreState& core = state();
  const isa::VectorMask kept = std::exchange(core.mask, {});
  vector(call, Lanes::repeated(0, repeats, false), line);
  core.mask = kept;
}

void fill_blocks(const VectorCall& call, int64_t repeats, Line line) {
  vector_unmasked(call, repeats, line);
  CoreState& core = state();
  core.mask = {.is_counter = core.mask.is_counter};
}

void gather(const Operand& dst, const Operand& src, const Operand& offsets, uint32_t base, const Lanes& lanes,
            uint32_t dst_repeat_stride, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  const int64_t most = (UINT8_MAX + 1) * repeat_bytes / bytes_of(dst.type) - 1;
  if (lanes.kind == Lanes::Kind::Count && !has_vector_functions() &&
      !core.fits("Gather keeps the whole repeats of its count in 8 bits, so split it: the count",
                 static_cast<int64_t>(lanes.mask.low), most, line)) {
    return;
  }
  if (src.address.offset % block_bytes != 0) {
    core.warn(FaultKind::Alignment, line,
              "Gather: the source starts at byte {} of UB, but the reference asks for a multiple of 32 B; put the rest "
              "in srcBaseAddr",
              src.address.offset);
  }
  vector({.code = isa::VectorCode::Gather,
          .dst = dst,
          .src0 = {src.address + base, src.type},
          .src1 = offsets,
          .strides = {{1, dst_repeat_stride}, {}}},
         lanes, line);
}

void copy_lanes(const Operand& dst, const Operand& src, const Lanes& lanes, const AscendC::CopyRepeatParams& params,
                Line line) {
  VectorCall call{.code = isa::VectorCode::Copy,
                  .dst = dst,
                  .src0 = src,
                  .strides = {{params.dstStride, params.dstRepeatSize}, {params.srcStride, params.srcRepeatSize}}};
  call.strides.widest_repeat = 4095;
  CoreState& core = state();
  if (!core.mask.is_counter) return vector(call, lanes, line);
  // Unlike other calls, it takes a counter mask for the length of each repeat, however many blocks that spans.
  if (!core.fits("repeatTime", lanes.repeats, UINT8_MAX, line)) return;
  if (lanes.repeats > 1 && !core.fits("a repeat stride", std::max(params.dstRepeatSize, params.srcRepeatSize),
                                      call.strides.widest_repeat, line))
    return;
  call.strides.widest_repeat = UINT16_MAX;
  call.strides.dst.repeat = params.dstStride * blocks_per_repeat;
  call.strides.src0.repeat = params.srcStride * blocks_per_repeat;
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    call.dst.address = dst.address + repeat * params.dstRepeatSize * block_bytes;
    call.src0.address = src.address + repeat * params.srcRepeatSize * block_bytes;
    vector(call, lanes, line);
  }
}

void gather_mask(VectorCall call, bool is_counter, uint32_t mask, const AscendC::GatherMaskParams& params, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  const bool has_tensor = call.mode == 0;
  const Bytes width = bytes_of(call.src0.type);
  const DType listed = width == 1 ? DType::Uint8 : (width == 2 ? DType::Uint16 : DType::Uint32);
  if (has_tensor && call.src1.type != listed) {
    core.warn(FaultKind::Range, line, "GatherMask: for {} the reference asks for a pattern of {}, not {}",
              name_of(call.src0.type), name_of(listed), name_of(call.src1.type));
  }
  const uint32_t pattern_stride = has_tensor && params.repeatTimes > 1 ? params.src1RepeatStride : 0;
  if (!core.fits("src0BlockStride", params.src0BlockStride, UINT8_MAX, line) ||
      !core.fits("src1RepeatStride", pattern_stride, UINT8_MAX, line))
    return;
  call.strides = {{}, {params.src0BlockStride, params.src0RepeatStride}, {1, pattern_stride}};
  if (is_counter) {
    vector(call, {Lanes::Kind::Count, mask, params.repeatTimes}, line);
  } else {
    vector_unmasked(call, params.repeatTimes, line);
  }
  core.mask = {mask, 0};
}

bool is_built_in_pattern(uint8_t pattern, Line line) {
  if (pattern >= 1 && pattern <= 7) return true;
  state().report(FaultKind::Range, line, "GatherMask: the pattern is {}, outside its range of 1 to 7", pattern);
  return false;
}

uint64_t read_kept_lanes(Line line) {
  CoreState& core = state();
  return core.skips(CoreKind::Vector) ? 0 : core.fetch(isa::ReadRegister{isa::ResultRegister::KeptLanes}, line);
}

}  // namespace npusim::api
