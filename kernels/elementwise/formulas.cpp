#include "kernels/elementwise/formulas.h"

#include <array>
#include <limits>

#include <bit>
#include <numbers>
#include <span>
#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/rearrange.h"
#include "kernels/common/vector_planning.h"

namespace npusim::elementwise {
namespace {

using namespace AscendC;
using Floats = LocalTensor<float>;
using Integers = LocalTensor<std::int32_t>;

constexpr std::uint32_t sign_bit = 31;

// A2's Reciprocal is a rough estimate, so this divides.
void invert(const FormulaOperands& tile, const aiv::Local& values) {
  aiv::combine_rows(Combine::Div, {tile.z}, aiv::one_value(tile.constant), {values}, 1, tile.count);
}

void one_plus_exp(const Floats& values, std::int32_t count) {
  Exp(values, values, count);
  Adds(values, values, 1.0F, count);
}

// z = tanh(u / 2), which destroys u. Near zero, e - 1 is mostly the rounding of e = exp(u). So this takes the exact
// tanh(ln(e) / 2), and scales it by u / ln(e).
void tanh_of_half(const Floats& z, const Floats& u, const Floats& e, std::int32_t count) {
  constexpr float saturated = 40;
  constexpr float linear = 0x1p-12F;
  Mins(u, u, saturated, count);
  Maxs(u, u, -saturated, count);
  Abs(e, u, count);
  Maxs(e, e, linear, count);
  Exp(e, e, count);
  Ln(z, e, count);
  Div(u, u, z, count);
  Adds(z, e, -1.0F, count);
  Adds(e, e, 1.0F, count);
  Div(z, z, e, count);
  Mul(z, z, u, count);
}

// By the same device, ln(1 + e) is e ln(w) / (w - 1) for w = 1 + e.
void softplus(const Floats& z, const Floats& x, const Floats& e, const Floats& w, const Floats& log,
              std::int32_t count) {
  Abs(e, x, count);
  Muls(e, e, -1.0F, count);
  Exp(e, e, count);
  Maxs(w, e, std::numeric_limits<float>::epsilon(), count);
  Adds(w, w, 1.0F, count);
  Ln(log, w, count);
  Adds(w, w, -1.0F, count);
  Div(log, log, w, count);
  Mul(e, e, log, count);
  Maxs(z, x, 0.0F, count);
  Add(z, z, e, count);
}

// A signed shift would keep the sign that it has.
void make_sign_of_parity(const Integers& values, std::int32_t count) {
  const auto bits = values.ReinterpretCast<std::uint32_t>();
  ShiftLeft(bits, bits, sign_bit, count);
}

// x is r more than `turns` times pi, which for a cosine is a whole number and a half. With both factors in parts of
// twelve bits every product is exact, up to largest_angle.
void sine(const Floats& z, const Floats& x, const Floats& turns, const Floats& high, const Floats& r, float phase,
          std::int32_t count) {
  constexpr std::array<float, 4> pi_parts = {0x1.92p1F, 0x1.fb4p-11F, 0x1.444p-23F, 0x1.68c234p-38F};
  constexpr std::array<float, 7> taylor = {-1.0F / 1307674368000, 1.0F / 6227020800, -1.0F / 39916800, 1.0F / 362880,
                                           -1.0F / 5040,          1.0F / 120,        -1.0F / 6};
  constexpr float part = 2048;
  Muls(turns, x, std::numbers::inv_pi_v<float>, count);
  Adds(turns, turns, phase, count);
  Cast(turns, turns, RoundMode::CAST_RINT, count);
  Muls(high, turns, 1 / part, count);
  Cast(high, high, RoundMode::CAST_RINT, count);
  Muls(high, high, part, count);
  Sub(turns, turns, high, count);
  Adds(turns, turns, -phase, count);
  Muls(r, x, 1.0F, count);
  for (const float pi : pi_parts) {
    Axpy(r, high, -pi, count);
    Axpy(r, turns, -pi, count);
  }
  // An odd number of turns changes the sign.
  Adds(turns, turns, phase, count);
  const Integers parity = turns.ReinterpretCast<std::int32_t>();
  Cast(parity, turns, RoundMode::CAST_RINT, count);
  make_sign_of_parity(parity, count);
  Add(r.ReinterpretCast<std::int32_t>(), r.ReinterpretCast<std::int32_t>(), parity, count);

  Mul(high, r, r, count);
  Muls(z, high, taylor.front(), count);
  for (const float coefficient : std::span(taylor).subspan(1)) {
    Adds(z, z, coefficient, count);
    Mul(z, z, high, count);
  }
  Adds(z, z, 1.0F, count);
  Mul(z, z, r, count);
}

bool swaps_by_blocks(const FormulaOperands& tile) { return tile.rotation_period / 2 % tile.constant.block() == 0; }

// The second temporary gets -1 and 1 for the two halves of each period, and the third each element's partner.
void prepare_rotation(const FormulaOperands& tile, const aiv::Local& spare) {
  const std::int64_t half = tile.rotation_period / 2;
  const std::int64_t rows = tile.count / tile.rotation_period;
  const aiv::Local& signs = tile.temporaries[1];
  if (swaps_by_blocks(tile)) {
    aiv::fill(signs, std::bit_cast<std::uint32_t>(1.0F), tile.count);
    return aiv::fill_rows({signs, 2 * half}, std::bit_cast<std::uint32_t>(-1.0F), rows, half);
  }
  aiv::build_offsets(signs, {{rows, 0}, {2, 1}, {half, 0}}, DType::Fp32, spare);
  Cast(signs.as<float>(), signs.as<std::int32_t>(), RoundMode::CAST_NONE, tile.count);
  Muls(signs.as<float>(), signs.as<float>(), 2.0F / sizeof(float), tile.count);
  Adds(signs.as<float>(), signs.as<float>(), -1.0F, tile.count);
  const Integers partners = tile.temporaries[2].as<std::int32_t>();
  aiv::build_offsets(tile.temporaries[2], {{rows, 2 * half}, {2, -half}, {half, 1}}, DType::Fp32, spare);
  Adds(partners, partners, static_cast<std::int32_t>(half * sizeof(float)), tile.count);
}

void rotate(const FormulaOperands& tile) {
  const aiv::Local& swapped = tile.temporaries[0];
  const std::int64_t period = tile.rotation_period;
  if (swaps_by_blocks(tile)) {
    const std::int64_t rows = tile.count / period;
    aiv::copy_rows({swapped, period}, {tile.x[period / 2], period}, rows, period / 2);
    aiv::copy_rows({swapped[period / 2], period}, {tile.x, period}, rows, period / 2);
  } else {
    aiv::gather(swapped, tile.x, tile.temporaries[2], tile.count);
  }
  aiv::combine(Combine::Mul, swapped, swapped, tile.temporaries[1], tile.count);
  aiv::combine(Combine::Mul, swapped, swapped, tile.third, tile.count);
  aiv::combine(Combine::Mul, tile.z, tile.x, tile.y, tile.count);
  aiv::combine(Combine::Add, tile.z, tile.z, swapped, tile.count);
}

// On the bits as integers, y + condition * (x - y) is exact, also for infinities and NaN.
void choose(const FormulaOperands& tile) {
  const aiv::Local& gap = tile.temporaries[0];
  aiv::combine(Combine::Sub, gap, tile.x, tile.y, tile.count);
  aiv::combine(Combine::Mul, gap, gap, tile.third, tile.count);
  aiv::combine(Combine::Add, tile.z, gap, tile.y, tile.count);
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

// Even the smallest number is scaled past 1.
void sign(const Floats& z, const Floats& x, std::int32_t count) {
  constexpr float huge = 0x1p100F;
  Muls(z, x, huge, count);
  Muls(z, z, huge, count);
  Maxs(z, z, -1.0F, count);
  Mins(z, z, 1.0F, count);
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

// The integer 0 for a zero, and 1 for anything else.
void is_not_zero(const Integers& flags, const Floats& values, std::int32_t count) {
  Abs(flags.ReinterpretCast<float>(), values, count);
  Mins(flags, flags, 1, count);
}

// exp(y ln |x|), with C's special cases. They are integer flags that multiply the bits, so that they also remove a NaN.
void power(const FormulaOperands& tile) {
  constexpr float largest_even = 0x1p24F;
  constexpr std::int32_t infinity_bits = 0x7F800000;
  constexpr std::int32_t nan_bits = 0x7FC00000;
  const std::int32_t count = tile.count;
  const Floats y = tile.y.as<float>();
  const Floats z = tile.z.as<float>();
  const Floats fraction = tile.temporaries[0].as<float>();
  const Floats whole = tile.temporaries[1].as<float>();
  const Integers has_no_root = tile.temporaries[0].as<std::int32_t>();
  const Integers sign = tile.temporaries[1].as<std::int32_t>();
  const Integers flag = tile.temporaries[2].as<std::int32_t>();
  const Integers z_bits = tile.z.as<std::int32_t>();

  Mins(fraction, y, largest_even, count);
  Maxs(fraction, fraction, -largest_even, count);
  Cast(whole, fraction, RoundMode::CAST_RINT, count);
  Sub(fraction, fraction, whole, count);
  is_not_zero(has_no_root, fraction, count);
  Cast(sign, whole, RoundMode::CAST_RINT, count);
  ShiftRight(flag.ReinterpretCast<std::uint32_t>(), tile.x.as<std::uint32_t>(), sign_bit, count);
  Mul(has_no_root, has_no_root, flag, count);
  Sub(flag, flag, has_no_root, count);
  Mul(sign, sign, flag, count);
  make_sign_of_parity(sign, count);

  Abs(z, tile.x.as<float>(), count);
  Ln(z, z, count);
  // Minus zero and minus infinity do have roots, and their logarithms are infinite.
  Abs(flag.ReinterpretCast<float>(), z, count);
  Adds(flag, flag, -infinity_bits, count);
  ShiftRight(flag.ReinterpretCast<std::uint32_t>(), flag.ReinterpretCast<std::uint32_t>(), sign_bit, count);
  Mul(has_no_root, has_no_root, flag, count);
  Muls(has_no_root, has_no_root, nan_bits, count);

  is_not_zero(flag, z, count);
  Mul(z, z, y, count);
  Mul(z_bits, z_bits, flag, count);
  is_not_zero(flag, y, count);
  Mul(z_bits, z_bits, flag, count);
  Exp(z, z, count);
  Abs(z, z, count);
  Max(z_bits, z_bits, has_no_root, count);
  Add(z_bits, z_bits, sign, count);
}

void apply_in_fp32(Op op, const FormulaOperands& tile) {
  constexpr float gelu_linear = 1.59576912F;  // 2 sqrt(2 / pi)
  constexpr float gelu_cubic = 0.044715F * gelu_linear;
  constexpr float inverse_root_2 = 0.707106781F;
  const std::int32_t count = tile.count;
  const Floats z = tile.z.as<float>();
  const Floats x = tile.x.as<float>();
  const Floats u = tile.temporaries[0].as<float>();
  const Floats v = tile.temporaries[1].as<float>();
  const Floats w = tile.temporaries[2].as<float>();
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
      return sign(z, x, count);
    case Op::Rsqrt:
      Sqrt(z, x, count);
      return invert(tile, tile.z);
    case Op::Sigmoid:
      Muls(z, x, -1.0F, count);
      one_plus_exp(z, count);
      return invert(tile, tile.z);
    case Op::Tanh:
      Muls(u, x, 2.0F, count);
      return tanh_of_half(z, u, v, count);
    case Op::Erf:
      erf_exponent(u, x, v, 1, 1, count);
      return tanh_of_half(z, u, v, count);
    case Op::Expm1:
      Muls(u, x, 1.0F, count);
      Exp(w, x, count);
      Adds(w, w, 1.0F, count);
      tanh_of_half(z, u, v, count);
      return Mul(z, z, w, count);
    case Op::Softplus:
      return softplus(z, x, u, v, w, count);
    case Op::Sin:
    case Op::Cos:
      return sine(z, x, u, v, w, op == Op::Cos ? 0.5F : 0, count);
    case Op::Rotary:
    case Op::RotaryInterleaved:
      return rotate(tile);
    case Op::Gelu:
      erf_exponent(u, x, v, inverse_root_2, -1, count);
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
  if (op == Op::Swiglu) Mul(z, z, tile.y.as<float>(), count);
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

void prepare_formula(Op op, const FormulaOperands& tile, const aiv::Local& spare) {
  const aiv::Local& constant = tile.constant;
  if (rotates(op)) return prepare_rotation(tile, spare);
  if (op == Op::Rsqrt || op == Op::Reciprocal || op == Op::Sigmoid) {
    aiv::fill(constant, bits_of_value(constant.type, 1), 1);
  } else if (!is_floating(constant.type) && op >= Op::Relu && op <= Op::Abs) {
    aiv::fill(constant, 0, 1);
  }
}

void apply_formula(Op op, const FormulaOperands& tile) {
  if (const auto simple = combine_of(op)) return aiv::combine(*simple, tile.z, tile.x, tile.y, tile.count);
  if (op == Op::Where) return choose(tile);
  if (compares(op)) return compare(op, tile);
  if (!is_floating(tile.z.type)) return apply_to_integers(op, tile);
  if (operation_of(op).precision == Precision::Fp32) return apply_in_fp32(op, tile);
  if (tile.z.type == DType::Fp16) return apply_floating<half>(op, tile);
  apply_floating<float>(op, tile);
}

}  // namespace npusim::elementwise
