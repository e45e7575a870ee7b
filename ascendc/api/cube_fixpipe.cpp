// The calls that move results out of L0C.

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/cube.h"
#include "sim/isa/footprint.h"

namespace npusim::api {
namespace {

struct Conversion {
  const char* name;
  DType from;
  DType to;  // Int8 stands for either 8-bit type
  isa::FixpipeScale scaling;
};

// In the order of QuantMode_t.
constexpr std::array<Conversion, 23> conversions = {{
    {"NoQuant", DType::Fp32, DType::Fp32, isa::FixpipeScale::None},
    {"F322F16", DType::Fp32, DType::Fp16, isa::FixpipeScale::None},
    {"F322BF16", DType::Fp32, DType::Bf16, isa::FixpipeScale::None},
    {"DEQF16", DType::Int32, DType::Fp16, isa::FixpipeScale::Scalar},
    {"VDEQF16", DType::Int32, DType::Fp16, isa::FixpipeScale::PerChannel},
    {"QF322B8_PRE", DType::Fp32, DType::Int8, isa::FixpipeScale::Scalar},
    {"VQF322B8_PRE", DType::Fp32, DType::Int8, isa::FixpipeScale::PerChannel},
    {"REQ8", DType::Int32, DType::Int8, isa::FixpipeScale::Scalar},
    {"VREQ8", DType::Int32, DType::Int8, isa::FixpipeScale::PerChannel},
    {"QF322FP8_PRE", DType::Fp32, DType::Fp8E4m3, isa::FixpipeScale::Scalar},
    {"VQF322FP8_PRE", DType::Fp32, DType::Fp8E4m3, isa::FixpipeScale::PerChannel},
    {"QF322HIF8_PRE", DType::Fp32, DType::HiFloat8, isa::FixpipeScale::Scalar},
    {"VQF322HIF8_PRE", DType::Fp32, DType::HiFloat8, isa::FixpipeScale::PerChannel},
    {"QF322HIF8_PRE_HYBRID", DType::Fp32, DType::HiFloat8, isa::FixpipeScale::Scalar},
    {"VQF322HIF8_PRE_HYBRID", DType::Fp32, DType::HiFloat8, isa::FixpipeScale::PerChannel},
    {"QS322BF16_PRE", DType::Int32, DType::Bf16, isa::FixpipeScale::Scalar},
    {"VQS322BF16_PRE", DType::Int32, DType::Bf16, isa::FixpipeScale::PerChannel},
    {"QF322F16_PRE", DType::Fp32, DType::Fp16, isa::FixpipeScale::Scalar},
    {"VQF322F16_PRE", DType::Fp32, DType::Fp16, isa::FixpipeScale::PerChannel},
    {"QF322BF16_PRE", DType::Fp32, DType::Bf16, isa::FixpipeScale::Scalar},
    {"VQF322BF16_PRE", DType::Fp32, DType::Bf16, isa::FixpipeScale::PerChannel},
    {"QF322F32_PRE", DType::Fp32, DType::Fp32, isa::FixpipeScale::Scalar},
    {"VQF322F32_PRE", DType::Fp32, DType::Fp32, isa::FixpipeScale::PerChannel},
}};

// The device never infers the conversion from the tensors' types.
bool converts(CoreState& core, QuantMode_t mode, DType from, DType to, Line line) {
  const auto matches = [&](const Conversion& known) {
    if (&known == conversions.data()) return from == to;
    return known.from == from && known.to == (to == DType::Uint8 ? DType::Int8 : to);
  };
  if (!core.fits("quantPre", mode, conversions.size() - 1, line)) return false;
  if (matches(conversions[mode])) return true;
  const auto* last = core.core.architecture->generation == Generation::A2 ? &conversions[VREQ8] + 1 : conversions.end();
  const auto* right = std::find_if(conversions.begin(), last, matches);
  core.report(FaultKind::Range, line, "Fixpipe: quantPre {} does not turn {} into {}; {} does", conversions[mode].name,
              name_of(from), name_of(to), right != last ? right->name : "no mode");
  return false;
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
    piece.dst.offset += whole.row_major ? bytes_of(whole.dst_type, done * (whole.transposes ? whole.dst_pitch : 1))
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

}  // namespace

void fixpipe(const Operand& dst, const Operand& sums, const Operand* scales, const AscendC::FixpipeParamsV220& params,
             AscendC::FixpipeConfig config, Line line, const FixpipeExtras& extras) {
  const Operand src = in_l0c(sums);
  CoreState& core = state();
  if (core.skips(CoreKind::Cube) || !core.is_bound(dst, line) ||
      !core.lies_in(src, Space::L0c, "source of Fixpipe", line) ||
      !converts(core, params.quantPre, src.type, dst.type, line)) {
    return;
  }
  const isa::FixpipeScale scaling = conversions[params.quantPre].scaling;
  const bool is_per_channel = scaling == isa::FixpipeScale::PerChannel;
  if (config.isToUB && dst.address.space != Space::Ub) {
    return core.report(FaultKind::Range, line, "Fixpipe: isToUB is set, but the destination lies in {}",
                       name_of(dst.address.space));
  }
  // Whichever struct they come in, Ascend 950 counts NZ's dstStride in elements, and srcNdStride in rows.
  const bool is_a2 = core.core.architecture->generation == Generation::A2;
  bool row_major = config.format != AscendC::CO2Layout::NZ;
  if (dst.address.space == Space::L1 && is_a2 && std::exchange(row_major, false)) {
    core.warn(FaultKind::Range, line,
              "Fixpipe: towards L1 the result is NZ, and dstStride counts blocks, although row-major is asked for; "
              "pass CFG_NZ");
  }
  isa::Fixpipe op{.dst = dst.address,
                  .src = src.address.offset,
                  .scale = is_per_channel ? core.cube.scales_offset : params.deqScalar,
                  .m = params.mSize,
                  .n = params.nSize,
                  .src_strip_pitch = params.srcStride,
                  .dst_pitch = params.dstStride,
                  .matrices = row_major ? params.ndNum : 1,
                  .src_matrix_pitch = Field(params.srcNdStride * (is_a2 ? fractal_rows : 1)),
                  .dst_matrix_pitch = params.dstNdStride,
                  .src_type = src.type,
                  .dst_type = dst.type,
                  .scaling = scaling,
                  .unit_flag = static_cast<isa::UnitFlag>(params.unitFlag),
                  .row_major = row_major,
                  .relu = params.reluEn,
                  .channel_split = params.isChannelSplit && !row_major && dst.type == DType::Fp32,
                  .atomic = atomic_for(dst),
                  .saturates = core.modes.saturation.floats,
                  .transposes = config.format == AscendC::CO2Layout::COLUMN_MAJOR,
                  .rounds_hybrid = params.quantPre == QF322HIF8_PRE_HYBRID || params.quantPre == VQF322HIF8_PRE_HYBRID,
                  .split = static_cast<isa::FixpipeSplit>(extras.split),
                  .src_row_pitch = extras.src_row_pitch};
  if (dst.address.space == Space::Ub && extras.split == 0 && extras.is_for_second_ub) op.dst.sub_block = 1;
  if (!row_major && !is_a2) {
    const Bytes pitch = bytes_of(dst.type, params.dstStride);
    if (pitch % block_bytes != 0) {
      return core.report(FaultKind::Alignment, line,
                         "Fixpipe: dstStride counts elements, and {} of them make no whole number of blocks",
                         params.dstStride);
    }
    op.dst_pitch = pitch / block_bytes;
  }
  if (is_per_channel && scales != nullptr) return fixpipe_with_table(core, op, *scales, line);
  core.issue(op, line);
}

void copy_from_l0c(const Operand& dst, const Operand& src, const AscendC::DataCopyCO12DstParams& params, Line line) {
  const CubeRegisters& registers = state().cube;
  if (!state().fits("reluPre", params.reluPre, 1, line)) return;
  // This form counts NZ's dstStride in blocks on both chips.
  const bool needs_elements = !params.nz2ndEn && state().core.architecture->generation != Generation::A2;
  const int64_t dst_pitch = params.dstStride * (needs_elements ? isa::block_elements(dst.type) : 1);
  fixpipe(
      dst, src, nullptr,
      {params.nSize, params.mSize, params.srcStride, dst_pitch, params.reluPre != 0, params.quantPre, registers.scale,
       registers.nd_matrices, registers.nd_src_pitch, registers.nd_dst_pitch, params.unitFlag, params.channelSplit},
      params.nz2ndEn ? AscendC::CFG_ROW_MAJOR : AscendC::CFG_NZ, line);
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
