#include "sim/units/numbers/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "sim/units/numbers/formats.h"
#include "sim/units/numbers/host.h"

namespace npusim::effects {
namespace {

using isa::Rounding;

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }

int exponent_of(double value) { return static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7FF) - 1023; }

float too_large(double value, const FloatFormat& format, bool towards_zero) {
  if (towards_zero || format.overflow == Overflow::Largest)
    return static_cast<float>(std::copysign(format.largest, value));
  return format.overflow == Overflow::Nan ? std::numeric_limits<float>::quiet_NaN()
                                          : static_cast<float>(std::copysign(HUGE_VAL, value));
}

// e^x = 2^n e^r with |r| <= ln(2) / 2, and e^r by its Taylor series.
[[gnu::always_inline]] inline void exponentiate_each(float* values, std::int64_t count) {
  constexpr float to_whole = 0x1.8p23F;
  constexpr float ln2_high = 0x1.62E4p-1F;  // short enough for its product with n to be exact
  constexpr float ln2_low = 0x1.7F7D1Cp-20F;
  const auto two_to = [](std::int32_t n) { return std::bit_cast<float>(static_cast<std::uint32_t>(n + 127) << 23); };
  for (std::int64_t i = 0; i < count; ++i) {
    const float given = values[i];
    const bool vanishes = given < -104.0F;  // kept from the products, where an underflow is slow on some hosts
    const float x = vanishes ? 0.0F : (given < 89.0F ? given : 89.0F);
    const float n = (x * 0x1.715476p0F + to_whole) - to_whole;
    const float r = (x - n * ln2_high) - n * ln2_low;
    const float tail =
        1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)))));
    const auto whole = static_cast<std::int32_t>(n);
    const float result = (1.0F + (r + r * r * tail)) * two_to(whole >> 1) * two_to(whole - (whole >> 1));
    values[i] = given != given ? given : (vanishes ? 0.0F : result);
  }
}

#ifdef NPUSIM_AVX2
NPUSIM_AVX2 void exponentiate_with_avx2(float* values, std::int64_t count) { exponentiate_each(values, count); }
#endif

}  // namespace

double round_to_whole(double value, Rounding rounding) {
  const double magnitude = std::abs(value);
  if (!(magnitude < 0x1p52)) return value;
  const double nearest = (magnitude + 0x1p52) - 0x1p52;
  const double down = nearest > magnitude ? nearest - 1 : nearest;
  const double up = nearest < magnitude ? nearest + 1 : nearest;
  switch (rounding) {
    case Rounding::Floor:
      return std::copysign(value < 0 ? up : down, value);
    case Rounding::Ceil:
      return std::copysign(value < 0 ? down : up, value);
    case Rounding::NearestAway:
      return std::copysign(magnitude - down >= 0.5 ? up : down, value);
    case Rounding::Truncate:
      return std::copysign(down, value);
    case Rounding::Odd:
      return std::copysign(static_cast<std::int64_t>(down) % 2 == 1 ? down : up, value);
    default:
      return std::copysign(nearest, value);
  }
}

float round_to_type(double value, DType type, Rounding rounding) {
  const FloatFormat& format = format_of(type);
  if (std::isnan(value)) return bits_of(type) == 4 ? 0 : static_cast<float>(value);
  if (type == DType::Fp8E8m0) {
    value = std::max(std::abs(value), power_of_two(format.lowest_exponent));
    if (rounding == Rounding::None) rounding = Rounding::Truncate;
  }
  if (type == DType::HiFloat8 && rounding == Rounding::None) rounding = Rounding::NearestAway;
  if (std::isinf(value)) return too_large(value, format, false);
  const int last_place = last_place_of(type, exponent_of(value));
  const double rounded = round_to_whole(value * power_of_two(-last_place), rounding) * power_of_two(last_place);
  if (std::abs(rounded) <= format.largest)
    return type == DType::HiFloat8 && rounded == 0 ? 0 : static_cast<float>(rounded);
  return too_large(value, format,
                   rounding == Rounding::Truncate || rounding == Rounding::Odd ||
                       rounding == (value < 0 ? Rounding::Ceil : Rounding::Floor));
}

