#pragma once

// Elements as they lie in memory, at any alignment, and the host's numbers that stand for them.

#include <cstdint>
#include <cstring>

#include "sim/isa/dtype.h"

namespace npusim::effects {

using Byte = std::uint8_t;

template <class T>
T load(const Byte* from, std::int64_t index = 0) {
  T value;
  std::memcpy(&value, from + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void store(Byte* to, std::int64_t index, T value) {
  std::memcpy(to + index * sizeof(T), &value, sizeof(T));
}

inline bool load_bit(const Byte* from, std::int64_t index) { return (from[index >> 3] >> (index & 7) & 1) != 0; }

inline void store_bit(Byte* to, std::int64_t index, bool bit) {
  to[index >> 3] = static_cast<Byte>((to[index >> 3] & ~(1 << (index & 7))) | int{bit} << (index & 7));
}

inline int load_int4(const Byte* from, std::int64_t index) {
  return ((from[index >> 1] >> (index & 1) * 4 & 0xF) ^ 8) - 8;
}

inline void store_int4(Byte* to, std::int64_t index, int value) {
  const int shift = static_cast<int>(index & 1) * 4;
  to[index >> 1] = static_cast<Byte>((to[index >> 1] & ~(0xF << shift)) | (value & 0xF) << shift);
}

constexpr bool holds_floats(DType type) { return is_floating(type) || is_narrow_float(type); }

// Exact, for the floating types and for integers of up to 16 bits.
void read_floats(DType type, const Byte* from, float* to, std::int64_t count);
// To a floating type, with ties to even.
void write_floats(DType type, const float* from, Byte* to, std::int64_t count);
// Leaves each value as the floating type would hold it.
void round_floats(DType type, float* values, std::int64_t count);

void read_integers(DType type, const Byte* from, std::int64_t* to, std::int64_t count);
// Keeps the low bits.
void write_integers(DType type, const std::int64_t* from, Byte* to, std::int64_t count);

// Repeats the low `element_bytes` of `bits`.
void fill_elements(Byte* to, Bytes bytes, std::uint64_t bits, Bytes element_bytes);

// Element (r, c) of `from` becomes element (c, r) of `to`. Pitches count bytes.
void transpose_elements(DType type, const Byte* from, Bytes from_pitch, Byte* to, Bytes to_pitch, std::int64_t rows,
                        std::int64_t columns);

}  // namespace npusim::effects
