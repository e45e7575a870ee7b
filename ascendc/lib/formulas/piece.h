#pragma once

// What the formulas of the elementwise functions are written with. Each serves both chips: `p` is a Piece, whose steps
// are calls on tensors for Atlas A2, and instructions on registers for Ascend 950.

#include <initializer_list>
#include <numbers>

#include "ascendc/api/scalar.h"
#include "ascendc/lib/elementwise.h"

namespace npusim::api::library::formulas {

using AscendC::RoundMode;
using Coefficients = std::initializer_list<float>;  // from the highest power down

inline constexpr float pi = std::numbers::pi_v<float>;

// Where a function may work in place, its formula is done with x and y before it writes `out`.
template <class T, class Steps>
struct Piece : Steps {
  using Operand = typename Steps::template Operand<T>;

  Operand out;
  Operand x;
  Operand y;
  Operand spare;
  int64_t pitch;  // between temporaries
  const Elementwise& call;

  Operand temporary(int index) const { return spare[index * pitch]; }

  void clamp(const Operand& dst, const Operand& src, float limit) const {
    this->mins(dst, src, limit);
    this->maxs(dst, dst, -limit);
  }
};

template <class Steps>
struct Formula {
  int temporaries;
  void (*in_float)(const Piece<float, Steps>&);
  void (*in_half)(const Piece<half, Steps>&) = nullptr;  // if not, half goes through float
};

auto bits(const auto& values) { return values.template ReinterpretCast<int32_t>(); }
// A signed shift would keep the sign.
auto unsigned_bits(const auto& values) { return values.template ReinterpretCast<uint32_t>(); }

// dst = v * polynomial(v)
void times_polynomial(const auto& run, const auto& dst, const auto& v, Coefficients coefficients) {
  run.muls(dst, v, *coefficients.begin());
  for (const float* next = coefficients.begin() + 1; next != coefficients.end(); ++next) {
    run.adds(dst, dst, *next);
    run.mul(dst, dst, v);
  }
}

void polynomial(const auto& run, const auto& dst, const auto& v, Coefficients coefficients, float constant) {
  times_polynomial(run, dst, v, coefficients);
  run.adds(dst, dst, constant);
}

// v *= 1 + v^2 polynomial(v^2), in the first two temporaries
void odd_series(const auto& p, const auto& v, Coefficients coefficients) {
  p.mul(p.temporary(0), v, v);
  polynomial(p, p.temporary(1), p.temporary(0), coefficients, 1);
  p.mul(v, v, p.temporary(1));
}

// Comparisons take whole repeats, so choices are made on the bits, with integer flags of 0 or 1.
void sign_flag(const auto& run, const auto& flag, const auto& v) {
  run.shift_right(unsigned_bits(flag), unsigned_bits(v), 31);
}
void negate_where(const auto& run, const auto& dst, const auto& v, const auto& flag) {
  run.shift_left(unsigned_bits(flag), unsigned_bits(flag), 31);
  run.add(bits(dst), bits(v), flag);
}
// Overwrites `chosen`.
void replace_where(const auto& run, const auto& dst, const auto& chosen, const auto& flag) {
  run.sub(bits(chosen), bits(chosen), bits(dst));
  run.mul(bits(chosen), bits(chosen), flag);
  run.add(bits(dst), bits(dst), bits(chosen));
}
// dst = numerator / v, for two different tensors
void reciprocal(const auto& run, const auto& dst, const auto& v, float numerator = 1) {
  run.fill(dst, numerator);
  run.div(dst, dst, v);
}

}  // namespace npusim::api::library::formulas
