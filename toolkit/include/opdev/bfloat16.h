#pragma once

// The host's bfloat16. Arithmetic on it is done in float.

#include <cstdint>
#include <type_traits>

namespace op {

struct bfloat16 {
  bfloat16() = default;
  template <class Number, std::enable_if_t<std::is_convertible_v<Number, float>, int> = 0>
  bfloat16(Number number) : value(nearest(__builtin_bit_cast(std::uint32_t, static_cast<float>(number)))) {}

  operator float() const { return __builtin_bit_cast(float, std::uint32_t{value} << 16); }
  bfloat16& operator+=(float other) { return *this = *this + other; }
  bfloat16& operator-=(float other) { return *this = *this - other; }
  bfloat16& operator*=(float other) { return *this = *this * other; }
  bfloat16& operator/=(float other) { return *this = *this / other; }

  std::uint16_t value = 0;

 private:
  static std::uint16_t nearest(std::uint32_t wide) {
    const bool is_nan = (wide & 0x7FFFFFFF) > 0x7F800000;
    return static_cast<std::uint16_t>(is_nan ? wide >> 16 | 0x40 : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16);
  }
};

}  // namespace op
