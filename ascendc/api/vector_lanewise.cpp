#include "ascendc/api/vector_lanewise.h"

#include <bit>
#include <cmath>

#include "ascendc/api/core_state.h"
#include "ascendc/api/lanes.h"

namespace npusim::api::lanes {
namespace {

using enum Lanewise;
using library::InPlace;

// Of the first functions, which are one instruction each.
constexpr std::array plain_codes = {
    Code::Add, Code::Sub, Code::Mul, Code::Div,   Code::Max,    Code::Min,       Code::And,        Code::Or,
    Code::Xor, Code::Not, Code::Neg, Code::Prelu, Code::AbsSub, Code::ShiftLeft, Code::ShiftRight, Code::MulAdd};
static_assert(plain_codes.size() == index_of(Fma) + 1);

// Scaled by the larger, so that no square overflows. An infinity wins over a NaN.
Register hypotenuse(Register a, Register b) {
  a = apply(Code::Abs, a);
  b = apply(Code::Abs, b);
  const Register larger = apply(Code::Max, a, b);
  const Register ratio = apply(Code::Min, a, b) / larger;
  const Register length = larger * apply(Code::Sqrt, ratio * ratio + 1);
  const Predicate is_infinite =
      combine(Code::Or, compare(a, Comparison::Equal, HUGE_VAL), compare(b, Comparison::Equal, HUGE_VAL));
  return select(is_infinite, constant(a.type, HUGE_VAL),
                select(compare(larger, Comparison::Less, 0x1p-126), larger, length));
}

// By squaring. A negative exponent gives the quotient's whole part.
Register whole_power(Register base, Register exponent, int64_t exponent_bits, bool is_signed) {
  const Register one = constant(base.type, 1);
  if (is_signed) {
    const Predicate vanishes = combine(Code::And, compare(exponent, Comparison::Less, 0),
                                       compare(apply(Code::Abs, base), Comparison::NotEqual, 1));
    base = select(vanishes, constant(base.type, 0), base);
    exponent = apply(Code::Abs, exponent);
  }
  Register result = one;
  for_passes(exponent_bits, [&](int64_t /*bit*/) {
    result = select(compare(exponent & one, Comparison::NotEqual, 0), result * base, result);
    base = base * base;
    exponent = exponent >> 1;
  });
  return result;
}

Predicate truth_of(Lanewise function, Register a, Register b) {
  const auto is_true = [](Register value) { return compare(value, Comparison::NotEqual, 0); };
  const auto size = [&] { return apply(Code::Max, a, a * -1); };
  if (function == IsNan) return compare(a, Comparison::NotEqual, a);
  if (function == IsInf) return compare(size(), Comparison::Equal, HUGE_VAL);
  if (function == IsFinite) return compare(size(), Comparison::Less, HUGE_VAL);
  if (function == LogicalNot) return compare(a, Comparison::Equal, 0);
  return combine(function == LogicalAnd ? Code::And : (function == LogicalOr ? Code::Or : Code::Xor), is_true(a),
                 is_true(b));
}

// A source, as the function sees it in each pass.
class Stream {
 public:
  Stream(const LaneSource& source, DType type, Stride stride) : source_(source), stride_(stride) {
    if (source.is_number) fixed_ = filled(type, source.bits);
    if (source.is_single) fixed_ = load_one(source.tensor);
  }

  Register at(int64_t first, Bytes width) const {
    return moves() ? load(Place(source_.tensor)[first], width) : Register{fixed_.tag, fixed_.type, width};
  }
  Register in_repeat(int64_t repeat, Predicate mask) const {
    if (!moves()) return fixed_;
    const Place start = source_.tensor;
    return load_blocks({start.offset + repeat * stride_.repeat * block_bytes, start.type}, stride_.block, mask);
  }

 private:
  bool moves() const { return source_.tensor.is_given && !source_.is_single; }

  const LaneSource& source_;
  Stride stride_;
  Register fixed_;
};

class LanewiseFunction {
 public:
  LanewiseFunction(const LanewiseCall& call, const Strides& strides)
      : call_(call),
        strides_(strides),
        width_(lane_width()),
        a_(call.a, call.type, strides.src0),
        b_(call.b, call.type, strides.src1),
        c_(call.c, call.function == AddDeqRelu ? DType::Fp32 : call.type, {}) {}

  void run(int64_t count) const {
    for_pieces(count, repeat_bytes / width_, [&](int64_t first, int64_t some) {
      const Register a = a_.at(first, width_);
      const Register b = b_.at(first, width_);
      const Place dst = Place(call_.dst)[first];
      if (call_.function == Compare) return store_comparison(first, a, b, first_lanes(width_, some));
      if (call_.function != MultiplyWide) return store(dst, compute(first, a, b), some, store_rounding());
      const auto [low, high] = multiply_wide(a, b);
      store(dst, low, some);
      store(Place(call_.second_dst)[first], high, some);
    });
  }

