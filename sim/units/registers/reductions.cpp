#include <cmath>
#include <numeric>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/registers/execute.h"

namespace npusim::effects {
namespace {

using enum isa::RegisterCode;
using isa::RegisterOp;

constexpr std::int64_t most_lanes = repeat_bytes / 2;

// Neighbours are combined, level by level, until one is left of each group.
template <class Number, class Combine, class Settle>
void fold(std::array<Number, most_lanes>& values, std::int64_t count, std::int64_t groups, Combine combine,
          Settle settle) {
  while (count > groups) {
    count /= 2;
    for (std::int64_t i = 0; i < count; ++i) values[i] = combine(values[2 * i], values[2 * i + 1]);
    settle(values.data(), count);
  }
}

template <class Number>
void leave_out_masked(std::array<Number, most_lanes>& values, const Operands& operands, Bytes width, Number neutral) {
  with_width(width, [&]<class Lane>(Lane) {
    for (std::int64_t i = 0; i < std::min(lanes_of<Lane>, most_lanes); ++i)
      values[i] = lane_mask<Lane>(operands.mask, i) != 0 ? values[i] : neutral;
  });
}

void reduce_floats(const RegisterOp& op, const Operands& operands, std::int64_t count, std::int64_t groups) {
  std::array<float, most_lanes> values;
  read_floats(op.type, operands.a, values.data(), count);
  leave_out_masked(values, operands, bytes_of(op.type),
                   op.code == Sum       ? 0
                   : op.code == Largest ? -HUGE_VALF
                                        : HUGE_VALF);
  const auto settle = [&](float* level, std::int64_t size) {
    if (op.type == DType::Fp32) return;
    if ((op.variant & isa::register_flags::saturates) != 0) saturate_floats(op.type, level, size);
    round_floats(op.type, level, size);
  };
  const auto exact = [](float* /*level*/, std::int64_t /*size*/) {};
  if (op.code == Sum) fold(values, count, groups, std::plus(), settle);
  if (op.code == Largest) fold(values, count, groups, [](float a, float b) { return larger(a, b); }, exact);
  if (op.code == Smallest) fold(values, count, groups, [](float a, float b) { return smaller(a, b); }, exact);
  write_floats(op.type, values.data(), operands.result, groups);
}

void reduce_integers(const RegisterOp& op, const Operands& operands, std::int64_t count, std::int64_t groups) {
  using Word = std::uint64_t;
  std::array<std::int64_t, most_lanes> values;
  read_integers(op.source_type, operands.a, values.data(), count);
  const IntegerRange range = range_of(op.type);
  leave_out_masked(values, operands, bytes_of(op.source_type),
                   op.code == Sum       ? 0
                   : op.code == Largest ? range.lowest
                                        : static_cast<std::int64_t>(range.highest));
  const Word bias = range.lowest == 0 ? 0 : Word{1} << 63;
  const auto combine = [&](Word a, Word b) {
    return static_cast<std::int64_t>(op.code == Sum                                      ? a + b
                                     : ((a ^ bias) > (b ^ bias)) == (op.code == Largest) ? a
                                                                                         : b);
  };
  fold(values, count, groups, combine, [](std::int64_t* /*level*/, std::int64_t /*size*/) {});
  write_integers(op.type, values.data(), operands.result, groups);
}

// The second lane gets the place of the first that holds the extreme.
void add_index(const RegisterOp& op, const Operands& operands) {
  with_width(bytes_of(op.type), [&]<class Lane>(Lane) {
    // A NaN may have been made quiet on the way.
    const Lane quiet = op.type == DType::Fp32 ? Lane(0x400000) : op.type == DType::Fp16 ? Lane(0x200) : 0;
    const auto extreme = load<Lane>(operands.result);
    float value = 0;
    if (quiet != 0) read_floats(op.type, operands.result, &value, 1);
    const Lane ignored = std::isnan(value) ? quiet : 0;
    for (std::int64_t i = 0; i < lanes_of<Lane>; ++i) {
      if ((load<Lane>(operands.a, i) | ignored) == extreme && operands.is_on(i * sizeof(Lane)))
        return store(operands.result, 1, static_cast<Lane>(i));
    }
  });
}

void count_values(const RegisterOp& op, const Operands& operands) {
  std::array<std::uint16_t, 256> counts{};
  for (Bytes i = 0; i < repeat_bytes; ++i) counts[operands.a[i]] += operands.is_on(i) ? 1 : 0;
  if ((op.mode & 2) != 0) std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (std::int64_t i = 0; i < most_lanes; ++i) {
    store(operands.result, i,
          static_cast<std::uint16_t>(load<std::uint16_t>(operands.b, i) + counts[(op.mode & 1) * most_lanes + i]));
  }
}

void count_before(const RegisterOp& op, const Operands& operands) {
  with_width(bytes_of(op.type), [&]<class Lane>(Lane count) {
    for (std::int64_t i = 0; i < lanes_of<Lane>; ++i) {
      store(operands.result, i, count);
      count += operands.is_on(i * sizeof(Lane)) ? 1 : 0;
    }
  });
}

}  // namespace

void reduce_lanes(const RegisterOp& op, const Operands& operands) {
  if (op.code == Histogram) return count_values(op, operands);
  if (op.code == CountBefore) return count_before(op, operands);
  const std::int64_t count = repeat_bytes / bytes_of(op.source_type);
  const auto groups = static_cast<std::int64_t>(repeat_bytes / op.scalar);
  std::memset(operands.result, 0, repeat_bytes);
  (is_floating(op.type) ? reduce_floats : reduce_integers)(op, operands, count, groups);
  if (op.code != Sum && groups == 1) add_index(op, operands);
}

}  // namespace npusim::effects
