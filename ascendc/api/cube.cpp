#include "ascendc/api/cube.h"

#include <algorithm>

#include "ascendc/api/copy.h"
#include "ascendc/api/core_state.h"
#include "sim/isa/footprint.h"

namespace npusim::api {
namespace {

bool can_load(CoreState& core, const Operand& dst, const Operand& src, Line line) {
  return !core.skips(CoreKind::Cube) && core.is_bound(dst, line) && core.is_bound(src, line);
}

struct Conversion {
  const char* name;
  DType from;
  DType to;  // Int8 stands for either 8-bit type
  isa::FixpipeScale scaling;
};

// In the order of QuantMode_t.
constexpr std::array<Conversion, 9> conversions = {{
    {"NoQuant", DType::Fp32, DType::Fp32, isa::FixpipeScale::None},
    {"F322F16", DType::Fp32, DType::Fp16, isa::FixpipeScale::None},
    {"F322BF16", DType::Fp32, DType::Bf16, isa::FixpipeScale::None},
    {"DEQF16", DType::Int32, DType::Fp16, isa::FixpipeScale::Scalar},
    {"VDEQF16", DType::Int32, DType::Fp16, isa::FixpipeScale::PerChannel},
    {"QF322B8_PRE", DType::Fp32, DType::Int8, isa::FixpipeScale::Scalar},
    {"VQF322B8_PRE", DType::Fp32, DType::Int8, isa::FixpipeScale::PerChannel},
    {"REQ8", DType::Int32, DType::Int8, isa::FixpipeScale::Scalar},
    {"VREQ8", DType::Int32, DType::Int8, isa::FixpipeScale::PerChannel},
}};

// The device never infers the conversion from the tensors' types.
bool converts(CoreState& core, QuantMode_t mode, DType from, DType to, Line line) {
  const auto matches = [&](const Conversion& known) {
    if (&known == conversions.data()) return from == to;
    return known.from == from && known.to == (to == DType::Uint8 ? DType::Int8 : to);
  };
  if (!core.fits("quantPre", mode, conversions.size() - 1, line)) return false;
  if (matches(conversions[mode])) return true;
  const auto* right = std::ranges::find_if(conversions, matches);
  core.report(FaultKind::Range, line, "Fixpipe: quantPre {} does not turn {} into {}; {} does", conversions[mode].name,
              name_of(from), name_of(to), right != conversions.end() ? right->name : "no mode");
  return false;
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

// FB holds fewer scales than a Fixpipe may have columns, so the call loads them piece by piece.
void fixpipe_with_table(CoreState& core, const isa::Fixpipe& whole, const Operand& scales, Line line) {
  constexpr int64_t max_columns = 4095;
  if (!core.lies_in(scales, Space::L1, "table of scales", line) || !core.fits("nSize", whole.n, max_columns, line))
    return;
  const int64_t most = std::max<int64_t>(round_down(core.core.capacity(Space::Fb) / bytes_of(DType::Uint64), 32), 32);
  core.cube.scales_offset = 0;
  for (int64_t done = 0; done < whole.n; done += most) {
    isa::Fixpipe piece = whole;
    piece.n = std::min(most, whole.n - done);
    piece.scale = 0;
    piece.src += bytes_of(whole.src_type, done * whole.src_strip_pitch);
    piece.dst.offset += whole.row_major ? bytes_of(whole.dst_type, done)
                                        : done / isa::strip_columns(whole) * whole.dst_pitch * block_bytes;
    const auto blocks = static_cast<uint32_t>(ceil_div(bytes_of(DType::Uint64, piece.n), block_bytes));
    barrier(Pipe::Fixpipe, line);
    core.issue(
        isa::BlockCopy{.dst = {.space = Space::Fb}, .src = element_at(scales, done).address, .burst_blocks = blocks},
        line);
    barrier(Pipe::Fixpipe, line);
    core.issue(piece, line);
  }
}

// The instructions imply L0C, so on the chip a tensor that was never placed is its start. Public kernels rely on it.
Operand in_l0c(Operand operand) {
  if (operand.address.tensor == unbound) operand.address = {.offset = operand.address.offset, .space = Space::L0c};
  return operand;
}

}  // namespace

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
  const bool steps = params.repeatTimes > 1;
  core.issue(isa::LoadTransposed{dst.address, src.address, params.startIndex, params.repeatTimes,
                                 steps ? params.srcStride : 1, steps ? params.dstGap : 0,
                                 bits_of(src.type) == 16 ? 0 : params.dstFracGap, src.type, params.addrMode != 0},
             line);
}

void load_3d(const Operand& dst, const Operand& src, const ImageWindow& window, uint32_t padding_bits,
             AscendC::IsResetLoad3dConfig config, Line line) {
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
    core.warn(FaultKind::Range, line,
              "LoadData3D: Atlas A2 no longer offers enSmallK, and npusim takes no notice of it");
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
  if (repeat_load(core, op, line)) core.issue(op, line);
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
          const AscendC::MmadParams& params, bool is_sparse, Line line) {
  const Operand c = in_l0c(sums);
  CoreState& core = state();
  // A bias in L0C is the sums that are there already.
  const bool has_bias = bias != nullptr && bias->address.space != Space::L0c;
  if (core.skips(CoreKind::Cube) || !core.lies_in(c, Space::L0c, "result of Mmad", line) ||
      !core.lies_in(a, Space::L0a, "left matrix", line) || !core.lies_in(b, Space::L0b, "right matrix", line) ||
      (has_bias && !core.lies_in(*bias, Space::Bt, "bias", line))) {
    return;
  }
  if (a.type != b.type || c.type != (is_floating(a.type) ? DType::Fp32 : DType::Int32)) {
    return core.report(FaultKind::Range, line, "Mmad: Atlas A2 cannot multiply {} by {} into {}", name_of(a.type),
                       name_of(b.type), name_of(c.type));
  }
  if (has_bias && bias->type != c.type) {
    return core.report(FaultKind::Range, line, "Mmad: the bias is {}, but must be {} like the result",
                       name_of(bias->type), name_of(c.type));
  }
  if (is_sparse && (params.m == 1 || params.kDirectionAlign)) {
    return core.report(FaultKind::Range, line, "MmadWithSparse takes neither m = 1 nor kDirectionAlign");
  }
  isa::MmadStart start = isa::MmadStart::Accumulate;
  if (params.cmatrixInitVal && !params.isBias) {
    start = isa::MmadStart::Zero;
  } else if (bias != nullptr ? has_bias : params.cmatrixSource) {
    start = isa::MmadStart::Bias;
  }
  core.issue(
      isa::Mmad{c.address.offset, a.address.offset, b.address.offset, has_bias ? bias->address.offset : 0, params.m,
                params.n, params.k, a.type, start, static_cast<isa::UnitFlag>(params.unitFlag), params.kDirectionAlign,
                core.cube.hf32, core.cube.hf32_ties_to_zero, is_sparse, core.modes.saturation.floats},
      line);
}

void fixpipe(const Operand& dst, const Operand& sums, const Operand* scales, const AscendC::FixpipeParamsV220& params,
             AscendC::FixpipeConfig config, Line line) {
  const Operand src = in_l0c(sums);
  CoreState& core = state();
  if (!can_load(core, dst, src, line) || !core.lies_in(src, Space::L0c, "source of Fixpipe", line) ||
      !converts(core, params.quantPre, src.type, dst.type, line)) {
    return;
  }
  const isa::FixpipeScale scaling = conversions[params.quantPre].scaling;
  const bool is_per_channel = scaling == isa::FixpipeScale::PerChannel;
  if (config.isToUB || config.format == AscendC::CO2Layout::COLUMN_MAJOR) {
    return core.report(FaultKind::Range, line, "Fixpipe: isToUB and COLUMN_MAJOR are for later chips");
  }
  bool row_major = config.format == AscendC::CO2Layout::ROW_MAJOR;
  if (dst.address.space == Space::L1 && std::exchange(row_major, false)) {
    core.warn(FaultKind::Range, line,
              "Fixpipe: towards L1 the result is NZ, and dstStride counts blocks, although row-major is asked for; "
              "pass CFG_NZ");
  }
  const isa::Fixpipe op{.dst = dst.address,
                        .src = src.address.offset,
                        .scale = is_per_channel ? core.cube.scales_offset : params.deqScalar,
                        .m = params.mSize,
                        .n = params.nSize,
                        .src_strip_pitch = params.srcStride,
                        .dst_pitch = params.dstStride,
                        .matrices = row_major ? params.ndNum : 1,
                        .src_matrix_pitch = params.srcNdStride,
                        .dst_matrix_pitch = params.dstNdStride,
                        .src_type = src.type,
                        .dst_type = dst.type,
                        .scaling = scaling,
                        .unit_flag = static_cast<isa::UnitFlag>(params.unitFlag),
                        .row_major = row_major,
                        .relu = params.reluEn,
                        .channel_split = params.isChannelSplit && !row_major && dst.type == DType::Fp32,
                        .atomic = atomic_for(dst),
                        .saturates = core.modes.saturation.floats};
  if (is_per_channel && scales != nullptr) return fixpipe_with_table(core, op, *scales, line);
  core.issue(op, line);
}

void copy_from_l0c(const Operand& dst, const Operand& src, const AscendC::DataCopyCO12DstParams& params, Line line) {
  const CubeRegisters& registers = state().cube;
  if (!state().fits("reluPre", params.reluPre, 1, line)) return;
  fixpipe(dst, src, nullptr,
          {params.nSize, params.mSize, params.srcStride, params.dstStride, params.reluPre != 0, params.quantPre,
           registers.scale, registers.nd_matrices, registers.nd_src_pitch, registers.nd_dst_pitch, params.unitFlag,
           params.channelSplit},
          params.nz2ndEn ? AscendC::CFG_ROW_MAJOR : AscendC::CFG_NZ, line);
}

void refuse_on_cube(const char* message, Line line) {
  if (state().skips(CoreKind::Cube)) return;
  state().abort(FaultKind::Range, line, "{}", message);
}

void configure_fixpipe(const Operand& scales, bool clears_unit_flags, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Cube)) return;
  const bool only_clears = clears_unit_flags && in_l0c(scales).address.space == Space::L0c;
  if (!only_clears && core.lies_in(scales, Space::Fb, "table of scales", line))
    core.cube.scales_offset = scales.address.offset;
  core.issue(isa::SetRegisters{}, line);
  if (clears_unit_flags) core.issue(isa::Barrier{Pipe::Fixpipe, true}, line);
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

void SetLoadDataBoundary(uint32_t bytes, npusim::SourceLine line) { write_register(line).load_boundary = bytes; }

void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride, npusim::SourceLine line) {
  npusim::api::CubeRegisters& registers = write_register(line);
  registers.nd_matrices = ndNum;
  registers.nd_src_pitch = srcNdStride;
  registers.nd_dst_pitch = dstNdStride;
}

void SetFixpipePreQuantFlag(uint64_t scale, npusim::SourceLine line) { write_register(line).scale = scale; }

}  // namespace AscendC