  void run_repeats(const isa::VectorMask& mask, int64_t repeats) const {
    const int64_t lanes = repeat_bytes / width_;
    const auto count = static_cast<int64_t>(mask.low);
    for_passes(mask.is_counter ? ceil_div(count, lanes) : repeats, [&](int64_t repeat) {
      const Predicate on = mask.is_counter ? first_lanes(width_, count - repeat * lanes) : chosen_lanes(width_);
      const Register a = a_.in_repeat(repeat, on);
      const Register b = b_.in_repeat(repeat, on);
      if (call_.function == Compare) return store_comparison(repeat * lanes, a, b, on);
      const Place dst{Place(call_.dst).offset + repeat * strides_.dst.repeat * block_bytes, call_.dst.type};
      store_blocks(dst, compute(repeat * lanes, a, b), strides_.dst.block, on);
    });
  }

 private:
  // Halves go through floats in some, and bytes cannot be multiplied.
  Bytes lane_width() const {
    if (call_.function == ExpSub || call_.function == Hypot) return sizeof(float);
    return std::max<Bytes>(bytes_of(call_.type), call_.function == IntegerPower ? 2 : 1);
  }
  Rounding store_rounding() const { return call_.function == MulsCast ? Rounding::NearestAway : Rounding::NearestEven; }

  void store_comparison(int64_t first, Register a, Register b, Predicate on) const {
    store_bits(Place(call_.dst).offset + first / 8,
               combine(Code::And, compare(a, static_cast<Comparison>(call_.mode), b), on));
  }

  Register power(Register a, Register b) const {
    const bool is_signed = a.type == DType::Int8 || a.type == DType::Int16 || a.type == DType::Int32;
    const int64_t known = call_.b.is_number ? static_cast<int64_t>(std::bit_width(call_.b.bits)) : bits_of(a.type);
    const DType wide = bits_of(a.type) > 8 ? a.type : (is_signed ? DType::Int16 : DType::Uint16);
    return whole_power(convert(a, wide), convert(b, wide), known, is_signed).as(a.type);
  }

  Register compute(int64_t first, Register a, Register b) const {
    const Lanewise function = call_.function;
    if (function == Select) return select(load_bits(Place(call_.c.tensor).offset + first / 8, width_), a, b);
    const Register c = c_.at(first, width_);
    if (function <= Fma) return apply(plain_codes[index_of(function)], a, b, c);
    switch (function) {
      case Copy:
        return a;
      case Truncate:
        return round_to_whole(a, static_cast<Rounding>(call_.mode));
      case Clamp:
        return apply(Code::Min, apply(Code::Max, a, b), c);
      case Sign:
        return apply(Code::Min, apply(Code::Max, a, -1), 1);
      case ExpSub:
        return apply(Code::ExpSub, convert(a, DType::Fp32), convert(b, DType::Fp32));
      case MulsCast:
        return a * b;
      case AddDeqRelu:
        return apply(Code::Relu, convert(a + b, DType::Fp32) * c);
      case Hypot:
        return hypotenuse(convert(a, DType::Fp32), convert(b, DType::Fp32));
      case IntegerPower:
        return power(a, b);
      case Where:
        return select(compare(c, Comparison::NotEqual, 0), a, b);
      default:
        return select(truth_of(function, a, b), constant(call_.dst.type, 1), constant(call_.dst.type, 0));
    }
  }

  const LanewiseCall& call_;
  const Strides& strides_;
  Bytes width_;
  Stream a_;
  Stream b_;
  Stream c_;
};

// With repeats only the first elements are judged here, and the rest as they are reached.
bool check_lanewise(const LanewiseCall& call, int64_t count) {
  library::Call checked(call.name);
  const auto check_source = [&](const char* role, const LaneSource& source, int64_t elements) {
    checked.reads(role, source.tensor, source.is_single ? 1 : elements);
    if (!source.is_single) checked.aligned(role, source.tensor);
  };
  const auto holding_bits = [&](const Tensor& tensor) { return ceil_div(count, bits_of(tensor.type)); };
  checked.within("the count", count, 0);
  check_source("the source", call.a, count);
  check_source("the second source", call.b, count);
  check_source("the third source", call.c, call.function == Select ? holding_bits(call.c.tensor) : count);
  const InPlace rule = call.dst.width() > bytes_of(call.type) ? InPlace::Breaks : InPlace::Allowed;
  checked.writes("the destination", call.dst, call.function == Compare ? holding_bits(call.dst) : count, rule)
      .aligned("the destination", call.dst)
      .writes("the second destination", call.second_dst, count, rule)
      .aligned("the second destination", call.second_dst);
  return static_cast<bool>(checked);
}

}  // namespace
}  // namespace npusim::api::lanes

void npusim::api::lanewise(const LanewiseCall& call, const Lanes& lanes, const Strides& strides, Line line) {
  const bool counts = lanes.kind == Lanes::Kind::Count;
  if (!lanes::check_lanewise(call, counts ? static_cast<int64_t>(lanes.mask.low) : 1)) return;
  const std::optional<isa::VectorMask> mask = counts ? isa::VectorMask{} : take_mask(call.name, lanes, call.type, line);
  if (!mask) return;
  const lanes::Function function(line);
  const lanes::LanewiseFunction body(call, strides);
  counts ? body.run(static_cast<int64_t>(lanes.mask.low)) : body.run_repeats(*mask, lanes.repeats);
}
