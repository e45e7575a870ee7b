#pragma once

// The error and gamma functions.

#include "ascendc/lib/formulas/angles.h"

namespace npusim::api::library::formulas {

// The quotients here and below are minimax fits, with relative errors of less than 2e-8.
void error_function(const auto& p) {
  constexpr float saturation = 3.92F;
  const auto square = p.temporary(0);
  const auto fit = p.temporary(1);
  p.clamp(p.out, p.x, saturation);
  p.mul(square, p.out, p.out);
  polynomial(p, fit, square, {2.05008004e-6F, 2.84883117e-4F, 3.76564255e-3F, 0.0527488017F, 0.190407086F},
             1.12837915F);
  p.mul(p.out, p.out, fit);
  polynomial(p, fit, square, {3.80916607e-5F, 1.16254137e-3F, 0.0149692681F, 0.114109365F, 0.502076627F}, 1);
  p.div(p.out, p.out, fit);
}

// e^(-z^2) R(z) / S(z) for z = |x|, and 2 less that for a negative x
void complementary_error_function(const auto& p) {
  constexpr float underflow = 10.1F;
  const auto z = p.temporary(0);
  const auto part = p.temporary(1);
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

inline constexpr int gamma_shift = 5;  // from which the asymptotic series are right to a float's last digit

// Leaves in the third temporary pi (x - the nearest whole number), and in the fourth whether x is negative.
void prepare_reflection(const auto& p) {
  const auto angle = p.temporary(2);
  p.muls(angle, p.x, -1);
  p.relu(angle, angle);
  p.mins(bits(p.temporary(3)), bits(angle), 1);
  p.maxs(bits(p.temporary(3)), bits(p.temporary(3)), 0);
  p.cast(angle, p.x, RoundMode::CAST_RINT);
  p.sub(angle, p.x, angle);
  p.muls(angle, angle, pi);
}

void log_gamma(const auto& p) {
  const auto a = p.temporary(0);
  const auto b = p.temporary(1);
  const auto z = p.temporary(2);
  const auto shifted = p.temporary(3);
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

void digamma(const auto& p) {
  const auto a = p.temporary(0);
  const auto b = p.temporary(1);
  const auto angle = p.temporary(2);
  const auto is_negative = bits(p.temporary(3));
  const auto z = p.temporary(4);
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

}  // namespace npusim::api::library::formulas
