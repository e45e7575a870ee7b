#pragma once

// Sigmoid, and the activations that are made of it.

#include "ascendc/lib/formulas/piece.h"

namespace npusim::api::library::formulas {

// dst = 1 + e^(factor v)
void one_plus_exp(const auto& run, const auto& dst, const auto& v, float factor) {
  run.muls(dst, v, factor);
  run.exp(dst, dst);
  run.adds(dst, dst, 1);
}

void sigmoid(const auto& p) {
  one_plus_exp(p, p.out, p.x, -1);
  p.fill(p.temporary(0), 1);
  p.div(p.out, p.temporary(0), p.out);
}

void swish(const auto& p) {
  one_plus_exp(p, p.out, p.x, -p.call.parameter);
  p.div(p.out, p.x, p.out);
}

void swiglu(const auto& p) {
  one_plus_exp(p, p.out, p.y, -p.call.parameter);
  p.div(p.out, p.y, p.out);
  p.mul(p.out, p.x, p.out);
}

inline constexpr float gelu_cubic = 0.044715F;
inline constexpr float gelu_slope = 1.5957691F;  // of the usual approximation by tanh, written as a sigmoid

void geglu(const auto& p) {
  p.mul(p.out, p.y, p.y);
  p.adds(p.out, p.out, 1 / gelu_cubic);
  p.mul(p.out, p.out, p.y);
  one_plus_exp(p, p.out, p.out, -gelu_cubic * gelu_slope);
  p.div(p.out, p.y, p.out);
  p.mul(p.out, p.x, p.out);
}

void reglu(const auto& p) {
  p.relu(p.out, p.y);
  p.mul(p.out, p.x, p.out);
}

// x sigmoid(v), as e^min(v, 0) x / (1 + e^-|v|), in which nothing overflows.
void gelu(const auto& p) {
  const auto v = p.temporary(0);
  const auto rest = p.temporary(1);
  p.mul(v, p.x, p.x);
  p.mul(v, v, p.x);
  p.muls(v, v, gelu_cubic);
  p.add(v, v, p.x);
  p.muls(v, v, gelu_slope);
  p.mins(rest, v, 0);
  p.exp(rest, rest);
  p.abs(v, v);
  one_plus_exp(p, v, v, -1);
  p.div(v, p.x, v);
  p.mul(p.out, v, rest);
}

void faster_gelu(const auto& p) {
  one_plus_exp(p, p.temporary(0), p.x, -1.702F);
  p.div(p.out, p.x, p.temporary(0));
}

// x (sign(x) (0.5 - 0.1444 (min(0.7071 |x|, 1.769) - 1.769)^2) + 0.5)
void faster_gelu_v2(const auto& p) {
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

}  // namespace npusim::api::library::formulas
