#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/units.h"

namespace npusim {

enum class DType : std::uint8_t {
  Fp16,
  Bf16,
  Fp32,
  Bool,
  Int8,
  Uint8,
  Int16,
  Uint16,
  Int32,
  Uint32,
  Int64,
  Uint64,
  Int4,  // two to a byte, the first in the low half
  Fp8E4m3,
  Fp8E5m2,
  Fp8E8m0,
  HiFloat8,
  Fp4E2m1,  // these two are packed as int4 is
  Fp4E1m2,
};

inline constexpr std::array<std::string_view, 19> dtype_names = {
    "fp16",  "bf16",   "fp32", "bool",     "int8",     "uint8",    "int16",    "uint16",   "int32",   "uint32",
    "int64", "uint64", "int4", "fp8_e4m3", "fp8_e5m2", "fp8_e8m0", "hifloat8", "fp4_e2m1", "fp4_e1m2"};

inline constexpr std::array<std::int64_t, 19> dtype_bits = {16, 16, 32, 8, 8, 8, 16, 16, 32, 32,
                                                            64, 64, 4,  8, 8, 8, 8,  4,  4};

constexpr std::string_view name_of(DType type) { return dtype_names[index_of(type)]; }
constexpr std::int64_t bits_of(DType type) { return dtype_bits[index_of(type)]; }
constexpr Bytes bytes_of(DType type, std::int64_t elements = 1) { return (bits_of(type) * elements + 7) / 8; }
// The types that the vector unit computes in. The narrow ones it can only convert.
constexpr bool is_floating(DType type) { return type <= DType::Fp32; }
constexpr bool is_narrow_float(DType type) { return type >= DType::Fp8E4m3; }

// A word full of copies of the low `width` bits.
constexpr std::uint64_t repeated_bits(std::uint64_t bits, std::int64_t width) {
  for (; width < 64; width *= 2) bits = (bits & ((std::uint64_t{1} << width) - 1)) | bits << width;
  return bits;
}

// Also takes the spellings of NumPy and Ascend C (float16, half, int32_t), in any letter case.
std::optional<DType> parse_dtype(std::string_view text);

}  // namespace npusim
