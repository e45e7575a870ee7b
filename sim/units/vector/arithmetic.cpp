// Lane-by-lane vector instructions. fp16 is computed in fp32, and rounded after each step; integers in 64 bits.

#include <algorithm>
#include <cmath>
#include <functional>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/unit_effects.h"
#include "sim/units/vector/repeat.h"

namespace npusim::effects {
namespace {

using enum isa::VectorCode;

// The result replaces `a`. `b` is the second source or the scalar, and `held` what the destination holds.
template <class Number>
struct Operands {
  Lanes<Number> a;
  Lanes<Number> b;
  Lanes<Number> held;
  std::int64_t count = 0;

  template <class Function>
  void map(Function function) {
    for (std::int64_t i = 0, lanes = count; i < lanes; ++i) a[i] = function(a[i], b[i]);
  }
};

// Returns false for a code that floats and integers do not share.
template <class Number>
bool compute_shared(isa::VectorCode code, Operands<Number>& lanes) {
  if (code == Add || code == Adds || code == AddRelu || code == AddReluCast) {
    lanes.map(std::plus<>());
  } else if (code == Sub || code == SubRelu || code == SubReluCast) {
    lanes.map(std::minus<>());
  } else if (code == Mul || code == Muls || code == MulCast) {
    lanes.map(std::multiplies<>());
  } else if (code == Max || code == Maxs || code == Relu) {
    lanes.map([](Number a, Number b) { return larger(a, b); });
  } else if (code == Min || code == Mins) {
    lanes.map([](Number a, Number b) { return smaller(a, b); });
  } else {
    return false;
  }
  return true;
}

// The product is rounded to the result's type before it is added.
void multiply_add(const isa::VectorOp& op, Operands<float>& lanes, const Lanes<float>& factor,
                  const Lanes<float>& term) {
  for (std::int64_t i = 0; i < lanes.count; ++i) lanes.a[i] *= factor[i];
  if (saturates_floats(op)) saturate_floats(op.dst_type, lanes.a.data(), lanes.count);
  round_floats(op.dst_type, lanes.a.data(), lanes.count);
  for (std::int64_t i = 0; i < lanes.count; ++i) lanes.a[i] += term[i];
}

void compute(const isa::VectorOp& op, Operands<float>& lanes) {
  if (compute_shared(op.code, lanes)) return;
  switch (op.code) {
    case Div:
      return lanes.map(std::divides<>());
    case MulAddDst:
    case Axpy:
      return multiply_add(op, lanes, lanes.b, lanes.held);
    case FusedMulAdd:
    case MulAddRelu:
      return multiply_add(op, lanes, lanes.held, lanes.b);
    case LeakyRelu:
      return lanes.map([](float a, float slope) { return std::signbit(a) ? a * slope : a; });
    case Abs:
      return lanes.map([](float a, float) { return std::abs(a); });
    case Exp:
      return exponentiate(lanes.a.data(), lanes.count);
    case Ln:
      return lanes.map([](float a, float) { return static_cast<float>(std::log(double{a})); });
    case Sqrt:
      return lanes.map([](float a, float) { return std::sqrt(a); });
    case Reciprocal:
      return lanes.map([](float a, float) { return 1 / a; });
    default:
      return lanes.map([](float a, float) { return 1 / std::sqrt(a); });
  }
}

void compute(const isa::VectorOp& op, Operands<std::int64_t>& lanes) {
  if (compute_shared(op.code, lanes)) return;
  const std::int64_t sign = range_of(op.src_type).lowest;  // the sign bit and those above it; 0 if unsigned
  const auto shift = static_cast<int>(std::min<std::uint64_t>(lanes.b[0], 62));
  const std::int64_t half = op.mode == 1 && sign != 0 ? (std::int64_t{1} << shift) >> 1 : 0;
  switch (op.code) {
    case And:
      return lanes.map(std::bit_and<>());
    case Or:
      return lanes.map(std::bit_or<>());
    case Not:
      return lanes.map([](std::int64_t a, std::int64_t) { return ~a; });
    case ShiftLeft:
      return lanes.map([shift, sign](std::int64_t a, std::int64_t) { return (a & sign) | (a << shift & ~sign); });
    default:
      return lanes.map([shift, half](std::int64_t a, std::int64_t) { return (a + half) >> shift; });
  }
}

void finish(const isa::VectorOp& op, const Repeat& repeat, Operands<std::int64_t>& lanes) {
  const bool is_bitwise = op.code == And || op.code == Or || (op.code >= ShiftLeft && op.code <= Not);
  if (op.dst_type != op.src_type || (op.saturation.integers && !is_bitwise)) {
    const IntegerRange range = range_of(op.dst_type);
    lanes.map([range](std::int64_t a, std::int64_t) { return std::clamp(a, range.lowest, range.highest); });
  }
  repeat.write(op.dst, op.dst_type, lanes.a.data());
}

void finish(const isa::VectorOp& op, const Repeat& repeat, Operands<float>& lanes) {
  if (!is_floating(op.dst_type)) {
    round_floats(op.src_type, lanes.a.data(), lanes.count);
    const IntegerRange range = range_of(op.dst_type);
    Lanes<std::int64_t> whole;
    for (std::int64_t i = 0; i < lanes.count; ++i) {
      whole[i] = saturate(round_to_whole(lanes.a[i], isa::Rounding::NearestEven), range.lowest, range.highest);
    }
    return repeat.write(op.dst, op.dst_type, whole.data());
  }
  if (op.code == AddReluCast || op.code == SubReluCast) lanes.map([](float a, float) { return std::isnan(a) ? 0 : a; });
  if (saturates_floats(op)) saturate_floats(op.dst_type, lanes.a.data(), lanes.count);
  repeat.write(op.dst, op.dst_type, lanes.a.data());
}

template <class Number>
void apply_lanes(const isa::VectorOp& op, Byte* ub) {
  Operands<Number> lanes;
  lanes.b.fill(op.code >= Adds && op.code <= ShiftRight ? scalar_of<Number>(op, op.src_type) : 0);
  Repeats(op, ub).for_each([&](const Repeat& repeat) {
    lanes.count = repeat.span();
    repeat.read(op.src0, op.src_type, lanes.a.data());
    if (isa::reads_src1(op.code)) repeat.read(op.src1, op.src_type, lanes.b.data());
    if (isa::reads_dst(op.code)) repeat.read(op.dst, op.dst_type, lanes.held.data());
    compute(op, lanes);
    if ((op.code >= AddRelu && op.code <= SubReluCast) || op.code == MulAddRelu) {
      lanes.map([](Number a, Number) { return larger(a, Number{0}); });
    }
    finish(op, repeat, lanes);
  });
}

// A NaN is not even unequal to anything.
template <class Number>
bool holds(isa::Comparison comparison, Number a, Number b) {
  const std::array<bool, 6> outcomes = {(a < b), (a > b), a == b, a <= b, a >= b, a < b || a > b};
  return outcomes[std::min(index_of(comparison), outcomes.size() - 1)];
}

template <class Number>
void compare_lanes(const isa::VectorOp& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  Byte* results = op.code == CompareToMask ? memory.comparison_mask.data() : ub + op.dst.offset;
  if (op.code == CompareToMask) memory.comparison_mask = {};
  Lanes<Number> a;
  Lanes<Number> b;
  b.fill(scalar_of<Number>(op, op.src_type));
  Repeats(op, ub).for_each([&](const Repeat& repeat) {
    repeat.read(op.src0, op.src_type, a.data());
    if (op.code != CompareScalar) repeat.read(op.src1, op.src_type, b.data());
    Byte* bits = results + repeat.index() * isa::lanes_per_repeat(op) / 8;
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      if (repeat.is_active(lane)) store_bit(bits, lane, holds(static_cast<isa::Comparison>(op.mode), a[lane], b[lane]));
    }
  });
}

}  // namespace

void apply_arithmetic(const isa::VectorOp& op, Byte* ub) {
  (is_floating(op.src_type) ? apply_lanes<float> : apply_lanes<std::int64_t>)(op, ub);
}

void apply_compare(const isa::VectorOp& op, CoreMemory& memory) {
  (is_floating(op.src_type) ? compare_lanes<float> : compare_lanes<std::int64_t>)(op, memory);
}

}  // namespace npusim::effects
