#include "ascendc/api/copy.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_call.h"
#include "sim/isa/grid.h"

namespace npusim::api {
namespace {

bool is_a2(const CoreState& core) { return core.core.architecture->generation == Generation::A2; }

bool can_copy(CoreState& core, const Operand& dst, const Operand& src, Line line) {
  const Space from = src.address.space;
  const Space to = dst.address.space;
  const bool crosses_cores = (from == Space::Ub && to == Space::L1) || (from == Space::L1 && to == Space::Ub);
  if (crosses_cores && is_a2(core) && from == Space::Ub && !core.skips(Space::Ub)) {
    core.report(FaultKind::Range, line,
                "Atlas A2 has no path from UB to L1, and the toolkit's detour needs the Matmul server; copy within "
                "the scope of REGIST_MATMUL_OBJ, or through GM");
    return false;
  }
  // The source's core drives a path between two cores.
  return (crosses_cores || !core.skips(to)) && !core.skips(from) && core.is_bound(dst, line) &&
         core.is_bound(src, line);
}

bool needs_courier(const CoreState& core, const Operand& dst) {
  return core.l1_courier != nullptr && dst.address.space == Space::L1;
}

// Lengths towards the fixpipe's buffer count 128 B, and on Atlas A2 those towards the bias table 64 B.
uint32_t blocks_per_unit(Space dst) { return dst == Space::Fb ? 4 : dst == Space::Bt && is_a2(state()) ? 2 : 1; }

isa::CopyLoops loops_for(const CoreState& core, const Operand& dst, const Operand& src) {
  if (dst.address.space == Space::Gm && src.address.space == Space::Ub) return core.copy_loops[0];
  return dst.address.space == Space::Ub && src.address.space == Space::Gm ? core.copy_loops[1] : isa::CopyLoops{};
}

// Transfers count pairs of 4-bit elements.
DType in_whole_bytes(DType type) { return bits_of(type) == 4 ? DType::Int8 : type; }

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
  if (needs_courier(core, dst)) return core.l1_courier->copy(dst, src, params);
  if (!can_copy(core, dst, src, line)) return;
  if (loops_for(core, dst, src) != isa::CopyLoops{}) {
    const bool loads = src.address.space == Space::Gm;
    return copy_padded(dst, src,
                       AscendC::DataCopyExtParams{params.blockCount, params.blockLen * block_bytes,
                                                  params.srcStride * (loads ? block_bytes : 1),
                                                  params.dstStride * (loads ? 1 : block_bytes), 0},
                       {}, line);
  }
  const uint32_t unit = blocks_per_unit(dst.address.space);
  const bool widens =
      dst.address.space == Space::Bt && is_floating(src.type) && bits_of(src.type) == 16 && dst.type == DType::Fp32;
  if (bits_of(dst.type) != bits_of(src.type) && !widens) {
    return core.report(
        FaultKind::Range, line,
        "DataCopy cannot turn {} into {}; it converts only 16-bit floats to fp32, towards the bias table",
        name_of(src.type), name_of(dst.type));
  }
  const bool has_gaps = params.blockCount > 1;
  core.issue(isa::BlockCopy{dst.address, src.address, params.blockCount, params.blockLen * unit,
                            has_gaps ? params.srcStride : 0, has_gaps ? params.dstStride * unit : 0, src.type,
                            atomic_for(dst), widens},
             line);
}

void copy_padded(const Operand& dst, const Operand& src, const AscendC::DataCopyExtParams& params,
                 const AscendC::DataCopyPadParams& padding, Line line, AscendC::PaddingMode mode) {
  CoreState& core = state();
  if (!can_copy(core, dst, src, line)) return;
  const bool stores = dst.address.space == Space::Gm;
  const bool is_compact = mode == AscendC::PaddingMode::Compact;
  isa::PaddedCopy op{.dst = dst.address,
                     .src = src.address,
                     .bursts = params.blockCount,
                     .burst_bytes = params.blockLen,
                     .left_padding = is_compact ? 0 : padding.leftPadding,
                     .right_padding = is_compact ? 0 : padding.rightPadding,
                     .type = is_a2(core) ? src.type : in_whole_bytes(src.type),
                     .atomic = atomic_for(dst),
                     .is_compact = is_compact,
                     .loops = loops_for(core, dst, src)};
  if (params.blockCount > 1) {
    op.gm_gap_bytes = stores ? params.dstStride : params.srcStride;
    if (!is_a2(core)) op.gm_gap_bytes = static_cast<int32_t>(op.gm_gap_bytes);
    if (!is_compact) op.ub_gap_blocks = stores ? params.srcStride : params.dstStride;
  }
  if (padding.leftPadding != 0 || padding.rightPadding != 0 || is_compact) {
    op.filler = padding.isPad || core.copy_padding_bits ? isa::Filler::Value : isa::Filler::Undefined;
    op.padding_bits = padding.isPad ? padding.paddingValue : core.copy_padding_bits.value_or(0);
  }
  core.issue(op, line);
}

void copy_padded(const Operand& dst, const Operand& src, const AscendC::DataCopyParams& params,
                 const AscendC::DataCopyPadParams& padding, Line line, AscendC::PaddingMode mode) {
  CoreState& core = state();
  const uint32_t widest_gap = params.blockCount > 1 ? std::max(params.srcStride, params.dstStride) : 0;
  if (core.fits("DataCopyParams::blockLen (DataCopyExtParams holds more)", params.blockLen, UINT16_MAX, line) &&
      core.fits("a stride of DataCopyParams (DataCopyExtParams holds more)", widest_gap, UINT16_MAX, line)) {
    copy_padded(dst, src, {params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0}, padding, line,
                mode);
  }
}

void copy_to_nz(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params, Line line, NzForm form) {
  CoreState& core = state();
  if (!form.is_column_major && needs_courier(core, dst)) return core.l1_courier->copy(dst, src, params);
  if (!can_copy(core, dst, src, line)) return;
  const bool has_several = params.ndNum > 1;
  const bool is_small = form.has_small_rows && params.dValue <= isa::small_row;
  core.issue(
      isa::Nd2NzCopy{dst.address, src.address, params.ndNum, params.nValue, params.dValue,
                     has_several ? params.srcNdMatrixStride : 0, params.srcDValue, is_small ? 1 : params.dstNzC0Stride,
                     is_small ? 1 : params.dstNzNStride, has_several ? params.dstNzMatrixStride : 0,
                     in_whole_bytes(src.type), form.is_column_major, is_small},
      line);
}

// The wire converts nothing, so the vector unit first lays the strips out in spare UB.
void copy_ub_to_nz(const Operand& dst, const Operand& src, const AscendC::Nd2NzParams& params, Line line) {
  CoreState& core = state();
  if (needs_courier(core, dst)) return core.l1_courier->copy(dst, src, params);
  if (!can_copy(core, dst, src, line) || !core.lies_in(src, Space::Ub, "source of an ND to NZ copy", line) ||
      !core.fits("ndNum", params.ndNum, 1, line) || params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) {
    return;
  }
  const Bytes row_bytes = bytes_of(in_whole_bytes(src.type), params.dValue);
  const Bytes src_pitch = bytes_of(in_whole_bytes(src.type), params.srcDValue);
  if (row_bytes % block_bytes != 0 || src_pitch % block_bytes != 0) {
    return core.report(FaultKind::Alignment, line,
                       "DataCopy from UB to NZ: dValue and srcDValue make {} and {} B, but must be multiples of 32 B",
                       row_bytes, src_pitch);
  }
  const int64_t strips = row_bytes / block_bytes;
  const int64_t blocks = (strips - 1) * params.dstNzC0Stride + (params.nValue - int64_t{1}) * params.dstNzNStride + 1;
  const Region spare = spare_ub();
  if (blocks * block_bytes > spare.bytes) {
    core.abort(FaultKind::Overflow, line, "DataCopy from UB to NZ needs {} B of spare UB, but the buffers leave {} B",
               blocks * block_bytes, spare.bytes);
  }
  for (int64_t strip = 0; strip < strips; ++strip) {
    for (int64_t row = 0; row < params.nValue; row += max_bursts) {
      const Address to = spare.address + (strip * params.dstNzC0Stride + row * params.dstNzNStride) * block_bytes;
      copy_blocks({to, src.type}, {src.address + strip * block_bytes + row * src_pitch, src.type},
                  {std::min(max_bursts, params.nValue - row), 1, src_pitch / block_bytes - 1, params.dstNzNStride - 1},
                  line);
    }
  }
  hand_over({Pipe::Vector, Pipe::Mte3}, line);
  copy_blocks(dst, {spare.address, src.type}, {1, blocks, 0, 0}, line);
  hand_over({Pipe::Mte3, Pipe::Vector}, line);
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
