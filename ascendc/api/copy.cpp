#include "ascendc/api/copy.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_call.h"

namespace npusim::api {
namespace {

bool can_copy(CoreState& core, const Operand& dst, const Operand& src, Line line) {
  if (src.address.space == Space::Ub && dst.address.space == Space::L1 && !core.skips(Space::Ub)) {
    core.report(FaultKind::Range, line,
                "Atlas A2 has no path from UB to L1, and the toolkit's detour needs the Matmul server; copy within "
                "the scope of REGIST_MATMUL_OBJ, or through GM");
    return false;
  }
  return !core.skips(dst.address.space) && !core.skips(src.address.space) && core.is_bound(dst, line) &&
         core.is_bound(src, line);
}

// Lengths towards the bias table count 64 B, and towards the fixpipe's buffer 128 B.
uint32_t blocks_per_unit(Space dst) { return dst == Space::Bt ? 2 : dst == Space::Fb ? 4 : 1; }

}  // namespace

isa::Atomic atomic_for(const Operand& dst) {
  const CoreState& core = state();
  if (dst.address.space != Space::Gm) return {};
  return {core.atomic.op, core.atomic.type, core.modes.saturation.floats};
}

void copy_bytes(const Operand& dst, const Operand& src, Bytes bytes, Line line) {
  if (bytes < 0 && !state().fits("the length in bytes", bytes, INT32_MAX, line)) return;
  const Bytes unit = block_bytes * blocks_per_unit(dst.address.space);
  if (unit > block_bytes && bytes % unit != 0 && !state().skips(dst.address.space)) {
    state().warn(FaultKind::Alignment, line,
                 "DataCopy to {} moves units of {} B, so only {} of these {} B arrive; round the count up",
                 name_of(dst.address.space), unit, round_down(bytes, unit), bytes);
  }
  copy_blocks(dst, src, {1, bytes / unit, 0, 0}, line);
}

// A gap after the only burst is never used, so kernels leave anything in it.
void copy_blocks(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params, Line line) {
  CoreState& core = state();
  if (core.l1_courier != nullptr && dst.address.space == Space::L1) return core.l1_courier->copy(dst, src, params);
  if (!can_copy(core, dst, src, line)) return;
  const uint32_t unit = blocks_per_unit(dst.address.space);
  const bool widens = dst.address.space == Space::Bt && src.type == DType::Fp16 && dst.type == DType::Fp32;
  if (bits_of(dst.type) != bits_of(src.type) && !widens) {
    return core.report(FaultKind::Range, line,
                       "DataCopy cannot turn {} into {}; it converts only fp16 to fp32, towards the bias table",
                       name_of(src.type), name_of(dst.type));
  }
  const bool has_gaps = params.blockCount > 1;
  core.issue(isa::BlockCopy{dst.address, src.address, params.blockCount, params.blockLen * unit,
                            has_gaps ? params.srcStride : 0, has_gaps ? params.dstStride * unit : 0, src.type,
                            atomic_for(dst), widens},
             line);
}

void copy_padded(const Operand& dst, const Operand& src, const AscendC::DataCopyExtParams& params,
                 const AscendC::DataCopyPadParams& padding, Line line) {
  CoreState& core = state();
  if (!can_copy(core, dst, src, line)) return;
  const bool stores = dst.address.space == Space::Gm;
  isa::PaddedCopy op{.dst = dst.address,
                     .src = src.address,
                     .bursts = params.blockCount,
                     .burst_bytes = params.blockLen,
                     .left_padding = padding.leftPadding,
                     .right_padding = padding.rightPadding,
                     .type = src.type,
                     .atomic = atomic_for(dst)};
  if (params.blockCount > 1) {
    op.gm_gap_bytes = stores ? params.dstStride : params.srcStride;
    op.ub_gap_blocks = stores ? params.srcStride : params.dstStride;
  }
  if (padding.leftPadding != 0 || padding.rightPadding != 0) {
    op.filler = padding.isPad || core.copy_padding_bits ? isa::Filler::Value : isa::Filler::Undefined;
    op.padding_bits = padding.isPad ? padding.paddingValue : core.copy_padding_bits.value_or(0);
  }
  core.issue(op, line);
}

void copy_padded(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params,
                 const AscendC::DataCopyPadParams& padding, Line line) {
  CoreState& core = state();
  const uint32_t widest_gap = params.blockCount > 1 ? std::max(params.srcStride, params.dstStride) : 0;
  if (core.fits("DataCopyParams::blockLen (DataCopyExtParams holds more)", params.blockLen, UINT16_MAX, line) &&
      core.fits("a stride of DataCopyParams (DataCopyExtParams holds more)", widest_gap, UINT16_MAX, line)) {
    copy_padded(dst, src, {params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0}, padding, line);
  }
}

void copy_to_nz(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params, Line line) {
  CoreState& core = state();
  if (core.l1_courier != nullptr && dst.address.space == Space::L1) return core.l1_courier->copy(dst, src, params);
  if (!can_copy(core, dst, src, line)) return;
  const bool has_several = params.ndNum > 1;
  const DType unit = src.type == DType::Int4 ? DType::Int8 : src.type;  // the instruction counts pairs of int4
  core.issue(isa::Nd2NzCopy{dst.address, src.address, params.ndNum, params.nValue, params.dValue,
                            has_several ? params.srcNdMatrixStride : 0, params.srcDValue, params.dstNzC0Stride,
                            params.dstNzNStride, has_several ? params.dstNzMatrixStride : 0, unit},
             line);
}

void set_copy_padding(uint64_t bits, Line line) {
  state().copy_padding_bits = bits;
  state().issue(isa::SetRegisters{}, line);
}

void fill_global(const Operand& dst, int64_t elements, uint64_t bits, Line line) {
  constexpr Bytes largest_piece = 255 * repeat_bytes;
  CoreState& core = state();
  // A cube core skips it, even in a launch without vector cores.
  if (core.core.place.kind == CoreKind::Cube || !core.fits("the count", elements, INT64_MAX / 64, line) ||
      elements == 0)
    return;
  const Region spare = spare_ub();
  const Bytes total = bytes_of(dst.type, elements);
  const Bytes piece = std::min({round_up(total, block_bytes), spare.bytes, largest_piece});
  if (piece <= 0) {
    core.abort(FaultKind::Overflow, line,
               "filling GM needs spare UB, but the buffers take it all; fill before InitBuffer");
  }
  bits = repeated_bits(bits, bits_of(dst.type));
  const Operand words{spare.address, DType::Uint32};
  const auto fill = [&](uint32_t word, const Lanes& lanes, uint32_t repeat) {
    vector({.code = isa::VectorCode::Duplicate,
            .dst = {words.address + repeat * repeat_bytes, words.type},
            .src0 = words,
            .scalar = word},
           lanes, line);
  };
  fill(bits, Lanes::first(piece / 4), 0);
  if (bits >> 32 != (bits & UINT32_MAX)) {
    // The high words of 64-bit elements are the odd lanes.
    constexpr uint64_t odd = 0xAAAAAAAAAAAAAAAA;
    const uint64_t whole[2] = {odd, 0};
    const uint64_t tail[2] = {odd & isa::VectorMask::leading(piece % repeat_bytes / 4).low, 0};
    barrier(Pipe::Vector, line);
    fill(bits >> 32, Lanes::repeated(whole, piece / repeat_bytes), 0);
    fill(bits >> 32, Lanes::repeated(tail, 1), piece / repeat_bytes);
  }
  hand_over({Pipe::Vector, Pipe::Mte3}, line);
  for (Bytes done = 0; done < total; done += piece) {
    copy_padded({dst.address + done, dst.type}, {spare.address, dst.type},
                AscendC::DataCopyExtParams{1, std::min(piece, total - done), 0, 0, 0}, {}, line);
  }
  // The borrowed bytes may become any buffer next.
  barrier(Pipe::All, line);
}

}  // namespace npusim::api
