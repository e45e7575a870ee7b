#include "sim/units/numbers/elements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/numbers/formats.h"
#include "sim/units/numbers/host.h"

#ifdef NPUSIM_AVX2
#include <immintrin.h>
#endif

namespace npusim::effects {
namespace {

constexpr std::uint32_t fp32_infinity = 0x7F800000;
constexpr std::uint32_t fp32_quiet_bit = 0x00400000;
constexpr std::uint32_t fp16_infinity = 0x7C00;
constexpr int fp16_dropped_bits = 13;
constexpr std::uint32_t fp16_rebias = (127 - 15) << 23;

// Both directions treat a NaN as F16C does: quiet, with the top of its payload.
float from_fp16(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16;
  const std::uint32_t magnitude = half & 0x7FFFU;
  std::uint32_t bits = (magnitude << fp16_dropped_bits) + fp16_rebias;
  if (magnitude < 0x400) bits = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  if (magnitude >= fp16_infinity) bits |= fp32_infinity;
  if (magnitude > fp16_infinity) bits |= fp32_quiet_bit;
  return std::bit_cast<float>(sign | bits);
}

std::uint16_t to_fp16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7FFFFFFF;
  const std::uint32_t kept = magnitude >> fp16_dropped_bits;
  std::uint32_t half = std::min((magnitude - fp16_rebias + 0xFFF + (kept & 1)) >> fp16_dropped_bits, fp16_infinity);
  // Beside 0.5 an fp32 has the spacing of fp16's subnormals, so the addition does the rounding.
  if (magnitude < std::bit_cast<std::uint32_t>(0x1p-14F)) {
    half = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
  }
  if (magnitude > fp32_infinity) half = 0x7E00 | (kept & 0x1FF);
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000) | half);
}

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rounded = value != value ? bits | fp32_quiet_bit : bits + 0x7FFF + (bits >> 16 & 1);
  return static_cast<std::uint16_t>(rounded >> 16);
}

// These convert whole groups of eight, and return how many elements that was.
#ifdef NPUSIM_AVX2
NPUSIM_AVX2 std::int64_t read_fp16_groups(const Byte* from, float* to, std::int64_t count) {
  std::int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + 2 * i))));
  }
  return i;
}

NPUSIM_AVX2 std::int64_t write_fp16_groups(const float* from, Byte* to, std::int64_t count) {
  std::int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + 2 * i), halves);
  }
  return i;
}
#else
std::int64_t read_fp16_groups(const Byte* /*from*/, float* /*to*/, std::int64_t /*count*/) { return 0; }
std::int64_t write_fp16_groups(const float* /*from*/, Byte* /*to*/, std::int64_t /*count*/) { return 0; }
#endif

void read_narrow(DType type, const Byte* from, float* to, std::int64_t count) {
  const NarrowCodes& codes = codes_of(type);
  const bool is_packed = bits_of(type) == 4;
  for (std::int64_t i = 0; i < count; ++i) to[i] = codes.value[is_packed ? load_int4(from, i) & 0xF : from[i]];
}

void write_narrow(DType type, const float* from, Byte* to, std::int64_t count) {
  const NarrowCodes& codes = codes_of(type);
  for (std::int64_t i = 0; i < count; ++i) {
    const float held = round_to_type(from[i], type, isa::Rounding::None);
    const float plain = held != held ? std::numeric_limits<float>::quiet_NaN() : held;
    const Byte code = codes.code[std::bit_cast<std::uint32_t>(plain) >> NarrowCodes::dropped_bits];
    if (bits_of(type) == 4) {
      store_int4(to, i, code);
    } else {
      to[i] = code;
    }
  }
}

// Calls visit with a value of the C++ type of an integer type other than int4.
template <class Visit>
auto with_integer_type(DType type, Visit visit) {
  switch (type) {
    case DType::Int8:
      return visit(std::int8_t{0});
    case DType::Int16:
      return visit(std::int16_t{0});
    case DType::Uint16:
      return visit(std::uint16_t{0});
    case DType::Int32:
      return visit(std::int32_t{0});
    case DType::Uint32:
      return visit(std::uint32_t{0});
    case DType::Int64:
    case DType::Uint64:
      return visit(std::int64_t{0});
    default:
      return visit(std::uint8_t{0});
  }
}

template <class Number>
void read_integers_as(DType type, const Byte* __restrict from, Number* __restrict to, std::int64_t count) {
  if (type == DType::Int4) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = static_cast<Number>(load_int4(from, i));
    return;
  }
  with_integer_type(type, [&]<class T>(T) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = Number{0} + load<T>(from, i);
  });
}

template <class T>
void transpose_singly(const Byte* from, Bytes from_pitch, Byte* to, Bytes to_pitch, std::int64_t rows,
                      std::int64_t columns) {
  for (std::int64_t c = 0; c < columns; ++c) {
    for (std::int64_t r = 0; r < rows; ++r) store(to + c * to_pitch, r, load<T>(from + r * from_pitch, c));
  }
}

