#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/rules.h"
#include "sim/isa/vector_lanes.h"

namespace npusim::isa {
namespace {

using enum DType;

constexpr TypeSet floats = {Fp16, Fp32};
constexpr TypeSet arithmetic = {Fp16, Fp32, Int16, Int32};
constexpr TypeSet movable = {Fp16, Bf16, Fp32, Int16, Uint16, Int32, Uint32};

constexpr TypeSet types_of(VectorCode code) {
  using enum VectorCode;
  switch (code) {
    case Add:
    case Sub:
    case Mul:
    case Max:
    case Min:
    case Adds:
    case Muls:
    case Maxs:
    case Mins:
      return arithmetic;
    case And:
    case Or:
    case Not:
      return {Int16, Uint16};
    case ShiftLeft:
    case ShiftRight:
      return {Int16, Uint16, Int32, Uint32};
    case Relu:
    case Compare:
    case CompareScalar:
      return {Fp16, Fp32, Int32};
    case Copy:
    case Duplicate:
    case Brcb:
    case Gather:
    case GatherMask:
      return movable;
    case Transpose:
      return {Fp16, Bf16, Int16, Uint16};
    default:
      return floats;
  }
}

struct CastRule {
  DType from;
  TypeSet to;
  Rounding first;
  Rounding last;
};

constexpr std::array<CastRule, 16> cast_rules = {{
    {Int4, {Fp16}, Rounding::None, Rounding::None},
    {Int8, {Fp16}, Rounding::None, Rounding::None},
    {Uint8, {Fp16}, Rounding::None, Rounding::None},
    {Fp16, {Fp32}, Rounding::None, Rounding::None},
    {Bf16, {Fp32}, Rounding::None, Rounding::None},
    {Int16, {Fp32}, Rounding::None, Rounding::None},
    {Int32, {Int16, Int64}, Rounding::None, Rounding::None},
    {Int64, {Int32}, Rounding::None, Rounding::None},
    {Fp32, {Bf16, Fp32, Int16, Int32, Int64}, Rounding::NearestEven, Rounding::Truncate},
    {Fp16, {Int16, Int32}, Rounding::NearestEven, Rounding::Truncate},
    {Bf16, {Int32}, Rounding::NearestEven, Rounding::Truncate},
    {Int64, {Fp32}, Rounding::NearestEven, Rounding::Truncate},
    {Fp16, {Int4, Int8, Uint8}, Rounding::None, Rounding::Truncate},
    {Int16, {Fp16}, Rounding::None, Rounding::Truncate},
    {Int32, {Fp32}, Rounding::None, Rounding::Truncate},
    {Fp32, {Fp16}, Rounding::None, Rounding::Odd},
}};

constexpr std::array<std::string_view, 7> rounding_names = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                                            "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"};

void check_cast(const VectorOp& op) {
  require_range("the rounding mode", op.mode, 0, index_of(Rounding::Odd));
  if (op.src_type == Int32 && op.dst_type == Fp16) return;  // scaled, whatever the mode
  const auto* rule = std::ranges::find_if(
      cast_rules, [&](const CastRule& known) { return known.from == op.src_type && known.to.contains(op.dst_type); });
  if (rule == cast_rules.end()) {
    fail(FaultKind::Range, fmt::format("Atlas A2 cannot convert {} to {}; go through fp32 or fp16",
                                       name_of(op.src_type), name_of(op.dst_type)));
  }
  if (op.mode < index_of(rule->first) || op.mode > index_of(rule->last)) {
    fail(FaultKind::Range,
         fmt::format("Atlas A2 cannot convert {} to {} with {}; use {}", name_of(op.src_type), name_of(op.dst_type),
                     rounding_names[op.mode], rounding_names[index_of(rule->first)]));
  }
}

void check_types(const VectorOp& op) {
  if (op.code == VectorCode::Cast) return check_cast(op);
  require_type(op.src_type, types_of(op.code));
  const bool widens = reads_dst(op.code) && op.src_type == Fp16 && op.dst_type == Fp32;
  if (bits_of(op.dst_type) != bits_of(op.src_type) && !widens) fail_type(op.dst_type, {op.src_type});
  const bool compares = op.code == VectorCode::Compare || op.code == VectorCode::CompareScalar;
  if (compares && op.src_type == Int32 && static_cast<Comparison>(op.mode) != Comparison::Equal) {
    fail(FaultKind::Range, "Atlas A2 compares int32 only with CMPMODE::EQ; cast to fp32 first");
  }
}

Bytes destination_alignment(const VectorOp& op) {
  if (op.code >= VectorCode::WholeSum && op.code <= VectorCode::WholeMin) return bytes_of(op.dst_type);
  if (op.code >= VectorCode::BlockSum && op.code <= VectorCode::BlockMin)
    return bytes_of(op.dst_type, blocks_per_repeat);
  return block_bytes;
}

void check_operand(const char* name, const VectorOperand& operand, Bytes alignment) {
  require_aligned(name, Space::Ub, operand.offset, alignment);
  require_range("a block stride", operand.block_stride, 0, max_u16);
  require_range("a repeat stride", operand.repeat_stride, 0, max_u16);
}

}  // namespace

void check_rules(const VectorOp& op) {
  constexpr std::uint64_t max_counter = 0xFFFFFFFF;
  check_types(op);
  if (op.code == VectorCode::GatherMask) {
    require_range("the pattern", op.mode, 0, 7);
    require_range("repeatTimes", op.repeats, 0, max_u16);
  } else if (!op.mask.is_counter || op.code == VectorCode::Brcb) {
    require_range("repeatTimes", op.repeats, 0, max_u8);
  }
  if (op.mask.is_counter) require_range("the count", static_cast<std::int64_t>(op.mask.low), 0, max_counter);
  check_operand("destination", op.dst, destination_alignment(op));
  if (reads_src0(op.code)) {
    check_operand("source", op.src0, op.code == VectorCode::Gather ? bytes_of(op.src_type) : block_bytes);
  }
  if (reads_src1(op.code) || op.code == VectorCode::Gather || (op.code == VectorCode::GatherMask && op.mode == 0)) {
    check_operand("second source", op.src1, block_bytes);
  }
  if (op.code == VectorCode::Select || op.code == VectorCode::SelectScalar) {
    require_aligned("selection mask", Space::Ub, op.bits, block_bytes);
  }
}

void check_rules(const TransposeBlocks& op) {
  require_type(op.type, {Int8, Uint8, Bool, Fp16, Bf16, Int16, Uint16, Fp32, Int32, Uint32});
  require_range("repeatTimes", op.repeats, 0, max_u8);
  require_range("dstRepStride", op.dst_repeat_stride, 0, max_u16);
  require_range("srcRepStride", op.src_repeat_stride, 0, max_u16);
}

}  // namespace npusim::isa
