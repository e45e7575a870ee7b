#include "ascendc/api/cube.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/cube_950.h"
#include "sim/isa/footprint.h"

namespace npusim::api {
namespace {

bool can_load(CoreState& core, const Operand& dst, const Operand& src, Line line) {
  return !core.skips(CoreKind::Cube) && core.is_bound(dst, line) && core.is_bound(src, line);
}

bool window_fits(CoreState& core, const ImageWindow& window, Line line) {
  return core.fits("a size or start of LoadData3DParamsV2",
                   std::max({window.l1H, window.l1W, window.channelSize, window.kExtension, window.mExtension,
                             window.kStartPt, window.mStartPt}),
                   UINT16_MAX, line) &&
         core.fits("a stride, filter or dilation of LoadData3DParamsV2",
                   std::max({window.strideW, window.strideH, window.filterW, window.filterH, window.dilationFilterW,
                             window.dilationFilterH}),
                   UINT8_MAX, line);
}

// The repeats of SetLoadDataRepeat make one matrix together. Returns whether there is anything to load.
bool repeat_load(CoreState& core, isa::Load3d& op, Line line) {
  const CubeRegisters& registers = core.cube;
  if (registers.load_repeats <= 1 || op.m == 0 || op.k == 0) return registers.load_repeats != 0;
  op.repeats_along_k = registers.load_repeats_along_k;
  const int64_t unit = op.repeats_along_k ? isa::block_elements(op.type) : fractal_rows;
  uint16_t& extent = op.repeats_along_k ? op.k : op.m;
  // Only 32-bit rows, which are transposed in eights, may end within a fractal.
  op.run = round_up(extent, !op.repeats_along_k && bits_of(op.type) == 32 ? 1 : unit);
  op.run_pitch = registers.load_repeat_stride * unit;
  const int64_t total = int64_t{op.run} * (registers.load_repeats - 1) + extent;
  extent = total;
  return core.fits("the extension over all repeats", total, UINT16_MAX, line);
}

// Ascend 950 writes NZ. Only LoadDataWithStride is told how far apart the strips are.
bool place_strips(CoreState& core, isa::Load3d& op, bool is_strided, Line line) {
  if (is_strided) {
    op.dst_strip_pitch = core.cube.load_dst_pitch;
    if (!op.dst_strip_pitch)
      core.report(FaultKind::Range, line,
                  "LoadDataWithStride needs a dstStride; call SetLoadDataRepeatWithStride first");
    return op.dst_strip_pitch.has_value();
  }
  if (core.core.architecture->has_nz_left_matrix)
    op.dst_strip_pitch = ceil_div(op.transpose || op.dst.space == Space::L0b ? op.k : op.m, fractal_rows);
  return true;
}

isa::LoadTransposed transposed_load(const Operand& dst, const Operand& src,
                                    const AscendC::LoadData2dTransposeParams& params) {
  const bool steps = params.repeatTimes > 1;
  return {dst.address,
          src.address,
          params.startIndex,
          params.repeatTimes,
          steps ? params.srcStride : 1,
          steps ? params.dstGap : 0,
          bits_of(src.type) == 16 ? 0 : params.dstFracGap,
          src.type,
          params.addrMode != 0};
}

// 8-bit floats mix with one another, and so do 4-bit ones.
bool can_multiply(DType a, DType b) {
  const auto mixes = [](DType type) { return is_narrow_float(type) && type != DType::HiFloat8; };
  return a == b || (mixes(a) && mixes(b) && bits_of(a) == bits_of(b));
}

}  // namespace

void load_matrix(const Operand& dst, const Operand& src, const AscendC::LoadData2DParamsV2& params, Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line)) return;
  const int64_t first = params.kStartPosition * std::abs(int64_t{params.srcStride}) + params.mStartPosition;
  if (!core.fits("the first fractal's number", first, INT32_MAX, line)) return;
  core.issue(
      isa::LoadMatrix{dst.address, src.address + first * fractal_bytes, params.mStep, params.kStep, params.srcStride,
                      params.dstStride, params.ifTranspose && src.address.space != Space::Gm, src.type},
      line);
}

