// Arithmetic and logic, lane by lane.

#include <cmath>
#include <functional>
#include <numbers>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/numbers/elements.h"
#include "sim/units/numbers/host.h"
#include "sim/units/registers/execute.h"

namespace npusim::effects {
namespace {

using enum isa::RegisterCode;
using isa::RegisterOp;
namespace flags = isa::register_flags;

template <class Number, std::int64_t count>
struct Lanes {
  Byte* result;
  const Byte* a;
  const Byte* b;
  const Byte* c;

  template <class Formula>
  [[gnu::always_inline]] void map(Formula formula) const {
    each(result, a, b, c, formula);
  }

  // 1 where it holds, and else 0.
  template <class Compared = Number>
  [[gnu::always_inline]] void compare(isa::Comparison comparison) const {
    const auto by = [&](auto holds) {
      map([=](Number x, Number y, Number) -> Number {
        return holds(static_cast<Compared>(x), static_cast<Compared>(y));
      });
    };
    switch (comparison) {
      case isa::Comparison::Less:
        return by(std::less());
      case isa::Comparison::Greater:
        return by(std::greater());
      case isa::Comparison::Equal:
        return by(std::equal_to());
      case isa::Comparison::LessEqual:
        return by(std::less_equal());
      case isa::Comparison::GreaterEqual:
        return by(std::greater_equal());
      case isa::Comparison::NotEqual:
        return by(std::not_equal_to());
    }
  }

