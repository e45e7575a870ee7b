#include "ascendc/api/vector_dequant.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_lanewise.h"

namespace npusim::api {
namespace {

uint64_t quantization_word(float scale, int16_t offset, bool is_signed) {
  return to_bits(scale) | (static_cast<uint64_t>(offset) & 0x1FF) << 37 | uint64_t{is_signed} << 46;
}

void set_dequant_scale(uint64_t bits, Line line) {
  state().modes.dequant_scale = bits;
  state().issue(isa::SetRegisters{}, line);
}

}  // namespace

void set_dequant_table(const Operand& table, const AscendC::VdeqInfo& info, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.lies_in(table, Space::Ub, "table of SetDeqScale", line)) return;
  for (int32_t i = 0; i < AscendC::VDEQ_TENSOR_SIZE; ++i) {
    write_scalar(table.address + bytes_of(DType::Uint64, i), sizeof(uint64_t),
                 quantization_word(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]), line);
  }
  set_dequant_scale(table.address.offset, line);
}

void dequantize(const Operand& dst, const Operand& src, const Lanes& lanes, const Strides& strides, bool has_table,
                bool upper_half, Line line) {
  if (state().skips(CoreKind::Vector)) return;
  if (src.type == DType::Int32 && dst.type == DType::Fp16) {
    return vector({.code = isa::VectorCode::Cast, .dst = dst, .src0 = src, .strides = strides}, lanes, line);
  }
  const uint64_t held = dequant_scale(line);
  vector({.code = isa::VectorCode::CastDequant,
          .dst = dst,
          .src0 = src,
          .bits = {{.offset = has_table ? static_cast<uint32_t>(held) : 0, .space = Space::Ub}},
          .scalar = isa::packed_quantization(held),
          .mode = static_cast<uint8_t>((upper_half ? 1 : 0) | (has_table ? 2 : 0)),
          .strides = strides},
         lanes, line);
}

// On Atlas A2 the sums pass through the reserved UB, as many repeats at a time as it holds.
void add_and_dequantize(const Operand& dst, const Operand& src0, const Operand& src1, const Lanes& lanes,
                        const Strides& strides, Line line) {
  using enum isa::VectorCode;
  constexpr int64_t per_repeat = repeat_bytes / sizeof(int32_t);
  constexpr int64_t most = reserved_ub_bytes / repeat_bytes;
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  if (dst.type != DType::Fp16 || src0.type != DType::Int32) {
    return core.report(FaultKind::Range, line, "AddDeqRelu turns int32 into fp16, not {} into {}", name_of(src0.type),
                       name_of(dst.type));
  }
  if (has_vector_functions()) {
    const LaneSource scale = lane_source<float>(from_bits<half>(dequant_scale(line)));
    return lanewise({"AddDeqRelu",
                     Lanewise::AddDeqRelu,
                     library::Tensor(dst),
                     src0.type,
                     {library::Tensor(src0)},
                     {library::Tensor(src1)},
                     scale},
                    lanes, strides, line);
  }
  const isa::VectorMask before = core.mask;
  const bool counts = lanes.kind == Lanes::Kind::Count || core.mask.is_counter;
  const uint64_t given = lanes.mask.words != nullptr ? lanes.mask.words[0] : lanes.mask.low;
  const auto count = static_cast<int64_t>(lanes.kind == Lanes::Kind::Register ? core.mask.low : given);
  if (!(counts ? core.fits("the count", count, core.core.capacity(Space::Ub), line)
               : core.fits("repeatTimes", lanes.repeats, UINT8_MAX, line)))
    return;
  const int64_t repeats = counts ? ceil_div(count, per_repeat) : lanes.repeats;
  for (int64_t done = 0; done < repeats; done += most) {
    const int64_t some = std::min(most, repeats - done);
    const Lanes piece = counts ? Lanes::first(std::min(count - done * per_repeat, some * per_repeat))
                               : Lanes{lanes.kind, lanes.mask, some};
    const auto from_here = [&](const Operand& operand, Stride stride) {
      return Operand{operand.address + done * stride.repeat * block_bytes, operand.type};
    };
    const Operand sums = reserved_ub("AddDeqRelu", DType::Int32, some * repeat_bytes, line);
    vector({.code = Add,
            .dst = sums,
            .src0 = from_here(src0, strides.src0),
            .src1 = from_here(src1, strides.src1),
            .strides = {{}, strides.src0, strides.src1}},
           piece, line);
    barrier(Pipe::Vector, line);
    vector({.code = Cast, .dst = from_here(dst, strides.dst), .src0 = sums, .strides = {strides.dst, {}}}, piece, line);
    barrier(Pipe::Vector, line);
    // fp16 has twice the lanes, so a count must go repeat by repeat unless the destination is dense.
    const Operand halves = from_here(dst, strides.dst);
    if (counts && strides.dst.block == 1 && strides.dst.repeat == blocks_per_repeat / 2) {
      vector({Relu, halves, halves}, piece, line);
      continue;
    }
    const isa::VectorMask kept = core.mask;
    const auto rectify = [&](uint64_t lane_bits, int64_t first, int64_t rows) {
      const uint64_t words[2] = {lane_bits, 0};
      const Operand part{halves.address + first * strides.dst.repeat * block_bytes, halves.type};
      vector({.code = Relu, .dst = part, .src0 = part, .strides = {strides.dst, strides.dst}},
             Lanes::repeated(words, rows), line);
    };
    const auto length = static_cast<int64_t>(piece.mask.low);
    rectify(counts ? AscendC::FULL_MASK : kept.low, 0, counts ? length / per_repeat : some);
    if (counts) rectify(isa::VectorMask::leading(length % per_repeat).low, length / per_repeat, 1);
    core.mask = kept;
  }
  if (before.is_counter && lanes.kind != Lanes::Kind::Count) core.mask = isa::VectorMask::counter(count);
}

}  // namespace npusim::api

void AscendC::SetDeqScale(half scale, npusim::SourceLine line) {
  npusim::api::set_dequant_scale(npusim::api::to_bits(scale), line);
}

void AscendC::SetDeqScale(float scale, int16_t offset, bool signMode, npusim::SourceLine line) {
  npusim::api::set_dequant_scale(npusim::api::quantization_word(scale, offset, signMode), line);
}
