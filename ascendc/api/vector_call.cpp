#include "ascendc/api/vector_call.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/saturation.h"
#include "sim/isa/vector_lanes.h"

namespace npusim::api {
namespace {

// Leaves the mask register as the call does, and gives the instruction its lanes.
bool choose_lanes(CoreState& core, const Lanes& lanes, isa::VectorOp& op, Line line) {
  const Mask& mask = lanes.mask;
  if (lanes.kind == Lanes::Kind::Count) {
    op.mask = isa::VectorMask::counter(mask.low);
    core.mask = {};
    return core.fits("the count", static_cast<int64_t>(mask.low), INT32_MAX, line);
  }
  op.sets_mask = lanes.kind == Lanes::Kind::Masked;
  if (op.sets_mask && mask.words != nullptr) {
    core.mask.low = mask.words[0];
    // Kernels pass a single word for types with at most 64 lanes.
    core.mask.high = isa::lanes_per_repeat(op) > 64 ? mask.words[1] : 0;
  } else if (op.sets_mask && core.mask.is_counter) {
    core.mask = isa::VectorMask::counter(mask.low);
  } else if (op.sets_mask) {
    // A mask beyond the lanes of a repeat takes them all.
    if (!core.fits("the mask", static_cast<int64_t>(mask.low), INT32_MAX, line)) return false;
    core.mask = isa::VectorMask::leading(mask.low);
  }
  op.mask = core.mask;
  return true;
}

bool strides_fit(CoreState& core, const Strides& strides, Line line) {
  return core.fits("a block stride", std::max({strides.dst.block, strides.src0.block, strides.src1.block}),
                   strides.widest_block, line) &&
         core.fits("a repeat stride", std::max({strides.dst.repeat, strides.src0.repeat, strides.src1.repeat}),
                   strides.widest_repeat, line);
}

// An instruction's repeat of single bytes is half of a call's.
bool halve_repeats(CoreState& core, Strides& strides, Line line) {
  for (Stride* stride : {&strides.dst, &strides.src0, &strides.src1}) {
    if (stride->repeat != stride->block * blocks_per_repeat) {
      core.report(FaultKind::Range, line, "npusim takes 8-bit types only where each repeat follows on from the last");
      return false;
    }
    stride->repeat /= 2;
  }
  return true;
}

isa::VectorOperand placed(const Operand& operand, Stride stride) {
  return {static_cast<uint32_t>(operand.address.offset), stride.block, stride.repeat};
}

}  // namespace

void vector(const VectorCall& call, const Lanes& lanes, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector)) return;
  const auto in_ub = [&](const Operand& operand) {
    return core.lies_in(operand, Space::Ub, "operand of a vector call", line);
  };
  if (!in_ub(call.dst) || !in_ub(call.src0) || !in_ub(call.src1) || !in_ub(call.bits)) return;
  const bool dequantises =
      call.code == isa::VectorCode::Cast && call.src0.type == DType::Int32 && call.dst.type == DType::Fp16;
  // Filled in place: copying what was just written field by field stalls the host.
  isa::Instruction instruction{isa::Operation(std::in_place_type<isa::VectorOp>), line};
  auto& op = std::get<isa::VectorOp>(instruction.operation);
  op.code = call.code;
  op.dst_type = call.dst.type;
  op.src_type = call.src0.type;
  op.in_registers = core.core.architecture->has_vector_functions;
  // By count, Atlas A2's And and Or take 32-bit integers too, but still count lanes of 16 bits.
  const bool is_bitwise = !op.in_registers && (call.code == isa::VectorCode::And || call.code == isa::VectorCode::Or);
  if (is_bitwise && lanes.kind == Lanes::Kind::Count && (op.src_type == DType::Int32 || op.src_type == DType::Uint32)) {
    op.dst_type = op.src_type = DType::Uint16;
  }
  op.mode = call.mode;
  op.saturation = op.in_registers && op.code == isa::VectorCode::Cast ? saturation_of_casts() : core.modes.saturation;
  op.repeats = Field(lanes.repeats);
  op.bits = static_cast<uint32_t>(call.bits.address.offset);
  op.scalar = dequantises ? dequant_scale(line) : call.scalar;
  if (!choose_lanes(core, lanes, op, line)) return;
  Strides strides = call.strides;
  const bool has_short_repeats =
      op.in_registers &&
      isa::lanes_per_repeat(op) * std::max(bits_of(op.dst_type), bits_of(op.src_type)) < repeat_bytes * 8;
  if (has_short_repeats && op.mask.is_counter && !halve_repeats(core, strides, line)) return;
  // A single repeat never steps, so kernels leave anything in these.
  if (op.repeats <= 1 && !op.mask.is_counter) {
    for (Stride* stride : {&strides.dst, &strides.src0, &strides.src1}) {
      if (stride->repeat > strides.widest_repeat) stride->repeat = 0;
    }
  }
  if (!strides_fit(core, strides, line)) return;
  op.dst = placed(call.dst, strides.dst);
  op.src0 = placed(call.src0, strides.src0);
  op.src1 = placed(call.src1, strides.src1);
  core.issue(instruction);
}

std::optional<isa::VectorMask> take_mask(const char* call, const Lanes& lanes, DType type, Line line) {
  CoreState& core = state();
  if (bits_of(type) != 16 && bits_of(type) != 32) {
    core.report(FaultKind::Range, line, "{} takes {} only in the form with a count", call, name_of(type));
    return std::nullopt;
  }
  isa::VectorOp op{.dst_type = type, .src_type = type};
  if (!choose_lanes(core, lanes, op, line)) return std::nullopt;
  const bool fits = op.mask.is_counter
                        ? core.fits("the count", static_cast<int64_t>(op.mask.low), core.core.capacity(Space::Ub), line)
                        : core.fits("repeatTimes", lanes.repeats, UINT16_MAX, line);
  return fits ? std::optional(op.mask) : std::nullopt;
}

bool has_vector_functions() { return state().core.architecture->has_vector_functions; }

Operand reserved_ub(const char* call, DType type, Bytes bytes, Line line) {
  CoreState& core = state();
  const Bytes start = std::max<Bytes>(core.core.capacity(Space::Ub) - reserved_ub_bytes, 0);
  const Bytes used = spare_ub().address.offset;
  if (used > start) {
    core.warn(FaultKind::Overlap, line,
              "{} overwrites bytes {} to {} of UB, but the kernel's buffers reach byte {}; leave the last 8 KiB free",
              call, start, start + bytes - 1, used - 1);
  }
  return {{.offset = start, .space = Space::Ub}, type};
}

uint64_t dequant_scale(Line line) {
  CoreState& core = state();
  if (!core.modes.dequant_scale && !has_vector_functions()) {
    core.report(FaultKind::Uninitialized, line,
                "this conversion multiplies by the scale of SetDeqScale, which was not called");
  }
  return core.modes.dequant_scale.value_or(to_bits(half{1}));
}

void set_mask_mode(bool is_counter, Line line) {
  state().mask.is_counter = is_counter;
  state().issue(isa::SetRegisters{}, line);
}

void set_mask_words(uint64_t high, uint64_t low, Line line) {
  CoreState& core = state();
  core.mask.low = low;
  core.mask.high = high;
  core.issue(isa::SetRegisters{}, line);
}

void set_mask_lanes(int64_t lanes, bool is_counter, Line line) {
  if (!state().fits("the mask", lanes, INT32_MAX, line)) return;
  const isa::VectorMask mask = is_counter ? isa::VectorMask::counter(lanes) : isa::VectorMask::leading(lanes);
  set_mask_words(mask.high, mask.low, line);
}

}  // namespace npusim::api
