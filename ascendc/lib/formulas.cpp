#include "ascendc/lib/formulas.h"

#include <bit>
#include <cmath>
#include <initializer_list>
#include <numbers>

#include "ascendc/lib/rows.h"

namespace npusim::api::library {
namespace {

using Single = Piece<float>;
using Integers = LocalTensor<int32_t>;
using Coefficients = std::initializer_list<float>;  // from the highest power down

constexpr float pi = std::numbers::pi_v<float>;

Integers bits(const Floats& values) { return values.ReinterpretCast<int32_t>(); }
// A signed shift would keep the sign.
template <class T>
LocalTensor<uint32_t> unsigned_bits(const LocalTensor<T>& values) {
  return values.template ReinterpretCast<uint32_t>();
}

// dst = v * polynomial(v)
void times_polynomial(const Run& run, const Floats& dst, const Floats& v, Coefficients coefficients) {
  run.muls(dst, v, *coefficients.begin());
  for (const float* next = coefficients.begin() + 1; next != coefficients.end(); ++next) {
    run.adds(dst, dst, *next);
    run.mul(dst, dst, v);
  }
}

void polynomial(const Run& run, const Floats& dst, const Floats& v, Coefficients coefficients, float constant) {
  times_polynomial(run, dst, v, coefficients);
  run.adds(dst, dst, constant);
}

// v *= 1 + v^2 polynomial(v^2), in the first two temporaries
void odd_series(const Single& p, const Floats& v, Coefficients coefficients) {
  p.mul(p.temporary(0), v, v);
  polynomial(p, p.temporary(1), p.temporary(0), coefficients, 1);
  p.mul(v, v, p.temporary(1));
}

// Comparisons take whole repeats, so choices are made on the bits, with integer flags of 0 or 1.
template <class T>
void sign_flag(const Run& run, const Integers& flag, const LocalTensor<T>& v) {
  run.shift_right(unsigned_bits(flag), unsigned_bits(v), 31);
}
void negate_where(const Run& run, const Floats& dst, const Floats& v, const Integers& flag) {
  run.shift_left(unsigned_bits(flag), unsigned_bits(flag), 31);
  run.add(bits(dst), bits(v), flag);
}
// Overwrites `chosen`.
void replace_where(const Run& run, const Floats& dst, const Floats& chosen, const Integers& flag) {
  run.sub(bits(chosen), bits(chosen), bits(dst));
  run.mul(bits(chosen), bits(chosen), flag);
  run.add(bits(dst), bits(dst), bits(chosen));
}
// dst = numerator / v, for two different tensors
void reciprocal(const Run& run, const Floats& dst, const Floats& v, float numerator = 1) {
  run.fill(dst, numerator);
  run.div(dst, dst, v);
}

// dst = 1 + e^(factor v)
template <class T>
void one_plus_exp(const Run& run, const LocalTensor<T>& dst, const LocalTensor<T>& v, float factor) {
  run.muls(dst, v, factor);
  run.exp(dst, dst);
  run.adds(dst, dst, 1);
}

template <class T>
void sigmoid(const Piece<T>& p) {
  one_plus_exp(p, p.out, p.x, -1);
  p.fill(p.temporary(0), 1);
  p.div(p.out, p.temporary(0), p.out);
}

template <class T>
void swish(const Piece<T>& p) {
  one_plus_exp(p, p.out, p.x, -p.call.parameter);
  p.div(p.out, p.x, p.out);
}

void swiglu(const Single& p) {
  one_plus_exp(p, p.out, p.y, -p.call.parameter);
  p.div(p.out, p.y, p.out);
  p.mul(p.out, p.x, p.out);
}

constexpr float gelu_cubic = 0.044715F;
constexpr float gelu_slope = 1.5957691F;  // of the usual approximation by tanh, written as a sigmoid

void geglu(const Single& p) {
  p.mul(p.out, p.y, p.y);
  p.adds(p.out, p.out, 1 / gelu_cubic);
  p.mul(p.out, p.out, p.y);
  one_plus_exp(p, p.out, p.out, -gelu_cubic * gelu_slope);
  p.div(p.out, p.y, p.out);
  p.mul(p.out, p.x, p.out);
}

void reglu(const Single& p) {
  p.relu(p.out, p.y);
  p.mul(p.out, p.x, p.out);
}

// out = x sigmoid(slope v), where v is the first temporary
template <class T>
void gate(const Piece<T>& p, float slope) {
  const auto v = p.temporary(0);
  const auto rest = p.temporary(1);
  if (p.call.is_hurried) {
    one_plus_exp(p, v, v, -slope);
    return p.div(p.out, p.x, v);
  }
  p.muls(v, v, slope);
  p.mins(rest, v, 0);
  p.exp(rest, rest);
  p.abs(v, v);
  one_plus_exp(p, v, v, -1);
  p.div(v, p.x, v);
  p.mul(p.out, v, rest);
}

template <class T>
void gelu(const Piece<T>& p) {
  const auto v = p.temporary(0);
  p.mul(v, p.x, p.x);
  p.mul(v, v, p.x);
  p.muls(v, v, gelu_cubic);
  p.add(v, v, p.x);
  gate(p, gelu_slope);
}

template <class T>
void faster_gelu(const Piece<T>& p) {
  p.muls(p.temporary(0), p.x, 1.702F);
  gate(p, 1);
}

// x (sign(x) (0.5 - 0.1444 (min(0.7071 |x|, 1.769) - 1.769)^2) + 0.5)
template <class T>
void faster_gelu_v2(const Piece<T>& p) {
  const auto v = p.temporary(0);
  const auto sign = p.temporary(1);
  p.abs(v, p.x);
  p.muls(v, v, 0.7071F);
  p.mins(v, v, 1.769F);
  p.adds(v, v, -1.769F);
  p.mul(v, v, v);
  p.muls(v, v, -0.1444F);
  p.adds(v, v, 0.5F);
  p.muls(sign, p.x, 0x1p15F);
  p.muls(sign, sign, 0x1p15F);
  p.clamp(sign, sign, 1);
  p.mul(v, v, sign);
  p.adds(v, v, 0.5F);
  p.mul(p.out, p.x, v);
}

// (e^2x - 1) / (e^2x + 1), whose error near zero is that of the numbers near 1.
void tanh_by_exp(const Single& p, const Floats& dst, const Floats& power) {
  constexpr float saturation = 8.8F;
  p.clamp(power, p.x, saturation);
  p.muls(power, power, 2);
  p.exp(power, power);
  p.adds(dst, power, -1);
  p.adds(power, power, 1);
  p.div(dst, dst, power);
}

void hyperbolic_tangent(const Single& p) { tanh_by_exp(p, p.out, p.temporary(0)); }

void compensated_tanh(const Single& p) {
  constexpr float series_limit = 0.25F;
  const Floats series = p.temporary(2);
  const Floats is_small = p.temporary(0);
  p.clamp(series, p.x, series_limit);
  odd_series(p, series, {62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3});
  p.abs(is_small, p.x);
  p.adds(is_small, is_small, -series_limit);
  sign_flag(p, bits(is_small), is_small);
  tanh_by_exp(p, p.out, p.temporary(1));
  replace_where(p, p.out, series, bits(is_small));
}

// sinh or cosh. Squaring e^(x / 2) keeps the results that are within a factor of 2 of overflow.
template <bool is_odd>
void hyperbolic(const Single& p) {
  const Floats root = p.temporary(0);
  p.muls(root, p.x, 0.5F);
  p.exp(root, root);
  p.muls(p.out, root, 0.5F);
  p.mul(p.out, p.out, root);
  reciprocal(p, p.temporary(1), root, is_odd ? -0.5F : 0.5F);
  p.div(root, p.temporary(1), root);
  p.add(p.out, p.out, root);
}

void inverse_sinh(const Single& p) {
  const Floats root = p.temporary(0);
  p.abs(p.out, p.x);
  p.mul(root, p.x, p.x);
  p.adds(root, root, 1);
  p.sqrt(root, root);
  p.add(p.out, p.out, root);
  p.ln(p.out, p.out);
  sign_flag(p, bits(root), p.x);
  negate_where(p, p.out, p.out, bits(root));
}

void inverse_cosh(const Single& p) {
  p.adds(p.temporary(0), p.x, 1);
  p.adds(p.out, p.x, -1);
  p.mul(p.out, p.out, p.temporary(0));
  p.sqrt(p.out, p.out);
  p.add(p.out, p.out, p.x);
  p.ln(p.out, p.out);
}

// out = 1 + x, and the first temporary 1 - x
void around_one(const Single& p) {
  p.muls(p.temporary(0), p.x, -1);
  p.adds(p.temporary(0), p.temporary(0), 1);
  p.adds(p.out, p.x, 1);
}

void inverse_tanh(const Single& p) {
  around_one(p);
  p.div(p.out, p.out, p.temporary(0));
  p.ln(p.out, p.out);
  p.muls(p.out, p.out, 0.5F);
}

// out = x - turns * pi. Pi comes in parts whose products with `turns` are exact.
void take_turns(const Single& p, const Floats& turns) {
  p.muls(p.out, p.x, 1);
  for (const float part : {3.140625F, 9.670257568359375e-4F, 6.2771141529083252e-7F, 1.2154201e-10F}) {
    p.axpy(p.out, turns, -part);
  }
}

// Of an angle within a quarter turn.
void short_sine(const Single& p, const Floats& angle) {
  odd_series(p, angle, {-1.0F / 39916800, 1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6});
}

// sin(x + phase pi) = (-1)^k sin(x - (k - phase) pi)
template <bool is_cosine>
void sine(const Single& p) {
  const Floats turns = p.temporary(0);
  const Integers parity = bits(p.temporary(1));
  p.muls(turns, p.x, 1 / pi);
  if (is_cosine) p.adds(turns, turns, 0.5F);
  p.cast(turns, turns, RoundMode::CAST_RINT);
  p.cast(parity, turns);
  if (is_cosine) p.adds(turns, turns, -0.5F);
  take_turns(p, turns);
  negate_where(p, p.out, p.out, parity);
  short_sine(p, p.out);
}

// angle = tan(angle), within a quarter turn: a minimax fit of what is left when the poles are divided out.
void short_tangent(const Single& p, const Floats& angle) {
  constexpr float rest_of_half_pi = -4.37113883e-8F;
  const Floats factor = p.temporary(0);
  const Floats fit = p.temporary(1);
  p.mul(factor, angle, angle);
  polynomial(p, fit, factor, {-1.00163153e-5F, -1.6593103e-4F, -4.35224324e-3F, -0.177531086F}, 2.467401F);
  p.mul(fit, fit, angle);
  p.adds(factor, angle, pi / 2);
  p.adds(factor, factor, rest_of_half_pi);
  p.muls(angle, angle, -1);
  p.adds(angle, angle, pi / 2);
  p.adds(angle, angle, rest_of_half_pi);
  p.mul(angle, angle, factor);
  p.div(angle, fit, angle);
}

void tangent(const Single& p) {
  p.muls(p.temporary(0), p.x, 1 / pi);
  p.cast(p.temporary(0), p.temporary(0), RoundMode::CAST_RINT);
  take_turns(p, p.temporary(0));
  short_tangent(p, p.out);
}

// out = scale atan(v). The angle is halved until its tangent is below 0.42.
void angle_of(const Single& p, const Floats& v, int halvings, float scale) {
  const Floats root = p.temporary(0);
  p.clamp(p.out, v, 1e18F);
  for (int i = 0; i < halvings; ++i) {
    p.mul(root, p.out, p.out);
    p.adds(root, root, 1);
    p.sqrt(root, root);
    p.adds(root, root, 1);
    p.div(p.out, p.out, root);
  }
  odd_series(p, p.out, {-1.0F / 15, 1.0F / 13, -1.0F / 11, 1.0F / 9, -1.0F / 7, 1.0F / 5, -1.0F / 3});
  p.muls(p.out, p.out, scale * static_cast<float>(1 << halvings));
}

void inverse_tangent(const Single& p) { angle_of(p, p.x, 2, 1); }

void inverse_sine(const Single& p) {
  around_one(p);
  p.mul(p.out, p.out, p.temporary(0));
  p.sqrt(p.out, p.out);
  p.adds(p.out, p.out, 1);
  p.div(p.out, p.x, p.out);
  angle_of(p, p.out, 1, 2);
}

void inverse_cosine(const Single& p) {
  around_one(p);
  p.div(p.out, p.temporary(0), p.out);
  p.sqrt(p.out, p.out);
  angle_of(p, p.out, 2, 2);
}

// The quotients here and below are minimax fits, with relative errors of less than 2e-8.
void error_function(const Single& p) {
  constexpr float saturation = 3.92F;
  const Floats square = p.temporary(0);
  const Floats fit = p.temporary(1);
  p.clamp(p.out, p.x, saturation);
  p.mul(square, p.out, p.out);
  polynomial(p, fit, square, {2.05008004e-6F, 2.84883117e-4F, 3.76564255e-3F, 0.0527488017F, 0.190407086F},
             1.12837915F);
  p.mul(p.out, p.out, fit);
  polynomial(p, fit, square, {3.80916607e-5F, 1.16254137e-3F, 0.0149692681F, 0.114109365F, 0.502076627F}, 1);
  p.div(p.out, p.out, fit);
}

// e^(-z^2) R(z) / S(z) for z = |x|, and 2 less that for a negative x
void complementary_error_function(const Single& p) {
  constexpr float underflow = 10.1F;
  const Floats z = p.temporary(0);
  const Floats part = p.temporary(1);
  p.abs(z, p.x);
  p.mins(z, z, underflow);
  polynomial(p, p.out, z, {0.0327981613F, 0.22922667F, 0.731620696F, 1.23842629F}, 1);
  polynomial(p, part, z, {0.0581325286F, 0.406320094F, 1.32539949F, 2.40226597F, 2.36680603F}, 1);
  p.div(p.out, p.out, part);
  p.mul(part, z, z);
  p.muls(part, part, -1);
  p.exp(part, part);
  p.mul(p.out, p.out, part);
  p.muls(part, p.out, -1);
  p.adds(part, part, 2);
  sign_flag(p, bits(z), p.x);
  replace_where(p, p.out, part, bits(z));
}

constexpr int gamma_shift = 5;  // from which the asymptotic series are right to a float's last digit

// Leaves in the third temporary pi (x - the nearest whole number), and in the fourth whether x is negative.
void prepare_reflection(const Single& p) {
  const Floats angle = p.temporary(2);
  p.muls(angle, p.x, -1);
  p.relu(angle, angle);
  p.mins(bits(p.temporary(3)), bits(angle), 1);
  p.maxs(bits(p.temporary(3)), bits(p.temporary(3)), 0);
  p.cast(angle, p.x, RoundMode::CAST_RINT);
  p.sub(angle, p.x, angle);
  p.muls(angle, angle, pi);
}

void log_gamma(const Single& p) {
  const Floats a = p.temporary(0);
  const Floats b = p.temporary(1);
  const Floats z = p.temporary(2);
  const Floats shifted = p.temporary(3);
  p.abs(z, p.x);
  p.mins(z, z, 3e38F);
  p.adds(shifted, z, gamma_shift);
  reciprocal(p, a, shifted);
  p.mul(b, a, a);
  polynomial(p, p.out, b, {1.0F / 1260, -1.0F / 360}, 1.0F / 12);
  p.mul(p.out, p.out, a);
  p.adds(p.out, p.out, 0.918938533F);  // ln(2 pi) / 2
  p.ln(a, shifted);
  p.adds(b, shifted, -0.5F);
  p.mul(a, a, b);
  p.sub(a, a, shifted);
  p.add(p.out, p.out, a);
  for (int k = 0; k < gamma_shift; ++k) {
    p.adds(a, z, static_cast<float>(k));
    p.ln(a, a);
    p.sub(p.out, p.out, a);
  }
  // lgamma(x) = ln(pi / |x sin(pi x)|) - lgamma(-x)
  prepare_reflection(p);
  short_sine(p, z);
  p.abs(z, z);
  p.ln(z, z);
  p.abs(a, p.x);
  p.ln(a, a);
  p.add(z, z, a);
  p.add(z, z, p.out);
  p.muls(z, z, -1);
  p.adds(z, z, 1.144729886F);  // ln(pi)
  replace_where(p, p.out, z, bits(p.temporary(3)));
}

void digamma(const Single& p) {
  const Floats a = p.temporary(0);
  const Floats b = p.temporary(1);
  const Floats angle = p.temporary(2);
  const Integers is_negative = bits(p.temporary(3));
  const Floats z = p.temporary(4);
  // digamma(x) = digamma(1 - x) - pi / tan(pi x)
  prepare_reflection(p);
  p.cast(a, is_negative);
  p.abs(z, p.x);
  p.add(z, z, a);
  p.adds(b, z, gamma_shift);
  reciprocal(p, a, b);
  p.ln(p.out, b);
  p.axpy(p.out, a, -0.5F);
  p.mul(a, a, a);
  times_polynomial(p, b, a, {1.0F / 240, -1.0F / 252, 1.0F / 120, -1.0F / 12});
  p.add(p.out, p.out, b);
  for (int k = 0; k < gamma_shift; ++k) {
    p.adds(b, z, static_cast<float>(k));
    reciprocal(p, a, b);
    p.sub(p.out, p.out, a);
  }
  short_tangent(p, angle);
  reciprocal(p, a, angle, pi);
  p.mul(bits(a), bits(a), is_negative);
  p.sub(p.out, p.out, a);
}

template <class T>
void plain_exponential(const Piece<T>& p) {
  p.exp(p.out, p.x);
}

// e^floor(x) times the Taylor series of what is left
void exponential(const Single& p) {
  const auto terms = static_cast<int>(p.call.parameter);
  const Floats whole = p.temporary(0);
  const Floats rest = p.temporary(1);
  p.clamp(rest, p.x, 200);
  p.cast(whole, rest, RoundMode::CAST_FLOOR);
  p.sub(rest, rest, whole);
  p.exp(whole, whole);
  p.fill(p.out, 1);
  for (int term = terms; term > 0; --term) {
    p.mul(p.out, p.out, rest);
    p.muls(p.out, p.out, 1.0F / static_cast<float>(term));
    p.adds(p.out, p.out, 1);
  }
  p.mul(p.out, p.out, whole);
}

template <class T>
void logarithm(const Piece<T>& p) {
  p.ln(p.out, p.x);
  if (p.call.function == Function::Log2) p.muls(p.out, p.out, std::numbers::log2e_v<float>);
  if (p.call.function == Function::Log10) p.muls(p.out, p.out, std::numbers::log10e_v<float>);
}

// e^(y ln x), with the special cases of C's pow.
void power(const Single& p) {
  constexpr int32_t infinity_bits = 0x7F800000;
  const Floats a = p.temporary(0);
  const Floats b = p.temporary(1);
  const Floats base = p.temporary(2);
  const Integers is_fraction = bits(p.temporary(3));
  const Integers flips = bits(p.temporary(4));
  p.abs(a, p.y);
  p.mins(a, a, 0x1p25F);  // all larger floats are even
  p.cast(b, a, RoundMode::CAST_FLOOR);
  p.cast(flips, b);
  p.sub(b, a, b);
  p.mins(is_fraction, bits(b), 1);
  // The result is negative if the base is, and the exponent is odd.
  sign_flag(p, bits(b), p.x);
  p.mul(flips, flips, bits(b));
  p.mul(is_fraction, is_fraction, bits(b));
  p.mul(bits(b), flips, is_fraction);
  p.sub(flips, flips, bits(b));
  // A finite base keeps its sign under a fraction, so that its logarithm is NaN.
  p.abs(base, p.x);
  p.muls(bits(b), bits(base), -1);
  p.adds(bits(b), bits(b), infinity_bits);
  p.mins(bits(b), bits(b), 1);
  p.mul(is_fraction, is_fraction, bits(b));
  negate_where(p, base, base, is_fraction);
  p.ln(base, base);
  // A factor of zero wins over an infinity or a NaN.
  p.mins(bits(a), bits(a), 1);
  p.mul(bits(base), bits(base), bits(a));
  p.abs(a, base);
  p.mins(bits(a), bits(a), 1);
  p.mul(bits(a), bits(a), bits(p.y));
  p.mul(base, base, a);
  p.exp(base, base);
  negate_where(p, p.out, base, flips);
}

template <RoundMode mode>
void rounded(const Single& p) {
  p.cast(p.out, p.x, mode);
}

void fraction(const Single& p) {
  p.cast(p.out, p.x, RoundMode::CAST_TRUNC);
  p.sub(p.out, p.x, p.out);
}

void modulus(const Single& p) {
  p.div(p.out, p.x, p.y);
  p.cast(p.out, p.out, RoundMode::CAST_TRUNC);
  p.mul(p.out, p.out, p.y);
  p.sub(p.out, p.x, p.out);
}

// Even the smallest number passes 1.
template <class T>
void signum(const Piece<T>& p) {
  constexpr float large = std::is_same_v<T, half> ? 0x1p15F : 0x1p100F;
  p.muls(p.out, p.x, large);
  p.muls(p.out, p.out, large);
  p.clamp(p.out, p.out, 1);
}

template <class T>
void clamp_one_side(const Piece<T>& p) {
  p.call.function == Function::ClampMax ? p.mins(p.out, p.x, p.call.parameter) : p.maxs(p.out, p.x, p.call.parameter);
}

void scale_and_add(const Single& p) {
  p.muls(p.temporary(0), p.x, p.call.parameter);
  p.add(p.out, p.temporary(0), p.y);
}

int bits_of_largest_exponent(const Piece<int32_t>& piece) {
  float largest = std::fabs(static_cast<float>(piece.call.y.number));
  if (piece.call.y.tensor.is_given) {
    const MaskScope mask;
    const Floats sizes = piece.temporary(0).ReinterpretCast<float>();
    const Floats result = piece.temporary(1).ReinterpretCast<float>();
    const Grid<float> row{sizes, 0};
    piece.cast(sizes, piece.y);
    piece.abs(sizes, sizes);
    reduce_rows(Binary::Max, {1, piece.n}, result, row, row);
    vector_to_scalar();
    largest = result.GetValue(0);
    scalar_to_vector();
  }
  return std::min<int>(std::bit_width(static_cast<uint64_t>(largest)), 32);
}

}  // namespace

// NOLINTNEXTLINE(readability-function-size): a table, in which the compiler finds a missing row
Formula formula_of(const Elementwise& call) {
  using enum Function;
  const auto either = [&](auto in_float, auto in_half) {
    return Formula{2, in_float, call.is_precise ? nullptr : in_half};
  };
  switch (call.function) {
    case Acos:
      return {2, inverse_cosine};
    case Acosh:
      return {1, inverse_cosh};
    case Asin:
      return {2, inverse_sine};
    case Asinh:
      return {1, inverse_sinh};
    case Atan:
      return {2, inverse_tangent};
    case Atanh:
      return {1, inverse_tanh};
    case Axpy:
      return {1, scale_and_add};
    case Ceil:
      return {0, rounded<RoundMode::CAST_CEIL>};
    case ClampMax:
    case ClampMin:
      return {0, clamp_one_side<float>, clamp_one_side<half>};
    case Cos:
      return {2, sine<true>};
    case Cosh:
      return {2, hyperbolic<false>};
    case Digamma:
      return {5, digamma};
    case Erf:
      return {2, error_function};
    case Erfc:
      return {2, complementary_error_function};
    case Exp:
      return call.parameter == 0 ? Formula{0, plain_exponential<float>, plain_exponential<half>}
                                 : Formula{2, exponential};
    case FasterGelu:
      return either(faster_gelu<float>, faster_gelu<half>);
    case FasterGeluV2:
      return either(faster_gelu_v2<float>, faster_gelu_v2<half>);
    case Floor:
      return {0, rounded<RoundMode::CAST_FLOOR>};
    case Fmod:
      return {0, modulus};
    case Frac:
      return {0, fraction};
    case GeGLU:
      return {0, geglu};
    case Gelu:
      return either(gelu<float>, gelu<half>);
    case Lgamma:
      return {4, log_gamma};
    case Log:
    case Log10:
      return {0, logarithm<float>, logarithm<half>};
    case Log2:
      return {0, logarithm<float>};
    case Power:
      return {5, power};
    case ReGlu:
      return {0, reglu};
    case Round:
      return {0, rounded<RoundMode::CAST_RINT>};
    case Sigmoid:
      return {1, sigmoid<float>, sigmoid<half>};
    case Sign:
      return {0, signum<float>, signum<half>};
    case Silu:
    case Swish:
      return {0, swish<float>, swish<half>};
    case Sin:
      return {2, sine<false>};
    case Sinh:
      return {2, hyperbolic<true>};
    case SwiGLU:
      return {0, swiglu};
    case Tan:
      return {2, tangent};
    case Tanh:
      return call.is_precise ? Formula{3, compensated_tanh} : Formula{1, hyperbolic_tangent};
    case Trunc:
      return {0, rounded<RoundMode::CAST_TRUNC>};
    case Xor:
      break;
  }
  return {1, nullptr};
}

void exclusive_or(const Piece<int16_t>& p) {
  p.bit_and(p.temporary(0), p.x, p.y);
  p.bit_not(p.temporary(0), p.temporary(0));
  p.bit_or(p.out, p.x, p.y);
  p.bit_and(p.out, p.out, p.temporary(0));
}

// By squaring. A negative exponent gives the quotient's whole part.
void integer_power(const Piece<int32_t>& p) {
  const int exponent_bits = bits_of_largest_exponent(p);
  const Integers base = p.temporary(0);
  const Integers exponent = p.temporary(1);
  const Integers factor = p.temporary(2);
  const auto flag_of_bit = [&](const Integers& flag, const Integers& v, int bit) {
    p.shift_left(unsigned_bits(flag), unsigned_bits(v), 31 - bit);
    sign_flag(p, flag, flag);
  };
  // Under a negative exponent, any base but 1 and -1 counts as 0.
  p.mins(base, p.x, 2);
  p.maxs(base, base, -2);
  flag_of_bit(base, base, 0);
  p.adds(base, base, -1);
  sign_flag(p, factor, p.y);
  p.mul(base, base, factor);
  p.adds(base, base, 1);
  p.mul(base, base, p.x);
  p.muls(exponent, p.y, -1);
  p.max(exponent, exponent, p.y);
  p.fill(p.out, 1);
  for (int bit = 0; bit < exponent_bits; ++bit) {
    // out += out (base - 1) where the bit is set
    flag_of_bit(factor, exponent, bit);
    p.mul(factor, factor, p.out);
    p.sub(p.out, p.out, factor);
    p.mul(factor, factor, base);
    p.add(p.out, p.out, factor);
    p.mul(base, base, base);
  }
}

}  // namespace npusim::api::library
