#pragma once

#include <cstddef>
#include <cstdint>

namespace npusim {

using Cycles = std::int64_t;
using Bytes = std::int64_t;

inline constexpr Bytes kibibyte = 1024;
inline constexpr Bytes mebibyte = 1024 * kibibyte;
inline constexpr Bytes gibibyte = 1024 * mebibyte;

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t step) { return (value + step - 1) / step; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) { return ceil_div(value, step) * step; }
constexpr std::int64_t round_down(std::int64_t value, std::int64_t step) { return value / step * step; }

// The position of an enumerator, for tables indexed by an enum.
template <class Enum>
constexpr std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

}  // namespace npusim
