#include "sim/units/numbers/formats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace npusim::effects {
namespace {

constexpr std::size_t wide_count = 3;
constexpr std::array<FloatFormat, 9> formats = {{
    {10, -14, 65504, Overflow::Infinity},            // fp16
    {7, -126, 0x1.FEp127, Overflow::Infinity},       // bf16
    {23, -126, 0x1.FFFFFEp127, Overflow::Infinity},  // fp32
    {3, -6, 448, Overflow::Nan},                     // e4m3
    {2, -14, 57344, Overflow::Infinity},             // e5m2
    {0, -127, 0x1p127, Overflow::Largest},           // e8m0
    {3, -22, 0x1p15, Overflow::Infinity},            // HiF8
    {1, 0, 6, Overflow::Largest},                    // e2m1
    {2, 0, 1.75, Overflow::Largest},                 // e1m2
}};

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

std::size_t narrow_index(DType type) { return index_of(type) - index_of(DType::Fp8E4m3); }

// A prefix gives the exponent's width. The exponent is a sign and a magnitude whose leading 1 is left out.
float hif8_magnitude(int code) {
  if (code < 8) return code == 0 ? 0 : std::ldexp(1.0F, code - 23);
  if (code == 0x6F) return infinity;
  const int width = code >= 0x20 ? (code >> 5) + 1 : code >> 4;
  const int fraction_bits = std::min(3, 5 - width);
  int exponent = 0;
  if (width > 0) {
    const int field = code >> fraction_bits;
    const int leading = 1 << (width - 1);
    exponent = (leading | (field & (leading - 1))) * ((field & leading) != 0 ? -1 : 1);
  }
  const int one = 1 << fraction_bits;
  return std::ldexp(static_cast<float>(one | (code & (one - 1))), exponent - fraction_bits);
}

float ieee_magnitude(const FloatFormat& format, int code) {
  const int one = 1 << format.fraction_bits;
  const int field = code >> format.fraction_bits;
  const int fraction = code & (one - 1);
  const float value = std::ldexp(static_cast<float>(field == 0 ? fraction : one | fraction),
                                 format.lowest_exponent + std::max(field - 1, 0) - format.fraction_bits);
  if (value <= format.largest) return value;
  return format.overflow == Overflow::Infinity && fraction == 0 ? infinity : not_a_number;
}

float decoded(DType type, int code) {
  if (type == DType::Fp8E8m0) return code == 0xFF ? not_a_number : std::ldexp(1.0F, code - 127);
  const int sign = 1 << (bits_of(type) - 1);
  if (type == DType::HiFloat8 && code == sign) return not_a_number;
  const float magnitude =
      type == DType::HiFloat8 ? hif8_magnitude(code & ~sign) : ieee_magnitude(format_of(type), code & ~sign);
  return (code & sign) != 0 ? -magnitude : magnitude;
}

NarrowCodes tabulate(DType type) {
  NarrowCodes codes{};
  for (int code = 0; code < 1 << bits_of(type); ++code) {
    const float value = codes.value[code] = decoded(type, code);
    codes.code[std::bit_cast<std::uint32_t>(value) >> NarrowCodes::dropped_bits] = static_cast<std::uint8_t>(code);
  }
  return codes;
}

}  // namespace

const FloatFormat& format_of(DType type) {
  if (is_narrow_float(type)) return formats[wide_count + narrow_index(type)];
  return formats[index_of(is_floating(type) ? type : DType::Fp32)];
}

int last_place_of(DType type, int exponent) {
  const FloatFormat& format = format_of(type);
  exponent = std::max(exponent, format.lowest_exponent);
  if (type != DType::HiFloat8) return exponent - format.fraction_bits;
  return exponent - std::clamp(5 - static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(exponent)))), 0, 3);
}

const NarrowCodes& codes_of(DType narrow_type) {
  using enum DType;
  static const std::array<NarrowCodes, formats.size() - wide_count> tables = {tabulate(Fp8E4m3), tabulate(Fp8E5m2),
                                                                              tabulate(Fp8E8m0), tabulate(HiFloat8),
                                                                              tabulate(Fp4E2m1), tabulate(Fp4E1m2)};
  return tables[narrow_index(narrow_type)];
}

}  // namespace npusim::effects
