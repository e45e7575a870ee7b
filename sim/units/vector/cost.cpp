#include <algorithm>
#include <array>
#include <bit>

#include "sim/isa/vector_lanes.h"
#include "sim/isa/vector_table.h"
#include "sim/memory/ub_banks.h"
#include "sim/units/cost.h"

namespace npusim {
namespace {

using isa::VectorCode;

// Results that are packed or reduced reach UB in too few writes to conflict.
constexpr bool writes_every_lane(VectorCode code) {
  return !isa::is_reduction(code) && !isa::is_comparison(code) && code != VectorCode::GatherMask;
}

bool is_same(const isa::VectorOperand& a, const isa::VectorOperand& b) {
  return a.offset == b.offset && a.block_stride == b.block_stride && a.repeat_stride == b.repeat_stride;
}

Cycles banked_cycles(const isa::VectorOp& op, std::int64_t repeats, Cycles floor_cycles, const UbBanks& banks) {
  if (op.code == VectorCode::Gather || (isa::takes_no_mask(op.code) && op.code != VectorCode::Brcb))
    return repeats * floor_cycles;
  const std::int64_t lanes =
      op.code == VectorCode::Brcb ? isa::lanes_per_repeat(op) : isa::lane_span(isa::lanes_in_repeat(op, 0));
  const auto stream = [&](const isa::VectorOperand& operand, DType type) {
    return BankStream{operand, ceil_div(bytes_of(type, lanes), block_bytes)};
  };
  std::array<BankStream, 2> reads;
  std::size_t count = 0;
  if (isa::reads_src0(op.code) && op.code != VectorCode::Brcb) reads[count++] = stream(op.src0, op.src_type);
  if (isa::reads_src1(op.code) && !is_same(op.src0, op.src1)) reads[count++] = stream(op.src1, op.src_type);
  if (isa::reads_dst(op.code) && count < reads.size()) reads[count++] = stream(op.dst, op.dst_type);
  const BankStream write = stream(op.dst, op.dst_type);
  return banked_cycles(banks, {reads.data(), count}, writes_every_lane(op.code) ? &write : nullptr, repeats,
                       floor_cycles);
}

}  // namespace

Cost cost_of(const isa::VectorOp& op, const Machine& machine) {
  const VectorTiming& vector = machine.timing->vector;
  const VectorRate& rate = vector.rates[index_of(isa::row_of(op.code).timing)];
  const bool is_wide = std::max(bits_of(op.src_type), bits_of(op.dst_type)) > 16;
  const Cycles per_repeat = is_wide ? rate.repeat_cycles_32bit : rate.repeat_cycles_16bit;
  const std::int64_t repeats = isa::repeats_of(op);
  const Cycles unhindered = std::max(vector.min_cycles, repeats * per_repeat);
  const Cycles occupancy = std::max(unhindered, banked_cycles(op, repeats, per_repeat, machine.timing->ub));
  const std::int64_t idle_lanes = (repeats << isa::lane_shift(op)) - isa::active_lanes(op);
  return {.occupancy = occupancy,
          .latency = rate.latency_cycles,
          .bank_conflicts = occupancy - unhindered,
          .padding = idle_lanes * per_repeat >> isa::lane_shift(op)};
}

// The time is that of all the pairs, even if the merge stops early: a cost does not depend on data.
Cost cost_of(const isa::MergeSort& op, const Machine& machine) {
  const VectorTiming& vector = machine.timing->vector;
  const VectorRate& rate = vector.rates[index_of(VectorClass::MergeSort)];
  const Cycles per_group = bits_of(op.type) > 16 ? rate.repeat_cycles_32bit : rate.repeat_cycles_16bit;
  return {std::max(vector.min_cycles, op.repeats * ceil_div(op.pairs() * per_group, isa::sorted_per_repeat)),
          rate.latency_cycles};
}

// A repeat reads 16 blocks and writes 16, in two halves, and blocks in one bank group take turns.
Cost cost_of(const isa::TransposeBlocks& op, const Machine& machine) {
  const VectorTiming& vector = machine.timing->vector;
  const VectorRate& rate = vector.rates[index_of(VectorClass::Transpose)];
  const auto passes = [&](const std::array<std::uint16_t, 16>& blocks) {
    std::array<Cycles, 64> in_group{};
    for (const std::uint16_t block : blocks) ++in_group[block & (machine.timing->ub.groups - 1)];
    return std::ranges::max(in_group);
  };
  const Cycles per_repeat = 2 * (bits_of(op.type) > 16 ? rate.repeat_cycles_32bit : rate.repeat_cycles_16bit);
  const Cycles unhindered = std::max(vector.min_cycles, op.repeats * per_repeat);
  const Cycles occupancy = std::max(unhindered, op.repeats * std::max(passes(op.src), passes(op.dst)));
  return {.occupancy = occupancy, .latency = rate.latency_cycles, .bank_conflicts = occupancy - unhindered};
}

}  // namespace npusim
