#pragma once

// The host's 16-bit floating type. Arithmetic on two of them rounds to one, as the vector unit's does.

#include <algorithm>  // programs count on these two coming with it
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace op {

struct fp16_t {
  fp16_t() = default;
  template <class Number, std::enable_if_t<std::is_convertible_v<Number, float>, int> = 0>
  fp16_t(Number value) : val(__builtin_bit_cast(std::uint16_t, static_cast<_Float16>(static_cast<float>(value)))) {}

  operator float() const { return __builtin_bit_cast(_Float16, val); }
  float toFloat() const { return *this; }
  fp16_t& operator+=(float other) { return *this = *this + other; }
  fp16_t& operator-=(float other) { return *this = *this - other; }
  fp16_t& operator*=(float other) { return *this = *this * other; }
  fp16_t& operator/=(float other) { return *this = *this / other; }

  std::uint16_t val = 0;
};

#define NPUSIM_FP16_OPERATOR(op)                                                 \
  template <class Half, std::enable_if_t<std::is_same_v<Half, fp16_t>, int> = 0> \
  fp16_t operator op(Half left, Half right) {                                    \
    return left.toFloat() op right.toFloat();                                    \
  }
NPUSIM_FP16_OPERATOR(+)
NPUSIM_FP16_OPERATOR(-)
NPUSIM_FP16_OPERATOR(*)
NPUSIM_FP16_OPERATOR(/)
#undef NPUSIM_FP16_OPERATOR

}  // namespace op