 private:
  template <class Formula>
  [[gnu::always_inline]] static void each(Byte* __restrict to, const Byte* __restrict x, const Byte* __restrict y,
                                          const Byte* __restrict z, Formula formula) {
    for (std::int64_t i = 0; i < count; ++i)
      store<Number>(to, i, formula(load<Number>(x, i), load<Number>(y, i), load<Number>(z, i)));
  }
};

constexpr std::int64_t float_lanes = lanes_of<float>;
using FloatLanes = Lanes<float, float_lanes>;

// These take subnormals for zero, and give none.
[[gnu::always_inline]] inline void approximate(const RegisterOp& op, const FloatLanes& lanes) {
  const float least = (op.variant & flags::keeps_subnormals) != 0 ? 0 : least_normal(op.type);
  const auto flushed = [least](float x) { return effects::flushed(x, least); };
  if (op.code == Div) return lanes.map([=](float a, float b, float) { return flushed(flushed(a) / flushed(b)); });
  if (op.code == Sqrt) return lanes.map([=](float a, float, float) { return std::sqrt(flushed(a)); });
  if (op.code == Exp || op.code == ExpSub) {
    std::array<float, float_lanes> powers;
    auto* bytes = reinterpret_cast<Byte*>(powers.data());
    FloatLanes{bytes, lanes.a, lanes.b, lanes.c}.map([](float a, float b, float) { return a - b; });
    exponentiate(powers.data(), float_lanes);
    return FloatLanes{lanes.result, bytes, lanes.b, lanes.c}.map([=](float a, float, float) { return flushed(a); });
  }
  const double scale = op.code == Log2 ? std::numbers::log2e : op.code == Log10 ? std::numbers::log10e : 1;
  lanes.map([=](float a, float, float) { return flushed(static_cast<float>(std::log(double{flushed(a)}) * scale)); });
}

[[gnu::always_inline]] inline void compute_floats(const RegisterOp& op, const FloatLanes& lanes) {
  switch (op.code) {
    case Add:
      return lanes.map([](float a, float b, float) { return a + b; });
    case Sub:
      return lanes.map([](float a, float b, float) { return a - b; });
    case Mul:
      return lanes.map([](float a, float b, float) { return a * b; });
    case Max:
      return lanes.map([](float a, float b, float) { return larger(a, b); });
    case Min:
      return lanes.map([](float a, float b, float) { return smaller(a, b); });
    case Abs:
    case AbsSub:
      return lanes.map([](float a, float b, float) { return std::abs(a - b); });
    case Neg:
      return lanes.map([](float a, float, float) { return -a; });
    case Relu:
      return lanes.map([](float a, float, float) { return a <= 0 ? 0 : a; });
    case Prelu:
      return lanes.map([](float a, float b, float) { return std::signbit(a) ? a * b : a; });
    case MulAdd:
      if (op.type == DType::Fp32) return lanes.map([](float a, float b, float c) { return std::fma(a, b, c); });
      return lanes.map(
          [&](float a, float b, float c) { return round_to_type(double{a} * b + c, op.type, isa::Rounding::None); });
    case Truncate:
      return lanes.map([&](float a, float, float) {
        return static_cast<float>(round_to_whole(a, static_cast<isa::Rounding>(op.mode)));
      });
    case Compare:
      return lanes.compare(static_cast<isa::Comparison>(op.mode));
    default:
      return approximate(op, lanes);
  }
}

[[gnu::always_inline]] inline void compute_halves(const RegisterOp& op, const Operands& operands) {
  std::array<std::array<float, float_lanes>, 4> wide;
  const auto bytes = [&](int index) { return reinterpret_cast<Byte*>(wide[index].data()); };
  for (const Bytes half : {Bytes{0}, repeat_bytes / 2}) {
    read_floats(op.type, operands.a + half, wide[1].data(), float_lanes);
    read_floats(op.type, operands.b + half, wide[2].data(), float_lanes);
    if (op.code == MulAdd) read_floats(op.type, operands.c + half, wide[3].data(), float_lanes);
    compute_floats(op, {bytes(0), bytes(1), bytes(2), op.code == MulAdd ? bytes(3) : operands.c});
    if ((op.variant & flags::saturates) != 0) saturate_floats(op.type, wide[0].data(), float_lanes);
    write_floats(op.type, wide[0].data(), operands.result + half, float_lanes);
  }
}

using Whole = std::int64_t;
using Word = std::uint64_t;
using WholeLanes = Lanes<Whole, lanes_of<Whole>>;

Whole wrapped(Word value) { return static_cast<Whole>(value); }

[[gnu::always_inline]] inline void compute_wholes(const RegisterOp& op, const WholeLanes& lanes) {
  const bool is_signed = op.type != DType::Uint64;  // narrower unsigned types fit an int64
  const Word bits = bits_of(op.type);
  const Word bias = is_signed ? Word{1} << 63 : 0;
  switch (op.code) {
    case Add:
      return lanes.map([](Word a, Word b, Word) { return wrapped(a + b); });
    case Sub:
      return lanes.map([](Word a, Word b, Word) { return wrapped(a - b); });
    case Mul:
    case MulAdd:
      return lanes.map([](Word a, Word b, Word c) { return wrapped(a * b + c); });
    case Div:
      if (is_signed) return lanes.map([](Whole a, Whole b, Whole) { return quotient(a, b); });
      return lanes.map([](Word a, Word b, Word) { return wrapped(quotient(a, b)); });
    case Max:
    case Relu:
      return lanes.map([=](Word a, Word b, Word) { return wrapped((a ^ bias) > (b ^ bias) ? a : b); });
    case Min:
      return lanes.map([=](Word a, Word b, Word) { return wrapped((a ^ bias) < (b ^ bias) ? a : b); });
    case Abs:
    case AbsSub:
      return lanes.map([](Word a, Word b, Word) { return wrapped(wrapped(a - b) < 0 ? b - a : a - b); });
    case Neg:
      return lanes.map([](Word a, Word, Word) { return wrapped(0 - a); });
    case ShiftLeft: {
      const Word sign = range_of(op.type).lowest;  // the sign bit stays
      return lanes.map([=](Word a, Word b, Word) { return wrapped(b < bits ? (a & sign) | (a << b & ~sign) : 0); });
    }
    case ShiftRight:
      if (is_signed) return lanes.map([](Whole a, Word b, Word) { return a >> std::min<Word>(b, 63); });
      return lanes.map([=](Word a, Word b, Word) { return wrapped(b < bits ? a >> b : 0); });
    default:
      if (is_signed) return lanes.compare(static_cast<isa::Comparison>(op.mode));
      return lanes.compare<Word>(static_cast<isa::Comparison>(op.mode));
  }
}

[[gnu::always_inline]] inline void compute_integers(const RegisterOp& op, const Operands& operands) {
  constexpr std::int64_t step = lanes_of<Whole>;
  const std::int64_t count = repeat_bytes / bytes_of(op.type);
  std::array<std::array<Whole, repeat_bytes>, 4> wide;
  const auto bytes = [&](int index, std::int64_t lane) { return reinterpret_cast<Byte*>(&wide[index][lane]); };
  read_integers(op.type, operands.a, wide[1].data(), count);
  read_integers(op.type, operands.b, wide[2].data(), count);
  if (op.code == MulAdd) read_integers(op.type, operands.c, wide[3].data(), count);
  for (std::int64_t i = 0; i < count; i += step)
    compute_wholes(op, {bytes(0, i), bytes(1, i), bytes(2, i), op.code == MulAdd ? bytes(3, i) : operands.c});
  if ((op.variant & flags::saturates) != 0) saturate_integers(op.type, wide[0].data(), count, op.code == Sub);
  write_integers(op.type, wide[0].data(), operands.result, count);
}

void compute_two_words(const RegisterOp& op, const Operands& operands) {
  for (std::int64_t i = 0; i < lanes_of<std::uint32_t>; ++i) {
    const Word a = load<std::uint32_t>(operands.a, i);
    const Word b = load<std::uint32_t>(operands.b, i);
    Word both = a + (op.code == SubCarry ? b ^ 0xFFFFFFFF : b) +
                (op.sources[2] != 0 ? operands.c[4 * i] & 1 : op.code == SubCarry);
    if (op.code == MulWide)
      both = op.type == DType::Int32 ? Whole{load<std::int32_t>(operands.a, i)} * load<std::int32_t>(operands.b, i)
                                     : a * b;
    store(operands.result, i, static_cast<std::uint32_t>(both));
    store(operands.second_result, i, static_cast<std::uint32_t>((both >> 32) * (op.code == MulWide ? 1 : mask_on)));
  }
  clear_masked(operands.second_result, operands.mask, 4);
}

[[gnu::always_inline]] inline void compute(const RegisterOp& op, const Operands& operands) {
  const Bytes width = bytes_of(op.type);
  if (op.code >= And) {
    const Lanes<Word, lanes_of<Word>> lanes{operands.result, operands.a, operands.b, operands.c};
    if (op.code == And) lanes.map([](Word a, Word b, Word) { return a & b; });
    if (op.code == Or) lanes.map([](Word a, Word b, Word) { return a | b; });
    if (op.code == Xor) lanes.map([](Word a, Word b, Word) { return a ^ b; });
    if (op.code == Not) lanes.map([](Word a, Word, Word) { return ~a; });
  } else if (op.code >= AddCarry) {
    compute_two_words(op, operands);
  } else if (op.type == DType::Fp32) {
    compute_floats(op, {operands.result, operands.a, operands.b, operands.c});
  } else if (is_floating(op.type)) {
    compute_halves(op, operands);
  } else {
    compute_integers(op, operands);
  }
  if (op.code == Compare) {
    with_width(width, [&]<class Lane>(Lane) {
      for (std::int64_t i = 0; i < lanes_of<Lane>; ++i)
        store<Lane>(operands.result, i, load<Lane>(operands.result, i) != 0 ? mask_on : 0);
    });
  }
  clear_masked(operands.result, operands.mask, width);
}

#ifdef NPUSIM_AVX2
[[gnu::flatten]] NPUSIM_AVX2 void compute_with_avx2(const RegisterOp& op, const Operands& operands) {
  compute(op, operands);
}
#endif

}  // namespace

void compute_lanes(const RegisterOp& op, Operands operands) {
  Register scalars;
  if ((op.variant & flags::has_scalar) != 0) {
    fill_elements(scalars.data(), repeat_bytes, op.scalar, bytes_of(op.type));
    operands.b = scalars.data();
  }
#ifdef NPUSIM_AVX2
  if (use_avx2) return compute_with_avx2(op, operands);
#endif
  compute(op, operands);
}

}  // namespace npusim::effects
