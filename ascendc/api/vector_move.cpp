#include "ascendc/api/vector_move.h"

#include "ascendc/api/core_state.h"

namespace npusim::api {

void vector_unmasked(const VectorCall& call, int64_t repeats, Line line) {
  CoreState& core = state();
  const isa::VectorMask kept = std::exchange(core.mask, {});
  vector(call, Lanes::repeated(0, repeats, false), line);
  core.mask = kept;
}

void copy_lanes(const Operand& dst, const Operand& src, const Lanes& lanes, const AscendC::CopyRepeatParams& params,
                Line line) {
  VectorCall call{.code = isa::VectorCode::Copy,
                  .dst = dst,
                  .src0 = src,
                  .strides = {{params.dstStride, params.dstRepeatSize}, {params.srcStride, params.srcRepeatSize}}};
  CoreState& core = state();
  if (!core.mask.is_counter) return vector(call, lanes, line);
  // Unlike other calls, it takes a counter mask for the length of each repeat, however many blocks that spans.
  if (!core.fits("repeatTime", lanes.repeats, UINT8_MAX, line)) return;
  call.strides.dst.repeat = params.dstStride * blocks_per_repeat;
  call.strides.src0.repeat = params.srcStride * blocks_per_repeat;
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    call.dst.address = dst.address + repeat * params.dstRepeatSize * block_bytes;
    call.src0.address = src.address + repeat * params.srcRepeatSize * block_bytes;
    vector(call, lanes, line);
  }
}

void gather_mask(VectorCall call, bool is_counter, uint32_t mask, const AscendC::GatherMaskParams& params, Line line) {
  call.strides = {{}, {params.src0BlockStride, params.src0RepeatStride}, {1, params.src1RepeatStride}};
  if (is_counter) return vector(call, {Lanes::Kind::Count, mask, params.repeatTimes}, line);
  vector_unmasked(call, params.repeatTimes, line);
}

uint64_t read_kept_lanes(Line line) {
  CoreState& core = state();
  return core.skips(CoreKind::Vector) ? 0 : core.fetch(isa::ReadRegister{isa::ResultRegister::KeptLanes}, line);
}

void transpose_blocks(const uint64_t* dst, const uint64_t* src, DType type, const AscendC::TransDataTo5HDParams& params,
                      Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  isa::TransposeBlocks op{.repeats = params.repeatTimes,
                          .dst_repeat_stride = params.dstRepStride,
                          .src_repeat_stride = params.srcRepStride,
                          .type = type,
                          .dst_high_half = params.dstHighHalf,
                          .src_high_half = params.srcHighHalf};
  const auto capacity = static_cast<uint64_t>(core.core.capacity(Space::Ub));
  const auto to_block = [&](uint64_t address, std::uint16_t& block) {
    const uint64_t offset = address < capacity ? address : address - host_address({.space = Space::Ub});
    block = offset / block_bytes;
    if (offset >= capacity) {
      core.report(FaultKind::Bounds, line, "TransDataTo5HD is given an address outside UB");
    } else if (offset % block_bytes != 0) {
      core.report(FaultKind::Alignment, line, "TransDataTo5HD is given UB byte {}, not a multiple of 32", offset);
    }
    return offset < capacity && offset % block_bytes == 0;
  };
  for (std::size_t i = 0; i < op.dst.size(); ++i) {
    if (!to_block(dst[i], op.dst[i]) || !to_block(src[i], op.src[i])) return;
  }
  // The addresses go through four registers, of eight each.
  core.issue(isa::SetRegisters{4}, line);
  core.issue(op, line);
}

}  // namespace npusim::api
