#pragma once

// Arithmetic on the scalar unit. It is counted like the kernel's own code, at the line that calls it.

#include "ascendc/api/language.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

template <class T>
constexpr float ToFloat(const T& value) {
  return static_cast<float>(value);
}
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <int bit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
  return std::popcount(bit != 0 ? value : ~value);
}
constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return std::countl_zero(value); }
// The position of the lowest bit that equals `bit`, or -1.
template <int bit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
  const uint64_t wanted = bit != 0 ? value : ~value;
  return wanted == 0 ? -1 : std::countr_zero(wanted);
}

// How many bits after the sign bit repeat it; -1 if all do.
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
  const auto differing = static_cast<uint64_t>(value < 0 ? ~value : value);
  return differing == 0 ? -1 : std::countl_zero(differing) - 1;
}

// In the order of isa::Rounding.
enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  CAST_EVEN,
  CAST_ZERO,
  UNKNOWN = 0xFF
};

template <class From, class To, RoundMode mode>
To ScalarCast(From value) {
  static_assert(std::is_same_v<From, float> && SupportType<To, half, int32_t>(),
                "ScalarCast converts float to half or int32_t");
  if constexpr (std::is_same_v<To, half>) {
    static_assert(mode == RoundMode::CAST_ODD, "ScalarCast to half takes only CAST_ODD");
    const auto nearest = static_cast<half>(value);
    const uint64_t bits = npusim::api::to_bits(nearest);
    const auto back = static_cast<float>(nearest);
    if (back == value || __builtin_isnan(value) || bits % 2 == 1) return nearest;
    return npusim::api::from_bits<half>(__builtin_fabsf(back) > __builtin_fabsf(value) ? bits - 1 : bits + 1);
  } else {
    double whole = __builtin_nearbyint(value);
    if (mode == RoundMode::CAST_FLOOR) whole = __builtin_floor(value);
    if (mode == RoundMode::CAST_CEIL) whole = __builtin_ceil(value);
    if (mode == RoundMode::CAST_ROUND) whole = __builtin_round(value);
    if (mode == RoundMode::CAST_TRUNC) whole = __builtin_trunc(value);
    if (__builtin_isnan(whole)) return 0;
    return whole >= INT32_MAX ? INT32_MAX : whole <= INT32_MIN ? INT32_MIN : static_cast<int32_t>(whole);
  }
}

}  // namespace AscendC