void load_scales(const Operand& operand, const Operand& scales, const AscendC::LoadData2DMxParams& params, Line line) {
  CoreState& core = state();
  if (!can_load(core, operand, scales, line) || !core.fits("srcStride", params.srcStride, UINT16_MAX, line)) return;
  const Address dst{.offset = operand.address.offset / isa::bytes_per_mx_byte,
                    .space = operand.address.space == Space::L0a ? Space::L0aMx : Space::L0bMx};
  const int64_t first = int64_t{params.xStartPosition} * params.srcStride + params.yStartPosition;
  core.issue(isa::LoadMatrix{dst, scales.address + first * block_bytes, params.yStep, params.xStep,
                             static_cast<int32_t>(params.srcStride), params.dstStride, false, scales.type},
             line);
}

void load_2d(const Operand& dst, const Operand& src, const AscendC::LoadData2DParams& params, Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line)) return;
  const bool steps = params.repeatTimes > 1;
  core.issue(isa::Load2d{dst.address, src.address, params.startIndex, params.repeatTimes, steps ? params.srcStride : 1,
                         steps ? params.dstGap : 0, params.ifTranspose, params.addrMode != 0, src.type},
             line);
}

void load_sparse(const Operand& dst, const Operand& src, const Operand& indices,
                 const AscendC::LoadData2DParams& params, Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line) || !core.lies_in(indices, Space::L1, "matrix of indices", line)) return;
  core.issue(isa::Load2d{.dst = dst.address,
                         .src = src.address,
                         .start = params.startIndex,
                         .repeats = params.repeatTimes,
                         .type = src.type,
                         .indices = indices.address.offset},
             line);
}

void load_transposed(const Operand& dst, const Operand& src, const AscendC::LoadData2dTransposeParams& params,
                     Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line)) return;
  core.issue(transposed_load(dst, src, params), line);
}

void load_transposed(const Operand& dst, const Operand& src, const AscendC::LoadData2dTransposeParamsV2& params,
                     Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line)) return;
  isa::LoadTransposed op = transposed_load(dst, src, params);
  if (bits_of(src.type) == 32)
    state_limit("LoadDataWithTranspose takes two fractals of a 32-bit type a repeat; its page says four for V2", line);
  op.counts_fractals = true;
  op.src_fractal_gap = bits_of(src.type) == 16 ? 0 : params.srcFracGap;
  core.issue(op, line);
}

void load_3d(const Operand& dst, const Operand& src, const ImageWindow& window, uint32_t padding_bits,
             AscendC::IsResetLoad3dConfig config, Line line, bool is_strided) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line) || !window_fits(core, window, line)) return;
  const auto side = static_cast<AscendC::FmatrixMode>(window.fMatrixCtrl);
  if (config.isSetFMatrix) AscendC::SetFmatrix(window.l1H, window.l1W, window.padList, side, line);
  if (config.isSetPadding) set_load_padding(padding_bits, line);
  const FeatureMap& map = core.cube.feature_maps[index_of(side)];
  isa::Load3d op{.dst = dst.address, .src = src.address, .height = map.height, .width = map.width};
  op.channels = window.channelSize;
  op.m = window.mExtension;
  op.k = window.kExtension;
  op.m_start = window.mStartPt;
  op.k_start = window.kStartPt;
  op.filter_height = window.filterH + (window.filterSizeH ? 256 : 0);
  op.filter_width = window.filterW + (window.filterSizeW ? 256 : 0);
  if (map.height == 0 || map.width == 0 || op.channels == 0 || op.filter_height == 0 || op.filter_width == 0) return;
  if (window.enSmallK)
    core.warn(FaultKind::Range, line, "LoadData3D: {} no longer offers enSmallK, and npusim takes no notice of it",
              core.core.architecture->chip);
  if (window.strideH == 0 || window.strideW == 0)
    core.warn(FaultKind::Range, line,
              "LoadData3D: the reference does not say what a stride of 0 does, and npusim takes it as 1");
  op.stride_height = std::max(window.strideH, 1U);
  op.stride_width = std::max(window.strideW, 1U);
  op.dilation_height = window.dilationFilterH;
  op.dilation_width = window.dilationFilterW;
  op.padding = map.padding;
  op.transpose = window.enTranspose;
  op.type = src.type;
  op.padding_bits = core.cube.load_padding_bits;
  op.boundary = core.cube.load_boundary;
  if (repeat_load(core, op, line) && place_strips(core, op, is_strided, line)) core.issue(op, line);
}

