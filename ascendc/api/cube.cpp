#include "ascendc/api/cube.h"

#include <algorithm>

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

bool can_load(CoreState& core, const Operand& dst, const Operand& src, Line line) {
  return !core.skips(CoreKind::Cube) && core.is_bound(dst.address, line) && core.is_bound(src.address, line);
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

void load_transposed(const Operand& dst, const Operand& src, const AscendC::LoadData2dTransposeParams& params,
                     Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, src, line) || !core.fits("addrMode", params.addrMode, 0, line)) return;
  const bool steps = params.repeatTimes > 1;
  core.issue(
      isa::LoadTransposed{dst.address, src.address, params.startIndex, params.repeatTimes, steps ? params.srcStride : 1,
                          steps ? params.dstGap : 0, bits_of(src.type) == 16 ? 0 : params.dstFracGap, src.type},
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
  op.stride_height = window.strideH;
  op.stride_width = window.strideW;
  op.dilation_height = window.dilationFilterH;
  op.dilation_width = window.dilationFilterW;
  op.padding = map.padding;
  op.transpose = window.enTranspose;
  op.type = src.type;
  op.padding_bits = core.cube.load_padding_bits;
  core.issue(op, line);
}

void set_load_padding(uint32_t bits, Line line) {
  state().cube.load_padding_bits = bits;
  state().issue(isa::SetRegisters{}, line);
}

void fill_local(const Operand& dst, uint32_t repeats, uint32_t units, uint32_t gap, uint64_t bits, Line line) {
  CoreState& core = state();
  if (!can_load(core, dst, dst, line)) return;
  bits = repeated_bits(bits, bits_of(dst.type));
  core.issue(isa::FillLocal{dst.address, repeats, units, repeats > 1 ? gap : 0, static_cast<uint32_t>(bits)}, line);
}

void mmad(const Operand& sums, const Operand& a, const Operand& b, const Operand* bias,
          const AscendC::MmadParams& params, Line line) {
  const Operand c = in_l0c(sums);
  CoreState& core = state();
  if (core.skips(CoreKind::Cube) || !core.lies_in(c, Space::L0c, "result of Mmad", line) ||
      !core.lies_in(a, Space::L0a, "left matrix", line) || !core.lies_in(b, Space::L0b, "right matrix", line) ||
      (bias != nullptr && !core.lies_in(*bias, Space::Bt, "bias", line))) {
    return;
  }
  if (a.type != b.type || c.type != (is_floating(a.type) ? DType::Fp32 : DType::Int32)) {
    return core.report(FaultKind::Range, line, "Mmad: Atlas A2 cannot multiply {} by {} into {}", name_of(a.type),
                       name_of(b.type), name_of(c.type));
  }
  isa::MmadStart start = isa::MmadStart::Accumulate;
  if (params.cmatrixInitVal && !params.isBias) {
    start = isa::MmadStart::Zero;
  } else if (bias != nullptr || params.cmatrixSource) {
    start = isa::MmadStart::Bias;
  }
  core.issue(isa::Mmad{c.address.offset, a.address.offset, b.address.offset, bias != nullptr ? bias->address.offset : 0,
                       params.m, params.n, params.k, a.type, start, static_cast<isa::UnitFlag>(params.unitFlag),
                       params.kDirectionAlign, core.cube.hf32},
             line);
}

void fixpipe(const Operand& dst, const Operand& sums, const Operand* scales, const AscendC::FixpipeParamsV220& params,
             bool row_major, Line line) {
  const Operand src = in_l0c(sums);
  CoreState& core = state();
  if (!can_load(core, dst, src, line) || !core.lies_in(src, Space::L0c, "source of Fixpipe", line) ||
      !converts(core, params.quantPre, src.type, dst.type, line)) {
    return;
  }
  const isa::FixpipeScale scaling = conversions[params.quantPre].scaling;
  const bool is_per_channel = scaling == isa::FixpipeScale::PerChannel;
  if (is_per_channel && scales != nullptr) {
    if (!core.lies_in(*scales, Space::L1, "table of scales", line)) return;
    const auto blocks = static_cast<uint32_t>(ceil_div(bytes_of(DType::Uint64, params.nSize), block_bytes));
    core.cube.scales_offset = 0;
    barrier(Pipe::Fixpipe, line);
    core.issue(isa::BlockCopy{.dst = {.space = Space::Fb}, .src = scales->address, .burst_blocks = blocks}, line);
    barrier(Pipe::Fixpipe, line);
  }
  core.issue(isa::Fixpipe{.dst = dst.address,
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
                          .channel_split = params.isChannelSplit,
                          .atomic = dst.address.space == Space::Gm ? core.atomic : isa::Atomic{}},
             line);
}

void copy_from_l0c(const Operand& dst, const Operand& src, const AscendC::DataCopyCO12DstParams& params, Line line) {
  const CubeRegisters& registers = state().cube;
  if (!state().fits("reluPre", params.reluPre, 1, line)) return;
  fixpipe(dst, src, nullptr,
          {params.nSize, params.mSize, params.srcStride, params.dstStride, params.reluPre != 0, params.quantPre,
           registers.scale, registers.nd_matrices, registers.nd_src_pitch, registers.nd_dst_pitch, params.unitFlag,
           params.channelSplit},
          params.nz2ndEn, line);
}

void refuse_on_cube(const char* message, Line line) {
  if (state().skips(CoreKind::Cube)) return;
  state().abort(FaultKind::Range, line, "{}", message);
}

void set_fixpipe_scales(const Operand& scales, Line line) {
  CoreState& core = state();
  if (core.lies_in(scales, Space::Fb, "table of scales", line)) core.cube.scales_offset = scales.address.offset;
  core.issue(isa::SetRegisters{}, line);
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

void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride, npusim::SourceLine line) {
  npusim::api::CubeRegisters& registers = write_register(line);
  registers.nd_matrices = ndNum;
  registers.nd_src_pitch = srcNdStride;
  registers.nd_dst_pitch = dstNdStride;
}

void SetFixpipePreQuantFlag(uint64_t scale, npusim::SourceLine line) { write_register(line).scale = scale; }

}  // namespace AscendC
