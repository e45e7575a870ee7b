#pragma once

#include <cstdint>

#include <algorithm>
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
  // No branch, as the scalar unit's time must not depend on data. A sign is all ones or all zeros.
  const auto sign_of = [&](std::int64_t value) {
    return static_cast<std::uint64_t>(is_signed_integer(type) ? value >> 63 : 0);
  };
  const auto with_sign = [](std::uint64_t value, std::uint64_t sign) { return (value ^ sign) - sign; };
  const std::uint64_t divisor = with_sign(b, sign_of(signed_b));
  const std::uint64_t quotient = with_sign(a, sign_of(signed_a)) / std::max<std::uint64_t>(divisor, 1);
  return with_sign(quotient * std::min<std::uint64_t>(divisor, 1), sign_of(signed_a) ^ sign_of(signed_b));
}

}  // namespace npusim
