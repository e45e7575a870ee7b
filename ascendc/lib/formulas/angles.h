#pragma once

// The trigonometric and hyperbolic functions, and their inverses.

#include "ascendc/lib/formulas/piece.h"

namespace npusim::api::library::formulas {

// (e^2x - 1) / (e^2x + 1), whose error near zero is that of the numbers near 1.
void tanh_by_exp(const auto& p, const auto& dst, const auto& power) {
  constexpr float saturation = 8.8F;
  p.clamp(power, p.x, saturation);
  p.muls(power, power, 2);
  p.exp(power, power);
  p.adds(dst, power, -1);
  p.adds(power, power, 1);
  p.div(dst, dst, power);
}

void hyperbolic_tangent(const auto& p) { tanh_by_exp(p, p.out, p.temporary(0)); }

void compensated_tanh(const auto& p) {
  constexpr float series_limit = 0.25F;
  const auto series = p.temporary(2);
  const auto is_small = p.temporary(0);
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
void hyperbolic(const auto& p) {
  const auto root = p.temporary(0);
  p.muls(root, p.x, 0.5F);
  p.exp(root, root);
  p.muls(p.out, root, 0.5F);
  p.mul(p.out, p.out, root);
  reciprocal(p, p.temporary(1), root, is_odd ? -0.5F : 0.5F);
  p.div(root, p.temporary(1), root);
  p.add(p.out, p.out, root);
}

void inverse_sinh(const auto& p) {
  const auto root = p.temporary(0);
  p.abs(p.out, p.x);
  p.mul(root, p.x, p.x);
  p.adds(root, root, 1);
  p.sqrt(root, root);
  p.add(p.out, p.out, root);
  p.ln(p.out, p.out);
  sign_flag(p, bits(root), p.x);
  negate_where(p, p.out, p.out, bits(root));
}

void inverse_cosh(const auto& p) {
  p.adds(p.temporary(0), p.x, 1);
  p.adds(p.out, p.x, -1);
  p.mul(p.out, p.out, p.temporary(0));
  p.sqrt(p.out, p.out);
  p.add(p.out, p.out, p.x);
  p.ln(p.out, p.out);
}

// out = 1 + x, and the first temporary 1 - x
void around_one(const auto& p) {
  p.muls(p.temporary(0), p.x, -1);
  p.adds(p.temporary(0), p.temporary(0), 1);
  p.adds(p.out, p.x, 1);
}

void inverse_tanh(const auto& p) {
  around_one(p);
  p.div(p.out, p.out, p.temporary(0));
  p.ln(p.out, p.out);
  p.muls(p.out, p.out, 0.5F);
}

// out = x - turns * pi. Pi comes in parts whose products with `turns` are exact.
void take_turns(const auto& p, const auto& turns) {
  p.muls(p.out, p.x, 1);
  for (const float part : {3.140625F, 9.670257568359375e-4F, 6.2771141529083252e-7F, 1.2154201e-10F}) {
    p.axpy(p.out, turns, -part);
  }
}

// Of an angle within a quarter turn.
void short_sine(const auto& p, const auto& angle) {
  odd_series(p, angle, {-1.0F / 39916800, 1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6});
}

// sin(x + phase pi) = (-1)^k sin(x - (k - phase) pi)
template <bool is_cosine>
void sine(const auto& p) {
  const auto turns = p.temporary(0);
  const auto parity = bits(p.temporary(1));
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
void short_tangent(const auto& p, const auto& angle) {
  constexpr float rest_of_half_pi = -4.37113883e-8F;
  const auto factor = p.temporary(0);
  const auto fit = p.temporary(1);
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

void tangent(const auto& p) {
  p.muls(p.temporary(0), p.x, 1 / pi);
  p.cast(p.temporary(0), p.temporary(0), RoundMode::CAST_RINT);
  take_turns(p, p.temporary(0));
  short_tangent(p, p.out);
}

// out = scale atan(v). The angle is halved until its tangent is below 0.42.
void angle_of(const auto& p, const auto& v, int halvings, float scale) {
  const auto root = p.temporary(0);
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

void inverse_tangent(const auto& p) { angle_of(p, p.x, 2, 1); }

void inverse_sine(const auto& p) {
  around_one(p);
  p.mul(p.out, p.out, p.temporary(0));
  p.sqrt(p.out, p.out);
  p.adds(p.out, p.out, 1);
  p.div(p.out, p.x, p.out);
  angle_of(p, p.out, 1, 2);
}

void inverse_cosine(const auto& p) {
  around_one(p);
  p.div(p.out, p.temporary(0), p.out);
  p.sqrt(p.out, p.out);
  angle_of(p, p.out, 2, 2);
}

}  // namespace npusim::api::library::formulas
