#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/rules.h"
#include "sim/isa/vector_lanes.h"
#include "sim/isa/vector_table.h"

namespace npusim::isa {
namespace {

using enum DType;

using enum Generation;

struct CastRule {
  DType from;
  TypeSet to;
  Rounding first;
  Rounding last;
  Generation since = A2;
};

constexpr auto cast_rules = std::to_array<CastRule>({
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
    {Int4, {Int16, Bf16}, Rounding::None, Rounding::None, A950},
    {Int8, {Int16, Int32}, Rounding::None, Rounding::None, A950},
    {Uint8, {Uint16, Uint32}, Rounding::None, Rounding::None, A950},
    {Int16, {Int4, Uint8, Int32, Uint32}, Rounding::None, Rounding::None, A950},
    {Uint16, {Uint8, Uint32}, Rounding::None, Rounding::None, A950},
    {Int32, {Uint8, Uint16}, Rounding::None, Rounding::None, A950},
    {Uint32, {Uint8, Int16, Uint16}, Rounding::None, Rounding::None, A950},
    {Fp4E2m1, {Bf16}, Rounding::None, Rounding::None, A950},
    {Fp4E1m2, {Bf16}, Rounding::None, Rounding::None, A950},
    {Fp8E4m3, {Fp32}, Rounding::None, Rounding::None, A950},
    {Fp8E5m2, {Fp32}, Rounding::None, Rounding::None, A950},
    {HiFloat8, {Fp16, Fp32}, Rounding::None, Rounding::None, A950},
    {Fp16, {Bf16}, Rounding::NearestEven, Rounding::Truncate, A950},
    {Bf16, {Fp16, Fp4E2m1, Fp4E1m2}, Rounding::NearestEven, Rounding::Truncate, A950},
    {Fp32, {Fp8E4m3, Fp8E5m2}, Rounding::NearestEven, Rounding::NearestEven, A950},
    {Fp16, {HiFloat8}, Rounding::NearestAway, Rounding::NearestAway, A950},
    {Fp32, {HiFloat8}, Rounding::NearestAway, Rounding::NearestAway, A950},
});

constexpr std::array<std::string_view, 8> rounding_names = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                                            "CAST_ROUND", "CAST_TRUNC", "CAST_ODD",   "CAST_HYBRID"};

void check_cast(const VectorOp& op, Generation generation) {
  require_range("the rounding mode", op.mode, 0, index_of(Rounding::Hybrid));
  if (op.src_type == Int32 && op.dst_type == Fp16) return;  // scaled, whatever the mode
  const auto* rule = std::ranges::find_if(cast_rules, [&](const CastRule& known) {
    return known.from == op.src_type && known.to.contains(op.dst_type) && known.since <= generation;
  });
  if (rule == cast_rules.end()) {
    fail_chip(
        fmt::format("cannot convert {} to {}; go through fp32 or fp16", name_of(op.src_type), name_of(op.dst_type)));
  }
  if (op.dst_type == HiFloat8 && op.mode == index_of(Rounding::Hybrid)) return;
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

constexpr auto mixed_types = std::to_array<MixedTypes>({
    {VectorCode::Axpy, Fp16, {Fp16, Fp32}},
    {VectorCode::MulAddDst, Fp16, {Fp16, Fp32}},
    {VectorCode::MulCast, Fp16, {Int8, Uint8}},
    {VectorCode::MulCast, Int64, {Int32, Fp32}},
    {VectorCode::AddReluCast, Fp16, {Int8}},
    {VectorCode::AddReluCast, Int16, {Int8}},
    {VectorCode::AddReluCast, Fp32, {Fp16}},
    {VectorCode::AddReluCast, Int64, {Int32, Fp32}},
    {VectorCode::SubReluCast, Fp16, {Int8}},
    {VectorCode::SubReluCast, Int16, {Int8}},
    {VectorCode::SubReluCast, Fp32, {Fp16}},
    {VectorCode::SubReluCast, Int64, {Int32, Fp32}},
    {VectorCode::WholeSum, Int16, {Int32}},
    {VectorCode::WholeSum, Uint16, {Uint32}},
    {VectorCode::CastDequant, Int16, {Int8, Uint8}},
});

void check_types(const VectorOp& op, const Architecture& architecture) {
  if (op.code == VectorCode::Cast) return check_cast(op, architecture.generation);
  const VectorRow& row = row_of(op.code);
  if (!row.unlisted.contains(op.src_type)) require_type(op.src_type, row.types_on(architecture));
  const auto* mixed = std::ranges::find_if(
      mixed_types, [&](const MixedTypes& known) { return known.code == op.code && known.from == op.src_type; });
  const TypeSet results = mixed != mixed_types.end() ? mixed->to : TypeSet{op.src_type};
  if (!results.contains(op.dst_type)) {
    fail(FaultKind::Range,
         fmt::format("from {} its result is {}, not {}", name_of(op.src_type), results.text(), name_of(op.dst_type)));
  }
  const bool orders_integers =
      is_comparison(op.code) && op.src_type == Int32 && static_cast<Comparison>(op.mode) != Comparison::Equal;
  if (orders_integers && architecture.generation == A2)
    fail_chip("compares int32 only with CMPMODE::EQ; cast to fp32 first");
}

// The mask's bits fit the lanes of 16- and 32-bit types.
void check_form(const VectorOp& op) {
  const std::int64_t width = bits_of(op.src_type);
  if (width == 16 || width == 32 || op.code == VectorCode::Cast) return;
  const bool repeats_bits = is_selection(op.code) && static_cast<Selection>(op.mode) != Selection::Packed;
  if (repeats_bits && repeats_of(op) > 1)
    fail(FaultKind::Range, "npusim selects 8- and 64-bit types only with a bit for each element");
  if (op.mask.is_counter || takes_no_mask(op.code) || op.code == VectorCode::GatherMask) return;
  if (op.code != VectorCode::Copy && op.code != VectorCode::Duplicate && (op.code != VectorCode::Gather || width == 8))
    fail_chip(fmt::format("takes {} only in the form with a count", name_of(op.src_type)));
  if (width == 8) fail(FaultKind::Range, "npusim moves 8-bit types only in the form with a count");
}

void check_paired_lanes(const VectorOp& op) {
  constexpr std::uint64_t even = 0x5555555555555555;
  const auto is_paired = [](std::uint64_t word) { return (word & even) == (word >> 1 & even); };
  if (op.mask.is_counter ? op.mask.low % 2 != 0 : !is_paired(op.mask.low) || !is_paired(op.mask.high)) {
    fail(FaultKind::Alignment, "two 4-bit elements share a byte, so the count or mask must take both or neither");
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

void check_rules(const VectorOp& op, const Architecture& architecture) {
  constexpr std::uint64_t max_counter = 0xFFFFFFFF;
  check_types(op, architecture);
  check_form(op);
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
    const std::int64_t width = bits_of(op.src_type);
    const auto shift = static_cast<std::int64_t>(op.scalar << (64 - width)) >> (64 - width);
    require_range("the shift", shift, 0, architecture.generation == A2 ? width : INT64_MAX);
  }
  if (bits_of(op.src_type) == 4 || bits_of(op.dst_type) == 4) check_paired_lanes(op);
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
