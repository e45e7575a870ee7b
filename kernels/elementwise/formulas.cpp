#include "kernels/elementwise/formulas.h"

#include <array>
#include <limits>

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/vector_planning.h"

namespace npusim::elementwise {
namespace {

using namespace AscendC;
using Floats = LocalTensor<float>;

// A2's Reciprocal is a rough estimate, so this divides.
void invert(const FormulaOperands& tile, const aiv::Local& values) {
  aiv::combine_rows(Combine::Div, {tile.z}, aiv::one_value(tile.constant), {values}, 1, tile.count);
}

void one_plus_exp(const Floats& values, std::int32_t count) {
  Exp(values, values, count);
  Adds(values, values, 1.0F, count);
}

// z = tanh(u / 2), which destroys u.
void tanh_of_half(const Floats& z, const Floats& u, std::int32_t count) {
  constexpr float saturated = 40;
  Mins(u, u, saturated, count);
  Exp(u, u, count);
  Adds(z, u, -1.0F, count);
  Adds(u, u, 1.0F, count);
  Div(z, z, u, count);
}

// u = factor * 2 atanh(erf(v)) for v = scale * x. The polynomial in v squared is a fit that keeps erf within 7e-8.
void erf_exponent(const Floats& u, const Floats& x, const Floats& square, float scale, float factor,
                  std::int32_t count) {
  constexpr std::array<float, 7> coefficients = {3.05898814e-07F,  -1.17409462e-05F, 1.77843654e-04F, -1.24658431e-03F,
                                                 -3.75560849e-04F, 0.205534865F,     2.25675875F};
  constexpr float fitted_up_to = 16;
  Mul(square, x, x, count);
  if (scale != 1) Muls(square, square, scale * scale, count);
  Mins(square, square, fitted_up_to, count);
  Muls(u, square, coefficients.front() * scale * factor, count);
  for (std::size_t i = 1; i < coefficients.size(); ++i) {
    Adds(u, u, coefficients[i] * scale * factor, count);
    Mul(u, u, i + 1 < coefficients.size() ? square : x, count);
  }
}

// 1 where `factor * src` is positive, and `least` where it is negative: even the smallest number passes both.
void step(const Floats& dst, const Floats& src, float factor, std::int32_t count, float least = 0) {
  constexpr float huge = 0x1p100F;
  Muls(dst, src, factor * huge, count);
  Muls(dst, dst, huge, count);
  Maxs(dst, dst, least, count);
  Mins(dst, dst, 1.0F, count);
}

void compare(Op op, const FormulaOperands& tile) {
  const Floats z = tile.z.as<float>();
  const auto bits = tile.temporaries[0].as<std::uint8_t>();
  Compare(bits, tile.x.as<float>(), tile.y.as<float>(), static_cast<CMPMODE>(index_of(op) - index_of(Op::Less)),
          round_up(tile.count, ONE_REPEAT_FLOAT_SIZE));
  // This form of Select takes its scalar from the comparison mask, and so needs none of the reserved UB.
  Duplicate(z, 0.0F, ONE_BLK_FLOAT_NUM);
  SetCmpMask(z);
  Duplicate(z, 1.0F, tile.count);
  SetMaskCount();
  SetVectorMask<float, MaskMode::COUNTER>(tile.count);
  Select(z, bits, z, 1, BinaryRepeatParams());
  SetMaskNorm();
  ResetMask();
}

// The sign of x to the power y: 1, -1 for a negative x and an odd y, or NaN for a finite negative x and a fractional y.
void sign_of_power(const Floats& sign, const Floats& x, const Floats& y, const Floats& parity, const Floats& spare,
                   std::int32_t count) {
  constexpr float largest_even = 0x1p24F;
  Mins(parity, y, largest_even, count);
  Maxs(parity, parity, -largest_even, count);
  Muls(sign, parity, 0.5F, count);
  Cast(sign, sign, RoundMode::CAST_FLOOR, count);
  Axpy(parity, sign, -2.0F, count);
  step(sign, x, -1, count);
  Mul(parity, parity, sign, count);
  // The root of -|p (p - 1)| is zero if p is 0 or 1, and NaN otherwise.
  Adds(sign, parity, -1.0F, count);
  Mul(parity, sign, parity, count);
  Abs(parity, parity, count);
  Adds(spare, x, std::numeric_limits<float>::max(), count);
  step(spare, spare, -1, count);
  Adds(spare, spare, -1.0F, count);
  Mul(parity, parity, spare, count);
  Sqrt(parity, parity, count);
  Abs(sign, sign, count);
  step(sign, sign, 1, count);
  Axpy(parity, sign, 2.0F, count);
  Adds(sign, parity, -1.0F, count);
}

void power(const FormulaOperands& tile) {
  constexpr float largest = std::numeric_limits<float>::max();
  const std::int32_t count = tile.count;
  const Floats sign = tile.temporaries[0].as<float>();
  const Floats exponent = tile.temporaries[1].as<float>();
  const Floats logarithm = tile.temporaries[2].as<float>();
  sign_of_power(sign, tile.x.as<float>(), tile.y.as<float>(), exponent, logarithm, count);
  Abs(logarithm, tile.x.as<float>(), count);
  Ln(logarithm, logarithm, count);
  // Finite factors, so that zero times either is zero.
  Mins(logarithm, logarithm, largest, count);
  Maxs(logarithm, logarithm, -largest, count);
  Mins(exponent, tile.y.as<float>(), largest, count);
  Maxs(exponent, exponent, -largest, count);
  Mul(logarithm, logarithm, exponent, count);
  Exp(logarithm, logarithm, count);
  Mul(tile.z.as<float>(), logarithm, sign, count);
}

void apply_in_fp32(Op op, const FormulaOperands& tile) {
  constexpr float gelu_linear = 1.59576912F;  // 2 sqrt(2 / pi)
  constexpr float gelu_cubic = 0.044715F * gelu_linear;
  constexpr float inverse_root_2 = 0.707106781F;
  const std::int32_t count = tile.count;
  const Floats z = tile.z.as<float>();
  const Floats x = tile.x.as<float>();
  const Floats u = tile.temporaries[0].as<float>();
  switch (op) {
    case Op::Pow:
      return power(tile);
    case Op::Floor:
      return Cast(z, x, RoundMode::CAST_FLOOR, count);
    case Op::Ceil:
      return Cast(z, x, RoundMode::CAST_CEIL, count);
    case Op::Round:
      return Cast(z, x, RoundMode::CAST_RINT, count);
    case Op::Sign:
      return step(z, x, 1, count, -1);
    case Op::Rsqrt:
      Sqrt(z, x, count);
      return invert(tile, tile.z);
    case Op::Sigmoid:
      Muls(z, x, -1.0F, count);
      one_plus_exp(z, count);
      return invert(tile, tile.z);
    case Op::Tanh:
      Muls(u, x, 2.0F, count);
      return tanh_of_half(z, u, count);
    case Op::Erf:
      erf_exponent(u, x, tile.temporaries[1].as<float>(), 1, 1, count);
      return tanh_of_half(z, u, count);
    case Op::Gelu:
      erf_exponent(u, x, tile.temporaries[1].as<float>(), inverse_root_2, -1, count);
      break;
    case Op::GeluTanh:
      Mul(u, x, x, count);
      Muls(u, u, -gelu_cubic, count);
      Adds(u, u, -gelu_linear, count);
      Mul(u, u, x, count);
      break;
    default:
      Muls(u, x, -1.0F, count);
  }
  one_plus_exp(u, count);
  Div(z, x, u, count);
}

template <class T>
void apply_floating(Op op, const FormulaOperands& tile) {
  const LocalTensor<T> z = tile.z.as<T>();
  const LocalTensor<T> x = tile.x.as<T>();
  switch (op) {
    case Op::Relu:
      return Relu(z, x, tile.count);
    case Op::Neg:
      return Muls(z, x, static_cast<T>(-1.0F), tile.count);
    case Op::Abs:
      return Abs(z, x, tile.count);
    case Op::Exp:
      return Exp(z, x, tile.count);
    case Op::Log:
      return Ln(z, x, tile.count);
    case Op::Sqrt:
      return Sqrt(z, x, tile.count);
    default:
      return invert(tile, tile.x);
  }
}

void apply_to_integers(Op op, const FormulaOperands& tile) {
  const aiv::Rows zero = aiv::one_value(tile.constant);
  if (op == Op::Relu) return aiv::combine_rows(Combine::Max, {tile.z}, {tile.x}, zero, 1, tile.count);
  if (op == Op::Neg) return aiv::combine_rows(Combine::Sub, {tile.z}, zero, {tile.x}, 1, tile.count);
  if (!is_signed_integer(tile.z.type)) return aiv::combine(Combine::Max, tile.z, tile.x, tile.x, tile.count);
  aiv::combine_rows(Combine::Sub, {tile.temporaries[0]}, zero, {tile.x}, 1, tile.count);
  aiv::combine(Combine::Max, tile.z, tile.x, tile.temporaries[0], tile.count);
}

}  // namespace

void prepare_formula(Op op, const aiv::Local& constant) {
  if (op == Op::Rsqrt || op == Op::Reciprocal || op == Op::Sigmoid) {
    aiv::fill(constant, bits_of_value(constant.type, 1), 1);
  } else if (!is_floating(constant.type) && op >= Op::Relu && op <= Op::Abs) {
    aiv::fill(constant, 0, 1);
  }
}

void apply_formula(Op op, const FormulaOperands& tile) {
  if (const auto simple = combine_of(op)) return aiv::combine(*simple, tile.z, tile.x, tile.y, tile.count);
  if (compares(op)) return compare(op, tile);
  if (!is_floating(tile.z.type)) return apply_to_integers(op, tile);
  if (operation_of(op).precision == Precision::Fp32) return apply_in_fp32(op, tile);
  if (tile.z.type == DType::Fp16) return apply_floating<half>(op, tile);
  apply_floating<float>(op, tile);
}

}  // namespace npusim::elementwise
