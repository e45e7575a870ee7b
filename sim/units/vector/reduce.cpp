// Reductions work as a tree over neighbouring lanes, and round to the element type at each level.

#include <algorithm>
#include <cmath>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"
#include "sim/units/vector/repeat.h"

namespace npusim::effects {
namespace {

using enum isa::VectorCode;

constexpr float largest_fp16 = 65504;

// A repeat's result, and the lane of an extreme.
template <class FindLane>
void store_whole(const isa::VectorOp& op, Byte* ub, const Repeat& repeat, const Byte* value, FindLane find_lane) {
  using enum isa::ReduceOrder;
  const auto order = op.code == WholeSum ? OnlyValue : static_cast<isa::ReduceOrder>(op.mode);
  const Bytes element = bytes_of(op.dst_type);
  Byte* to = ub + op.dst.offset + repeat.index() * op.dst.repeat_stride * isa::whole_result_bytes(op);
  if (order != OnlyIndex) std::memcpy(to + (order == IndexValue ? element : 0), value, element);
  if (order == OnlyValue) return;
  const std::uint32_t lane = find_lane();
  std::memcpy(to + (order == ValueIndex ? element : 0), &lane, order == OnlyIndex ? sizeof(lane) : element);
}

// Integers are exact in any order.
void reduce_integers(const isa::VectorOp& op, Byte* ub, const Repeat& repeat) {
  Lanes<std::int64_t> given;
  repeat.read(op.src0, op.src_type, given.data());
  std::int64_t sum = 0;
  auto best = static_cast<std::uint32_t>(repeat.span() - 1);
  for (auto lane = static_cast<std::uint32_t>(repeat.span()); lane-- > 0;) {
    if (!repeat.is_active(lane)) continue;
    sum += given[lane];
    if (op.code == WholeMax ? given[lane] >= given[best] : given[lane] <= given[best]) best = lane;
  }
  std::array<Byte, sizeof(std::int64_t)> value{};
  write_integers(op.dst_type, op.code == WholeSum ? &sum : &given[best], value.data(), 1);
  store_whole(op, ub, repeat, value.data(), [best] { return best; });
}

class Reduction {
 public:
  Reduction(const isa::VectorOp& op, Byte* ub)
      : op_(op),
        ub_(ub),
        lanes_(isa::lanes_per_repeat(op)),
        is_whole_(op.code <= WholeMin),
        is_max_(op.code == WholeMax || op.code == BlockMax),
        is_sum_(!is_max_ && op.code != WholeMin && op.code != BlockMin),
        results_(result_layout(op)) {}

  void reduce(const Repeat& repeat) {
    repeat.read(op_.src0, op_.src_type, given_.data());
    const float neutral = is_sum_ ? 0 : (is_max_ ? -HUGE_VALF : HUGE_VALF);
    std::fill(given_.begin() + repeat.span(), given_.begin() + lanes_, neutral);
    for (std::int64_t lane = 0; repeat.has_holes() && lane < repeat.span(); ++lane) {
      if (!repeat.is_active(lane)) given_[lane] = neutral;
    }
    float* level = given_.data();
    float* next = tree_.data();
    for (std::int64_t count = lanes_ / 2; count * results_.lanes >= lanes_; count /= 2) {
      join_pairs(level, next, count);
      level = next;
      next += count;
    }
    if (saturates_floats(op_)) saturate_floats(op_.dst_type, level, next - level);
    if (is_whole_) {
      total_ += *level;
      if (!is_sum_) note_extreme(repeat, *level);
      std::array<Byte, sizeof(float)> value{};
      write_floats(op_.dst_type, level, value.data(), 1);
      store_whole(op_, ub_, repeat, value.data(), [&] { return first_lane_with(repeat, *level); });
    } else {
      store_groups(repeat, level);
    }
  }

  // What a whole reduction leaves in its register, over all repeats.
  std::uint64_t register_bits() const {
    float value = is_sum_ ? total_ : extreme_;
    if (saturates_floats(op_)) saturate_floats(op_.dst_type, &value, 1);
    std::array<Byte, sizeof(std::uint64_t)> bits{};
    write_floats(op_.dst_type, &value, bits.data(), 1);
    return load<std::uint64_t>(bits.data()) | extreme_index_ << 32;
  }

 private:
  void note_extreme(const Repeat& repeat, float value) {
    const bool wins = !std::isnan(extreme_) && (std::isnan(value) || (is_max_ ? value > extreme_ : value < extreme_));
    if (repeat.index() > 0 && !wins) return;
    extreme_ = value;
    extreme_index_ = repeat.index() * lanes_ + first_lane_with(repeat, value);
  }

  void join_pairs(const float* __restrict from, float* __restrict to, std::int64_t count) const {
    if (is_sum_) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = from[2 * i] + from[2 * i + 1];
      if (saturates_floats(op_)) saturate_floats(op_.dst_type, to, count);
      round_floats(op_.dst_type, to, count);
    } else if (is_max_) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = larger(from[2 * i], from[2 * i + 1]);
    } else {
      for (std::int64_t i = 0; i < count; ++i) to[i] = smaller(from[2 * i], from[2 * i + 1]);
    }
  }

  std::uint32_t first_lane_with(const Repeat& repeat, float value) const {
    for (std::uint32_t lane = 0; lane < repeat.span(); ++lane) {
      const float given = saturates_floats(op_) ? std::clamp(given_[lane], -largest_fp16, largest_fp16) : given_[lane];
      if (repeat.is_active(lane) && (given == value || std::isnan(given))) return lane;
    }
    return 0;
  }

  // On Atlas A2, a group without an active lane leaves its result as it was.
  void store_groups(const Repeat& repeat, const float* results) const {
    const Bytes element = bytes_of(op_.dst_type);
    const std::int64_t groups = ceil_div(repeat.span(), results_.lanes);
    Byte* to = ub_ + op_.dst.offset + repeat.index() * results_.repeat_pitch;
    if (isa::writes_whole_repeats(op_)) return write_floats(op_.dst_type, results, to, lanes_ / results_.lanes);
    if (!repeat.has_holes()) return write_floats(op_.dst_type, results, to, groups);
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      const std::int64_t group = lane / results_.lanes;
      if (repeat.is_active(lane)) write_floats(op_.dst_type, results + group, to + group * element, 1);
    }
  }

  const isa::VectorOp& op_;
  Byte* ub_;
  std::int64_t lanes_;
  bool is_whole_;
  bool is_max_;
  bool is_sum_;
  ResultLayout results_;
  Lanes<float> given_;
  Lanes<float> tree_;  // its levels, one after another
  float total_ = 0;
  float extreme_ = 0;
  std::uint64_t extreme_index_ = 0;
};

}  // namespace

void apply_reduction(const isa::VectorOp& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  if (!is_floating(op.src_type))
    return Repeats(op, ub).for_each([&](const Repeat& repeat) { reduce_integers(op, ub, repeat); });
  Reduction reduction(op, ub);
  Repeats(op, ub).for_each([&](const Repeat& repeat) { reduction.reduce(repeat); });
  if (op.code == WholeSum) memory.result(isa::ResultRegister::Accumulator) = reduction.register_bits();
  if (op.code == WholeMax || op.code == WholeMin)
    memory.result(isa::ResultRegister::Extreme) = reduction.register_bits();
}

}  // namespace npusim::effects
