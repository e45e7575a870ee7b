#pragma once

#include <cstdint>

#include "sim/isa/dtype.h"

namespace npusim {

enum class Combine : std::uint8_t { Add, Sub, Mul, Div, Max, Min };

// Whether A2's vector unit has the instruction. If not, aiv::combine takes integers one by one on the scalar unit.
constexpr bool vector_unit_has(Combine op, DType type) {
  if (type == DType::Fp16 || type == DType::Fp32) return true;
  return (type == DType::Int16 || type == DType::Int32) && op != Combine::Div;
}

constexpr bool is_signed_integer(DType type) {
  return type == DType::Int8 || type == DType::Int16 || type == DType::Int32 || type == DType::Int64;
}

// The 64-bit two's complement form of the integer in the low bits.
constexpr std::uint64_t extended(DType type, std::uint64_t bits) {
  const auto unused = 64 - bits_of(type);
  bits <<= unused;
  return is_signed_integer(type) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> unused)
                                 : bits >> unused;
}

// Arithmetic on extended integers. It wraps; division rounds towards zero, and by zero gives zero.
constexpr std::uint64_t combine_integers(Combine op, DType type, std::uint64_t a, std::uint64_t b) {
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  const bool is_less = is_signed_integer(type) ? signed_a < signed_b : a < b;
  switch (op) {
    case Combine::Add:
      return a + b;
    case Combine::Sub:
      return a - b;
    case Combine::Mul:
      return a * b;
    case Combine::Max:
      return is_less ? b : a;
    case Combine::Min:
      return is_less ? a : b;
    case Combine::Div:
      break;
  }
  if (b == 0) return 0;
  if (!is_signed_integer(type)) return a / b;
  return signed_b == -1 ? 0 - a : static_cast<std::uint64_t>(signed_a / signed_b);
}

}  // namespace npusim