void load_3d(const Operand& dst, const Operand& src, const AscendC::LoadData3DParamsV2Pro& params, Line line) {
  const auto extent = [&](int index) -> uint32_t { return static_cast<uint16_t>(params.extConfig >> 16 * index); };
  const auto filter = [&](int index) -> uint32_t { return static_cast<uint8_t>(params.filterConfig >> 8 * index); };
  load_3d(dst, src,
          {{},
           0,
           0,
           params.channelSize,
           extent(0),
           extent(1),
           extent(2),
           extent(3),
           filter(0),
           filter(1),
           filter(2),
           filter(3),
           filter(4),
           filter(5),
           params.enTranspose,
           params.enSmallK,
           params.filterSizeW,
           params.filterSizeH,
           params.fMatrixCtrl},
          0, {false, false}, line);
}

void set_load_padding(uint32_t bits, Line line) {
  state().cube.load_padding_bits = bits;
  state().issue(isa::SetRegisters{}, line);
}

void fill_local(const Operand& dst, uint32_t repeats, uint32_t units, uint32_t gap, uint64_t bits, Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, dst, line)) return;
  if (bits_of(dst.type) != 16 && bits_of(dst.type) != 32) {
    core.warn(FaultKind::Range, line, "Fill: the reference lists only 16-bit and 32-bit types, not {}",
              name_of(dst.type));
  }
  bits = repeated_bits(bits, bits_of(dst.type));
  core.issue(isa::FillLocal{dst.address, repeats, units, repeats > 1 ? gap : 0, static_cast<uint32_t>(bits)}, line);
}

void mmad(const Operand& sums, const Operand& a, const Operand& b, const Operand* bias,
          const AscendC::MmadParams& params, Product product, Line line) {
  const Operand c = in_l0c(sums);
  CoreState& core = state();
  // A bias in L0C is the sums that are there already.
  const bool has_bias = bias != nullptr && bias->address.space != Space::L0c;
  if (core.skips(CoreKind::Cube) || !core.lies_in(c, Space::L0c, "result of Mmad", line) ||
      !core.lies_in(a, Space::L0a, "left matrix", line) || !core.lies_in(b, Space::L0b, "right matrix", line) ||
      (has_bias && !core.lies_in(*bias, Space::Bt, "bias", line))) {
    return;
  }
  const Architecture& architecture = *core.core.architecture;
  const bool is_sparse = product == Product::Sparse;
  if (!can_multiply(a.type, b.type) ||
      c.type != (is_floating(a.type) || is_narrow_float(a.type) ? DType::Fp32 : DType::Int32)) {
    return core.report(FaultKind::Range, line, "Mmad: {} cannot multiply {} by {} into {}", architecture.chip,
                       name_of(a.type), name_of(b.type), name_of(c.type));
  }
  if (has_bias && bias->type != c.type) {
    return core.report(FaultKind::Range, line, "Mmad: the bias is {}, but must be {} like the result",
                       name_of(bias->type), name_of(c.type));
  }
  if (is_sparse && (params.m == 1 || params.kDirectionAlign)) {
    return core.report(FaultKind::Range, line, "MmadWithSparse takes neither m = 1 nor kDirectionAlign");
  }
  if (product == Product::Mx && params.m == 1 && !params.disableGemv)
    state_limit("MmadMx with m = 1 reads A's scales as consecutive bytes, which no document confirms", line);
  isa::MmadStart start = isa::MmadStart::Accumulate;
  if (params.cmatrixInitVal && !params.isBias) {
    start = isa::MmadStart::Zero;
  } else if (bias != nullptr ? has_bias : params.cmatrixSource) {
    start = isa::MmadStart::Bias;
  }
  core.issue(
      isa::Mmad{c.address.offset, a.address.offset, b.address.offset, has_bias ? bias->address.offset : 0, params.m,
                params.n, params.k, a.type, start, static_cast<isa::UnitFlag>(params.unitFlag), params.kDirectionAlign,
                core.cube.hf32, core.cube.hf32_ties_to_zero, is_sparse, core.modes.saturation.floats,
                architecture.has_nz_left_matrix, params.disableGemv && architecture.has_nz_left_matrix,
                product == Product::Mx, a.type == b.type ? std::nullopt : std::optional(b.type)},
      line);
}