float round_hybrid(float value, DType source) {
  const int exponent = exponent_of(value);
  if (std::abs(exponent) <= 3 || exponent < -23 || exponent > 15)
    return round_to_type(value, DType::HiFloat8, Rounding::NearestAway);
  const double places = std::abs(value) * power_of_two(-last_place_of(DType::HiFloat8, exponent));
  const double rest = places - std::floor(places);
  // The number's own last bits stand in for a random threshold: 14 of an fp32, and one of an fp16.
  const double threshold =
      source == DType::Fp32
          ? (std::bit_cast<std::uint32_t>(value) & 0x3FFF) * 0x1p-14
          : 0.25 + 0.5 * std::fmod(std::abs(value) * power_of_two(-last_place_of(source, exponent)), 2);
  const bool goes_up = rest >= threshold;
  const double whole = std::floor(places) + (goes_up ? 1 : 0);
  return round_to_type(std::copysign(whole * power_of_two(last_place_of(DType::HiFloat8, exponent)), value),
                       DType::HiFloat8, Rounding::NearestAway);
}

std::int64_t to_integer(double whole, IntegerRange range, bool saturates) {
  if (std::isnan(whole)) return 0;
  if (saturates || std::isinf(whole)) {
    if (whole >= static_cast<double>(range.highest)) return static_cast<std::int64_t>(range.highest);
    if (whole <= static_cast<double>(range.lowest)) return range.lowest;
  }
  const double magnitude = std::abs(whole);
  const auto low_bits = static_cast<std::uint64_t>(magnitude < 0x1p64 ? magnitude : std::fmod(magnitude, 0x1p64));
  return static_cast<std::int64_t>(whole < 0 ? 0 - low_bits : low_bits);
}

double to_sticky_double(std::int64_t value) {
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  constexpr std::int64_t lost = 0x7FF;
  const bool fits = (value > -exact && value < exact) || (value & lost) == 0;
  return static_cast<double>(fits ? value : (value & ~lost) | (lost + 1));
}

void saturate_integers(DType type, std::int64_t* values, std::int64_t count, bool may_be_negative) {
  if (bits_of(type) == 64) return;
  const IntegerRange range = range_of(type);
  const auto highest = static_cast<std::int64_t>(range.highest);
  const bool is_unsigned = range.lowest == 0 && !may_be_negative;
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = is_unsigned && values[i] < 0 ? highest : std::clamp(values[i], range.lowest, highest);
}

void saturate_floats(DType type, float* values, std::int64_t count) {
  const auto largest = static_cast<float>(format_of(type).largest);
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = std::isnan(values[i]) ? 0 : std::clamp(values[i], -largest, largest);
}

Quantization Quantization::of(std::uint64_t word) {
  return {.scale = std::bit_cast<float>(static_cast<std::uint32_t>(word) & 0xFFFFE000),
          .offset = static_cast<std::int64_t>((word >> 37 & 0x1FF) ^ 0x100) - 0x100,
          .shift = (word >> 36 & 1) != 0 ? static_cast<int>(word >> 32 & 0xF) + 1 : 0,
          .is_signed = (word >> 46 & 1) != 0};
}

std::int64_t Quantization::to_8_bits(float scaled) const {
  const std::int64_t nine_bits = to_integer(round_to_whole(scaled, Rounding::NearestEven), {-256, 255});
  return std::clamp<std::int64_t>(nine_bits + offset, is_signed ? -128 : 0, is_signed ? 127 : 255);
}

void exponentiate(float* values, std::int64_t count) {
#ifdef NPUSIM_AVX2
  if (use_avx2) return exponentiate_with_avx2(values, count);
#endif
  exponentiate_each(values, count);
}

}  // namespace npusim::effects
