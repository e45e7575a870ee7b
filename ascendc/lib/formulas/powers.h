#pragma once

// Exponentials, logarithms and powers, and the functions that round or limit.

#include "ascendc/lib/formulas/piece.h"

namespace npusim::api::library::formulas {

void plain_exponential(const auto& p) { p.exp(p.out, p.x); }

// e^floor(x) times the Taylor series of what is left
void exponential(const auto& p) {
  const auto terms = static_cast<int>(p.call.parameter);
  const auto whole = p.temporary(0);
  const auto rest = p.temporary(1);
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

void logarithm(const auto& p) {
  p.ln(p.out, p.x);
  if (p.call.function == Function::Log2) p.muls(p.out, p.out, std::numbers::log2e_v<float>);
  if (p.call.function == Function::Log10) p.muls(p.out, p.out, std::numbers::log10e_v<float>);
}

// e^(y ln x), with the special cases of C's pow.
void power(const auto& p) {
  constexpr int32_t infinity_bits = 0x7F800000;
  const auto a = p.temporary(0);
  const auto b = p.temporary(1);
  const auto base = p.temporary(2);
  const auto is_fraction = bits(p.temporary(3));
  const auto flips = bits(p.temporary(4));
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
void rounded(const auto& p) {
  p.cast(p.out, p.x, mode);
}

void fraction(const auto& p) {
  p.cast(p.out, p.x, RoundMode::CAST_TRUNC);
  p.sub(p.out, p.x, p.out);
}

void modulus(const auto& p) {
  p.div(p.out, p.x, p.y);
  p.cast(p.out, p.out, RoundMode::CAST_TRUNC);
  p.mul(p.out, p.out, p.y);
  p.sub(p.out, p.x, p.out);
}

// Even the smallest number passes 1.
template <class T, class Steps>
void signum(const Piece<T, Steps>& p) {
  constexpr float large = std::is_same_v<T, half> ? 0x1p15F : 0x1p100F;
  p.muls(p.out, p.x, large);
  p.muls(p.out, p.out, large);
  p.clamp(p.out, p.out, 1);
}

void clamp_one_side(const auto& p) {
  p.call.function == Function::ClampMax ? p.mins(p.out, p.x, p.call.parameter) : p.maxs(p.out, p.x, p.call.parameter);
}

void scale_and_add(const auto& p) {
  p.muls(p.temporary(0), p.x, p.call.parameter);
  p.add(p.out, p.temporary(0), p.y);
}

}  // namespace npusim::api::library::formulas