void refuse_on_cube(const char* message, Line line) {
  if (state().skips(CoreKind::Cube)) return;
  state().abort(FaultKind::Range, line, "{}", message);
}

}  // namespace npusim::api

namespace AscendC {
namespace {

npusim::api::CubeRegisters& write_register(npusim::SourceLine line) {
  npusim::api::state().issue(npusim::isa::SetRegisters{}, line);
  return npusim::api::state().cube;
}

}  // namespace

void SetFmatrix(uint16_t height, uint16_t width, npusim::api::PadList padding, FmatrixMode mode,
                npusim::SourceLine line) {
  write_register(line).feature_maps[npusim::index_of(mode)] = {height, width, std::to_array(padding.pads)};
}

void SetHF32Mode(bool enabled, npusim::SourceLine line) { write_register(line).hf32 = enabled; }

void SetHF32TransMode(bool ties_to_zero, npusim::SourceLine line) {
  write_register(line).hf32_ties_to_zero = ties_to_zero;
}

void SetMMLayoutTransform(bool /*row_major*/, npusim::SourceLine line) { write_register(line); }

void SetLoadDataRepeat(const LoadDataRepeatParam& params, npusim::SourceLine line) {
  npusim::api::CoreState& core = npusim::api::state();
  if (!core.fits("repeatStride", params.repeatStride, UINT16_MAX, line) ||
      !core.fits("repeatTime", params.repeatTime, UINT8_MAX, line) ||
      !core.fits("repeatMode", params.repeatMode, 1, line)) {
    return;
  }
  npusim::api::CubeRegisters& registers = write_register(line);
  registers.load_repeats = params.repeatTime;
  registers.load_repeat_stride = params.repeatStride;
  registers.load_repeats_along_k = params.repeatMode == 1;
}

void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params, npusim::SourceLine line) {
  if (!npusim::api::state().fits("dstStride", params.dstStride, UINT16_MAX, line)) return;
  SetLoadDataRepeat(params, line);
  npusim::api::state().cube.load_dst_pitch = params.dstStride;
}

void SetLoadDataBoundary(uint32_t bytes, npusim::SourceLine line) {
  if (npusim::api::state().core.architecture->generation != npusim::Generation::A2) {
    return npusim::api::state().report(npusim::FaultKind::Range, line,
                                       "Ascend 950 has no SetLoadDataBoundary; split the load where it would wrap");
  }
  write_register(line).load_boundary = bytes;
}

void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride, npusim::SourceLine line) {
  npusim::api::CubeRegisters& registers = write_register(line);
  registers.nd_matrices = ndNum;
  registers.nd_src_pitch = srcNdStride;
  registers.nd_dst_pitch = dstNdStride;
}

void SetFixpipePreQuantFlag(uint64_t scale, npusim::SourceLine line) { write_register(line).scale = scale; }

}  // namespace AscendC
