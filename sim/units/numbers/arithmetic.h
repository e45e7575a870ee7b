#pragma once

// The chip's arithmetic on single numbers, where it is not the host's.

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>

#include "sim/isa/dtype.h"
#include "sim/isa/vector_ops.h"

namespace npusim::effects {

// A NaN in either operand wins, and -0 is below +0.
inline float larger(float a, float b) {
  if (a == b) return std::bit_cast<float>(std::bit_cast<std::uint32_t>(a) & std::bit_cast<std::uint32_t>(b));
  return a > b || std::isnan(a) ? a : b;
}
inline float smaller(float a, float b) { return -larger(-a, -b); }
template <std::integral Number>
Number larger(Number a, Number b) {
  return std::max(a, b);
}
template <std::integral Number>
Number smaller(Number a, Number b) {
  return std::min(a, b);
}

// What saturation mode does to results of a floating type: they stay finite, and a NaN becomes 0.
void saturate_floats(DType type, float* values, std::int64_t count);

// Ascend 950's Exp, Ln, Sqrt and Div take numbers below this for zeros, and give zeros for them. For fp16 it is the
// least that rounds to a normal number.
constexpr float least_normal(DType type) { return type == DType::Fp16 ? 0x1.FFCp-15F : 0x1p-126F; }
inline float flushed(float value, float least) { return std::abs(value) < least ? std::copysign(0.0F, value) : value; }

// Integers of every type are held in an int64, a uint64 as its bits.
struct IntegerRange {
  std::int64_t lowest;
  std::uint64_t highest;
};

constexpr IntegerRange range_of(DType type) {
  using enum DType;
  const bool is_signed = type == Int4 || type == Int8 || type == Int16 || type == Int32 || type == Int64;
  const std::uint64_t highest = ~std::uint64_t{0} >> (64 - bits_of(type) + (is_signed ? 1 : 0));
  return {is_signed ? static_cast<std::int64_t>(~highest) : 0, highest};
}

// What saturation mode does to results of an integer type. Unless they `may_be_negative`, those of an unsigned type
// count as unsigned, as a product can fill all 64 bits. The 64-bit types are computed by carries, and so always wrap.
void saturate_integers(DType type, std::int64_t* values, std::int64_t count, bool may_be_negative);

// Dividing by 0 sets every bit, and the lowest number divided by -1 wraps.
template <std::integral Number>
Number quotient(Number a, Number b) {
  if (b == 0) return ~Number{0};
  return std::is_signed_v<Number> && b == static_cast<Number>(-1) ? 0 - static_cast<std::uint64_t>(a) : a / b;
}

// The fields of a word that says how to scale, and how to reach 8 bits.
struct Quantization {
  float scale = 1;          // with 10 fraction bits
  std::int64_t offset = 0;  // 9 bits
  int shift = 0;            // if not 0, an int32 is first shifted right by this, and saturated to 16 bits
  bool is_signed = false;

  static Quantization of(std::uint64_t word);
  std::int64_t to_8_bits(float scaled) const;
};

double round_to_whole(double value, isa::Rounding rounding);
// To a value of the floating type. One too large for it becomes its infinity or its largest, as IEEE 754 says; e4m3 has
// a NaN for its infinity, and fp4 and e8m0 stop at their largest. With no rounding named, ties go to even, but HiF8's
// go away from zero, and e8m0 keeps only the exponent. To saturate, call saturate_floats first.
float round_to_type(double value, DType type, isa::Rounding rounding);
// To HiF8, from fp32 or fp16: to the nearest near 1, and elsewhere as if by chance.
float round_hybrid(float value, DType source);
// Of a whole number. Unless it `saturates`, a finite one keeps its low bits. A NaN becomes 0.
std::int64_t to_integer(double whole, IntegerRange range, bool saturates = true);
// Bits that a double cannot hold are gathered into the last that it can, so that rounding it again does no harm.
double to_sticky_double(std::int64_t value);

// In place, within one unit in the last place. The host's library is too slow for a softmax, and differs by host.
void exponentiate(float* values, std::int64_t count);

}  // namespace npusim::effects