// Three rounds of interleaving row i with row i + 4 transpose an 8 x 8 tile.
void transpose_8x8_halves(const Byte* from, Bytes from_pitch, Byte* to, Bytes to_pitch) {
  using Row [[gnu::vector_size(16)]] = std::uint16_t;
  struct Tile {
    Row rows[8];
  };
  const auto interleave = [](const Tile& in) {
    Tile out;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      out.rows[2 * i] = __builtin_shufflevector(in.rows[i], in.rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      out.rows[2 * i + 1] = __builtin_shufflevector(in.rows[i], in.rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    return out;
  };
  Tile tile;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) std::memcpy(&tile.rows[i], from + i * from_pitch, sizeof(Row));
  tile = interleave(interleave(interleave(tile)));
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) std::memcpy(to + i * to_pitch, &tile.rows[i], sizeof(Row));
}

}  // namespace

void read_floats(DType type, const Byte* __restrict from, float* __restrict to, std::int64_t count) {
  if (type == DType::Fp32) {
    std::memcpy(to, from, count * sizeof(float));
  } else if (type == DType::Fp16) {
    std::int64_t i = use_avx2 ? read_fp16_groups(from, to, count) : 0;
    for (; i < count; ++i) to[i] = from_fp16(load<std::uint16_t>(from, i));
  } else if (type == DType::Bf16) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = from_bf16(load<std::uint16_t>(from, i));
  } else if (is_narrow_float(type)) {
    read_narrow(type, from, to, count);
  } else {
    read_integers_as(type, from, to, count);
  }
}

void write_floats(DType type, const float* __restrict from, Byte* __restrict to, std::int64_t count) {
  if (type == DType::Fp32) {
    std::memcpy(to, from, count * sizeof(float));
  } else if (type == DType::Fp16) {
    std::int64_t i = use_avx2 ? write_fp16_groups(from, to, count) : 0;
    for (; i < count; ++i) store(to, i, to_fp16(from[i]));
  } else if (is_narrow_float(type)) {
    write_narrow(type, from, to, count);
  } else {
    for (std::int64_t i = 0; i < count; ++i) store(to, i, to_bf16(from[i]));
  }
}

void round_floats(DType type, float* values, std::int64_t count) {
  if (type == DType::Fp32) return;
  constexpr std::int64_t step = 128;
  std::array<Byte, 2 * step> narrow{};
  for (std::int64_t i = 0; i < count; i += step) {
    write_floats(type, values + i, narrow.data(), std::min(step, count - i));
    read_floats(type, narrow.data(), values + i, std::min(step, count - i));
  }
}

void read_integers(DType type, const Byte* from, std::int64_t* to, std::int64_t count) {
  read_integers_as(type, from, to, count);
}

void write_integers(DType type, const std::int64_t* __restrict from, Byte* __restrict to, std::int64_t count) {
  if (type == DType::Int4) {
    for (std::int64_t i = 0; i < count; ++i) store_int4(to, i, static_cast<int>(from[i]));
    return;
  }
  with_integer_type(type, [&]<class T>(T) {
    for (std::int64_t i = 0; i < count; ++i) store(to, i, static_cast<T>(from[i]));
  });
}

void fill_elements(Byte* to, Bytes bytes, std::uint64_t bits, Bytes element_bytes) {
  bits = repeated_bits(bits, element_bytes * 8);
  const std::int64_t words = bytes / 8;
  for (std::int64_t i = 0; i < words; ++i) store(to, i, bits);
  std::memcpy(to + words * 8, &bits, bytes % 8);
}

void transpose_elements(DType type, const Byte* from, Bytes from_pitch, Byte* to, Bytes to_pitch, std::int64_t rows,
                        std::int64_t columns) {
  const std::int64_t bits = bits_of(type);
  if (bits == 16 && rows % 8 == 0 && columns % 8 == 0) {
    for (std::int64_t r = 0; r < rows; r += 8) {
      for (std::int64_t c = 0; c < columns; c += 8) {
        transpose_8x8_halves(from + r * from_pitch + 2 * c, from_pitch, to + c * to_pitch + 2 * r, to_pitch);
      }
    }
  } else if (bits == 4) {
    for (std::int64_t c = 0; c < columns; ++c) {
      for (std::int64_t r = 0; r < rows; ++r) store_int4(to + c * to_pitch, r, load_int4(from + r * from_pitch, c));
    }
  } else {
    const auto transpose = bits == 8    ? transpose_singly<std::uint8_t>
                           : bits == 16 ? transpose_singly<std::uint16_t>
                                        : transpose_singly<std::uint32_t>;
    transpose(from, from_pitch, to, to_pitch, rows, columns);
  }
}

}  // namespace npusim::effects
