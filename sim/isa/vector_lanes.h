#pragma once

// How a vector instruction's mask, repeats and strides pick its lanes.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sim/isa/vector_ops.h"

namespace npusim::isa {

constexpr bool reads_src0(VectorCode code) { return code != VectorCode::Duplicate && code != VectorCode::GetCmpMask; }
// As a strided operand: Gather's offsets and GatherMask's bits are laid out otherwise.
constexpr bool reads_src1(VectorCode code) {
  return code <= VectorCode::FusedMulAdd || code == VectorCode::Compare || code == VectorCode::Select ||
         code == VectorCode::CompareToMask;
}
constexpr bool reads_dst(VectorCode code) {
  return (code >= VectorCode::MulAddRelu && code <= VectorCode::FusedMulAdd) || code == VectorCode::Axpy;
}
constexpr bool is_reduction(VectorCode code) { return code >= VectorCode::WholeSum && code <= VectorCode::PairSum; }
constexpr bool is_irregular(VectorCode code) { return code > VectorCode::Transpose; }
constexpr bool takes_no_mask(VectorCode code) {
  using enum VectorCode;
  return code == Brcb || code == Transpose || code == Gatherb || code == Sort32 || code >= SetCmpMask;
}
constexpr bool is_comparison(VectorCode code) {
  return code == VectorCode::Compare || code == VectorCode::CompareScalar || code == VectorCode::CompareToMask;
}
constexpr bool is_selection(VectorCode code) { return code == VectorCode::Select || code == VectorCode::SelectScalar; }
// Whether it reads `bits`.
constexpr bool selects_from_ub(const VectorOp& op) {
  const auto selection = static_cast<Selection>(op.mode);
  return is_selection(op.code) && selection != Selection::InMask && selection != Selection::ThroughMask;
}
constexpr bool is_scratch_write(const VectorOp& op) { return op.code == VectorCode::Duplicate && op.mode == 1; }

// Element widths are powers of two, and shifts keep divisions off the simulator's hottest path.
constexpr int lane_shift(const VectorOp& op) {
  std::uint64_t widest = std::max(bits_of(is_reduction(op.code) ? op.src_type : op.dst_type), bits_of(op.src_type));
  if (widest < 16 && !takes_no_mask(op.code) && op.code != VectorCode::GatherMask) widest = 16;
  return std::countr_zero(static_cast<std::uint64_t>(repeat_bytes * 8)) - std::countr_zero(widest);
}

constexpr std::int64_t lanes_per_repeat(const VectorOp& op) { return std::int64_t{1} << lane_shift(op); }

constexpr std::int64_t repeats_of(const VectorOp& op) {
  if (op.code == VectorCode::Transpose) return 2;
  if (op.code == VectorCode::CompareToMask) return 1;
  if (!op.mask.is_counter || takes_no_mask(op.code)) return op.repeats;
  const auto repeats = static_cast<std::int64_t>((op.mask.low + lanes_per_repeat(op) - 1) >> lane_shift(op));
  return op.code == VectorCode::GatherMask ? repeats * op.repeats : repeats;
}

// The lanes that one repeat works on, as a bit mask. In counter mode only the last repeat is partial.
constexpr VectorMask lanes_in_repeat(const VectorOp& op, std::int64_t repeat) {
  const std::int64_t lanes = lanes_per_repeat(op);
  if (op.mask.is_counter) return VectorMask::leading(std::min<std::uint64_t>(lanes, op.mask.low - repeat * lanes));
  const VectorMask all = VectorMask::leading(lanes);
  return {op.mask.low & all.low, op.mask.high & all.high, false};
}

// Over all repeats.
constexpr std::int64_t active_lanes(const VectorOp& op) {
  if (takes_no_mask(op.code) || op.code == VectorCode::GatherMask) return repeats_of(op) << lane_shift(op);
  if (op.mask.is_counter) return static_cast<std::int64_t>(op.mask.low);
  const VectorMask lanes = lanes_in_repeat(op, 0);
  return op.repeats * std::int64_t{std::popcount(lanes.low) + std::popcount(lanes.high)};
}

constexpr bool writes_whole_repeats(const VectorOp& op) {
  return op.in_registers && (is_comparison(op.code) || (op.code >= VectorCode::BlockSum && is_reduction(op.code)));
}

// The instruction with the mask that says which of its results are written.
constexpr VectorOp as_written(VectorOp op) {
  if (!writes_whole_repeats(op)) return op;
  op.mask = op.mask.is_counter ? VectorMask::counter(repeats_of(op) << lane_shift(op)) : VectorMask{};
  return op;
}

// One past the highest lane of a bit mask.
constexpr std::int64_t lane_span(const VectorMask& mask) {
  return mask.high != 0 ? 128 - std::countl_zero(mask.high) : 64 - std::countl_zero(mask.low);
}

// Where the byte that lies `position` bytes into a repeat is kept.
constexpr Bytes operand_offset(const VectorOperand& operand, std::int64_t repeat, Bytes position) {
  const std::int64_t block = repeat * operand.repeat_stride + position / block_bytes * operand.block_stride;
  return operand.offset + block * block_bytes + position % block_bytes;
}

// The size of one result of a WholeSum, WholeMax or WholeMin. An index alone is a uint32.
constexpr Bytes whole_result_bytes(const VectorOp& op) {
  const auto order = static_cast<ReduceOrder>(op.mode);
  if (op.code == VectorCode::WholeSum || order == ReduceOrder::OnlyValue) return bytes_of(op.dst_type);
  return order == ReduceOrder::OnlyIndex ? 4 : bytes_of(op.dst_type, 2);
}

// A reduction gives a result of `bytes` for each `lanes` lanes, side by side.
struct ResultLayout {
  std::int64_t lanes;
  Bytes bytes;
  Bytes repeat_pitch;
};

constexpr ResultLayout result_layout(const VectorOp& op) {
  const std::int64_t all = lanes_per_repeat(op);
  const bool is_whole = op.code <= VectorCode::WholeMin;
  const std::int64_t lanes = is_whole ? all : (op.code == VectorCode::PairSum ? 2 : all / blocks_per_repeat);
  const Bytes bytes = is_whole ? whole_result_bytes(op) : bytes_of(op.dst_type);
  return {lanes, bytes, op.dst.repeat_stride * (all / lanes) * bytes};
}

}  // namespace npusim::isa
