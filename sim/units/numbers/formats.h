#pragma once

// The floating formats: which numbers each holds, and what the narrow ones' codes stand for.

#include <array>
#include <cstdint>

#include "sim/isa/dtype.h"

namespace npusim::effects {

// What stands for a number that is too large.
enum class Overflow : std::uint8_t { Infinity, Nan, Largest };

struct FloatFormat {
  int fraction_bits;    // at most: HiF8 gives them up as its exponent grows
  int lowest_exponent;  // below it, numbers are evenly spaced
  double largest;
  Overflow overflow;
};

const FloatFormat& format_of(DType type);
// The power of two by which the format's numbers differ, among those with this exponent.
int last_place_of(DType type, int exponent);

struct NarrowCodes {
  static constexpr int dropped_bits = 20;  // of an fp32, which are 0 in every narrow number

  std::array<float, 256> value;
  std::array<std::uint8_t, 1 << (32 - dropped_bits)> code;  // by the bits that are left
};

const NarrowCodes& codes_of(DType narrow_type);

}  // namespace npusim::effects
