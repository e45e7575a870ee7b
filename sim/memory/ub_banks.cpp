#include "sim/memory/ub_banks.h"

#include <algorithm>
#include <array>
#include <bit>

namespace npusim {
namespace {

// The groups that an operand touches, as bits, and how often it touches each.
struct Lane {
  std::uint64_t groups = 0;
  Cycles passes = 0;
  std::uint32_t step = 0;
  std::uint32_t bank = 0;
};

class Ring {
 public:
  explicit Ring(const UbBanks& banks)
      : size_(static_cast<std::uint32_t>(banks.groups)),
        bank_shift_(std::countr_zero(static_cast<std::uint64_t>(banks.bank_span_bytes))) {}

  std::uint32_t size() const { return size_; }

  std::uint64_t turned(std::uint64_t groups, std::uint32_t by) const {
    groups <<= by & (size_ - 1);
    return (groups | groups >> size_) & ((std::uint64_t{1} << size_) - 1);
  }

  Lane lane_of(const BankStream& stream) const {
    const isa::VectorOperand& operand = stream.operand;
    Lane lane{.passes = 1, .step = operand.repeat_stride, .bank = operand.offset >> bank_shift_};
    if (operand.block_stride == 1) {
      lane.groups = (std::uint64_t{1} << stream.blocks) - 1;
    } else {
      // A stride of 0 reads its one block once.
      const std::int64_t blocks = operand.block_stride == 0 ? 1 : stream.blocks;
      for (std::int64_t i = 0; i < blocks; ++i)
        lane.groups |= std::uint64_t{1} << (i * operand.block_stride & (size_ - 1));
      lane.passes = ceil_div(blocks, std::popcount(lane.groups));
    }
    lane.groups = turned(lane.groups, operand.offset / block_bytes);
    return lane;
  }

 private:
  std::uint32_t size_;
  int bank_shift_;
};

Cycles passes_of(const std::array<Lane, 2>& reads, const Lane& write) {
  const auto [first, second] = reads;
  const bool reads_collide = (first.groups & second.groups) != 0;
  Cycles passes =
      std::max(reads_collide ? first.passes + second.passes : std::max(first.passes, second.passes), write.passes);
  for (const Lane& read : reads) {
    if (read.bank == write.bank && (read.groups & write.groups) != 0)
      passes = std::max(passes, read.passes + write.passes);
  }
  return passes;
}

}  // namespace

Cycles banked_cycles(const UbBanks& banks, std::span<const BankStream> reads, const BankStream* write,
                     std::int64_t repeats, Cycles floor_cycles) {
  const Ring ring(banks);
  std::array<Lane, 2> read_lanes{};
  for (std::size_t i = 0; i < reads.size(); ++i) read_lanes[i] = ring.lane_of(reads[i]);
  Lane write_lane = write != nullptr ? ring.lane_of(*write) : Lane{};
  write_lane.groups = repeats > 1 ? ring.turned(write_lane.groups, 0U - write_lane.step) : 0;

  // The operands are back on the same groups after this many repeats.
  const int period_shift = std::countr_zero(ring.size()) -
                           std::countr_zero(read_lanes[0].step | read_lanes[1].step | write_lane.step | ring.size());
  const std::int64_t period = std::int64_t{1} << period_shift;
  Cycles cycles = 0;
  for (std::int64_t repeat = 0; repeat < std::min(period, repeats); ++repeat) {
    cycles +=
        std::max(floor_cycles, passes_of(read_lanes, write_lane)) * ((repeats - repeat + period - 1) >> period_shift);
    for (Lane& lane : read_lanes) lane.groups = ring.turned(lane.groups, lane.step);
    write_lane.groups = ring.turned(write_lane.groups, write_lane.step);
  }
  return cycles;
}

}  // namespace npusim
