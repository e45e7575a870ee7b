// Lane-by-lane vector instructions. fp16 is computed in fp32 and rounded once; integers in 64 bits, and wrap.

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
  if (code == Add || code == Adds) {
    lanes.map(std::plus<>());
  } else if (code == Sub) {
    lanes.map(std::minus<>());
  } else if (code == Mul || code == Muls) {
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

void compute(const isa::VectorOp& op, Operands<float>& lanes) {
  if (compute_shared(op.code, lanes)) return;
  switch (op.code) {
    case Div:
      return lanes.map(std::divides<>());
    case MulAddDst:
    case Axpy:
      for (std::int64_t i = 0; i < lanes.count; ++i) lanes.a[i] = lanes.a[i] * lanes.b[i] + lanes.held[i];
      return;
    case FusedMulAdd:
      for (std::int64_t i = 0; i < lanes.count; ++i) lanes.a[i] = lanes.a[i] * lanes.held[i] + lanes.b[i];
      return;
    case LeakyRelu:
      return lanes.map([](float a, float slope) { return a < 0 ? a * slope : a; });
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
  const auto shift = static_cast<int>(std::min<std::uint64_t>(lanes.b[0], 62));
  const std::int64_t half = op.mode == 1 ? (std::int64_t{1} << shift) >> 1 : 0;
  switch (op.code) {
    case And:
      return lanes.map(std::bit_and<>());
    case Or:
      return lanes.map(std::bit_or<>());
    case Not:
      return lanes.map([](std::int64_t a, std::int64_t) { return ~a; });
    case ShiftLeft:
      return lanes.map([shift](std::int64_t a, std::int64_t) { return a << shift; });
    default:
      return lanes.map([shift, half](std::int64_t a, std::int64_t) { return (a + half) >> shift; });
  }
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
    repeat.write(op.dst, op.dst_type, lanes.a.data());
  });
}

template <class Number>
bool holds(isa::Comparison comparison, Number a, Number b) {
  const std::array<bool, 6> outcomes = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
  return outcomes[std::min(index_of(comparison), outcomes.size() - 1)];
}

template <class Number>
void compare_lanes(const isa::VectorOp& op, Byte* ub) {
  Lanes<Number> a;
  Lanes<Number> b;
  b.fill(scalar_of<Number>(op, op.src_type));
  Repeats(op, ub).for_each([&](const Repeat& repeat) {
    repeat.read(op.src0, op.src_type, a.data());
    if (op.code == Compare) repeat.read(op.src1, op.src_type, b.data());
    Byte* bits = ub + op.dst.offset + repeat.index() * isa::lanes_per_repeat(op) / 8;
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      if (repeat.is_active(lane)) store_bit(bits, lane, holds(static_cast<isa::Comparison>(op.mode), a[lane], b[lane]));
    }
  });
}

}  // namespace

void apply_arithmetic(const isa::VectorOp& op, Byte* ub) {
  (is_floating(op.src_type) ? apply_lanes<float> : apply_lanes<std::int64_t>)(op, ub);
}

void apply_compare(const isa::VectorOp& op, Byte* ub) {
  (is_floating(op.src_type) ? compare_lanes<float> : compare_lanes<std::int64_t>)(op, ub);
}

}  // namespace npusim::effects
