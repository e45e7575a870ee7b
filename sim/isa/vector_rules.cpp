#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/rules.h"
#include "sim/isa/vector_lanes.h"
#include "sim/isa/vector_table.h"

namespace npusim::isa {
namespace {

using enum DType;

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
    fail_chip(
        fmt::format("cannot convert {} to {}; go through fp32 or fp16", name_of(op.src_type), name_of(op.dst_type)));
  }
  if (op.mode < index_of(rule->first) || op.mode > index_of(rule->last)) {
    fail_chip(fmt::format("cannot convert {} to {} with {}; use {}", name_of(op.src_type), name_of(op.dst_type),
                          rounding_names[op.mode], rounding_names[index_of(rule->first)]));
  }
}

// The instructions besides Cast whose result may have another type than their sources.
struct MixedTypes {
  VectorCode code;
  DType from;
  TypeSet to;
};

constexpr std::array<MixedTypes, 10> mixed_types = {{
    {VectorCode::Axpy, Fp16, {Fp16, Fp32}},
    {VectorCode::MulAddDst, Fp16, {Fp16, Fp32}},
    {VectorCode::MulCast, Fp16, {Int8, Uint8}},
    {VectorCode::AddReluCast, Fp16, {Int8}},
    {VectorCode::AddReluCast, Int16, {Int8}},
    {VectorCode::AddReluCast, Fp32, {Fp16}},
    {VectorCode::SubReluCast, Fp16, {Int8}},
    {VectorCode::SubReluCast, Int16, {Int8}},
    {VectorCode::SubReluCast, Fp32, {Fp16}},
    {VectorCode::CastDequant, Int16, {Int8, Uint8}},
}};

void check_types(const VectorOp& op) {
  if (op.code == VectorCode::Cast) return check_cast(op);
  const VectorRow& row = row_of(op.code);
  if (!row.unlisted.contains(op.src_type)) require_type(op.src_type, row.types);
  const auto* mixed = std::ranges::find_if(
      mixed_types, [&](const MixedTypes& known) { return known.code == op.code && known.from == op.src_type; });
  const TypeSet results = mixed != mixed_types.end() ? mixed->to : TypeSet{op.src_type};
  if (!results.contains(op.dst_type)) {
    fail(FaultKind::Range,
         fmt::format("from {} its result is {}, not {}", name_of(op.src_type), results.text(), name_of(op.dst_type)));
  }
  if (is_comparison(op.code) && op.src_type == Int32 && static_cast<Comparison>(op.mode) != Comparison::Equal) {
    fail_chip("compares int32 only with CMPMODE::EQ; cast to fp32 first");
  }
}

void check_int4_lanes(const VectorOp& op) {
  constexpr std::uint64_t even = 0x5555555555555555;
  const auto is_paired = [](std::uint64_t word) { return (word & even) == (word >> 1 & even); };
  if (op.mask.is_counter ? op.mask.low % 2 != 0 : !is_paired(op.mask.low) || !is_paired(op.mask.high)) {
    fail(FaultKind::Alignment, "two int4 elements share a byte, so the count or mask must take both or neither");
  }
}

Bytes destination_alignment(const VectorOp& op) {
  if (op.code >= VectorCode::WholeSum && op.code <= VectorCode::WholeMin) return whole_result_bytes(op);
  if (op.code >= VectorCode::BlockSum && op.code <= VectorCode::BlockMin)
    return bytes_of(op.dst_type, blocks_per_repeat);
  return op.code == VectorCode::GetCmpMask ? comparison_mask_bytes : block_bytes;
}

Bytes source_alignment(const VectorOp& op) {
  if (op.code == VectorCode::Gather) return bytes_of(op.src_type);
  return op.code == VectorCode::SetCmpMask ? comparison_mask_bytes : block_bytes;
}

void check_operand(const char* name, const VectorOperand& operand, Bytes alignment) {
  require_aligned(name, Space::Ub, operand.offset, alignment);
  require_range("a block stride", operand.block_stride, 0, max_u16);
  require_range("a repeat stride", operand.repeat_stride, 0, max_u16);
}

}  // namespace

void check_rules(const VectorOp& op, const Architecture& /*architecture*/) {
  constexpr std::uint64_t max_counter = 0xFFFFFFFF;
  check_types(op);
  if (op.code == VectorCode::GatherMask) {
    require_range("the pattern", op.mode, 0, 7);
    require_range("repeatTimes", op.repeats, 0, max_u16);
  } else if (!op.mask.is_counter || takes_no_mask(op.code)) {
    require_range("repeatTimes", op.repeats, 0, max_u8);
  }
  if (op.mask.is_counter) require_range("the count", static_cast<std::int64_t>(op.mask.low), 0, max_counter);
  check_operand("destination", op.dst, destination_alignment(op));
  if (reads_src0(op.code)) check_operand("source", op.src0, source_alignment(op));
  const bool reads_words = op.code == VectorCode::Gather || op.code == VectorCode::Gatherb ||
                           op.code == VectorCode::Sort32 || (op.code == VectorCode::GatherMask && op.mode == 0);
  if (reads_src1(op.code) || reads_words) check_operand("second source", op.src1, block_bytes);
  if (selects_from_ub(op)) require_aligned("selection mask", Space::Ub, op.bits, block_bytes);
  if (op.code == VectorCode::CastDequant) require_aligned("table of scales", Space::Ub, op.bits, block_bytes);
  if (op.code == VectorCode::ShiftLeft || op.code == VectorCode::ShiftRight) {
    const bool is_short = op.src_type == Int16;
    require_range("the shift", is_short ? static_cast<std::int16_t>(op.scalar) : static_cast<std::int32_t>(op.scalar),
                  0, bits_of(op.src_type));
  }
  if (op.src_type == Int4 || op.dst_type == Int4) check_int4_lanes(op);
}

void check_rules(const MergeSort& op, const Architecture& /*architecture*/) {
  require_type(op.type, {Fp16, Fp32});
  require_range("repeatTimes", op.repeats, 0, max_u8);
  require_aligned("destination", Space::Ub, op.dst, block_bytes);
  for (std::size_t i = 0; i < op.lists.size(); ++i) {
    require_range("a list's length", op.lengths[i], 0, max_u12);
    if (op.lengths[i] != 0) require_aligned("list", Space::Ub, op.lists[i], sorted_pair_bytes);
  }
}

void check_rules(const TransposeBlocks& op, const Architecture& /*architecture*/) {
  require_type(op.type, {Int8, Uint8, Bool, Fp16, Bf16, Int16, Uint16, Fp32, Int32, Uint32});
  require_range("repeatTimes", op.repeats, 0, max_u8);
  require_range("dstRepStride", op.dst_repeat_stride, 0, max_u16);
  require_range("srcRepStride", op.src_repeat_stride, 0, max_u16);
}

}  // namespace npusim::isa
