#pragma once

// The chip's arithmetic on single numbers, where it is not the host's.

#include <algorithm>
#include <bit>
#include <cmath>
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
inline std::int64_t larger(std::int64_t a, std::int64_t b) { return std::max(a, b); }
inline std::int64_t smaller(std::int64_t a, std::int64_t b) { return std::min(a, b); }

// What saturation mode does to results of a floating type: they stay finite, and a NaN becomes 0.
void saturate_floats(DType type, float* values, std::int64_t count);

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
// Of a whole number. A NaN becomes 0.
std::int64_t saturate(double value, std::int64_t lowest, std::int64_t highest);

// In place, within one unit in the last place. The host's library is too slow for a softmax, and differs by host.
void exponentiate(float* values, std::int64_t count);

}  // namespace npusim::effects
