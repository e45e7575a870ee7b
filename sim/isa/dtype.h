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
};

inline constexpr std::array<std::string_view, 13> dtype_names = {
    "fp16", "bf16", "fp32", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "int4"};

inline constexpr std::array<std::int64_t, 13> dtype_bits = {16, 16, 32, 8, 8, 8, 16, 16, 32, 32, 64, 64, 4};

constexpr std::string_view name_of(DType type) { return dtype_names[index_of(type)]; }
constexpr std::int64_t bits_of(DType type) { return dtype_bits[index_of(type)]; }
constexpr Bytes bytes_of(DType type, std::int64_t elements = 1) { return (bits_of(type) * elements + 7) / 8; }
constexpr bool is_floating(DType type) { return type <= DType::Fp32; }

// A word full of copies of the low `width` bits.
constexpr std::uint64_t repeated_bits(std::uint64_t bits, std::int64_t width) {
  for (; width < 64; width *= 2) bits = (bits & ((std::uint64_t{1} << width) - 1)) | bits << width;
  return bits;
}

// Also takes the spellings of NumPy and Ascend C (float16, half, int32_t), in any letter case.
std::optional<DType> parse_dtype(std::string_view text);

}  // namespace npusim
