#pragma once

// How a vector kernel divides UB. Its planner works this out and its device code follows it.

#include <cstdint>

#include <bit>
#include "base/units.h"
#include "sim/isa/dtype.h"
#include "sim/isa/places.h"

namespace npusim {

// Device code is written for Atlas A2's layout, whatever the config says.
// Addresses this far apart lie in the same bank group.
inline constexpr Bytes bank_period_bytes = 2 * repeat_bytes;
// GM is moved fastest in whole, aligned lines of this size.
inline constexpr Bytes gm_line_bytes = 512;

// An element has 2 to this power bytes. Device code shifts by it, as a divide costs the scalar unit 20 cycles.
constexpr int size_shift(DType type) {
  constexpr std::uint64_t shifts = [] {
    std::uint64_t packed = 0;
    for (std::size_t i = 0; i < dtype_bits.size(); ++i)
      packed |= static_cast<std::uint64_t>(std::countr_zero<std::uint64_t>(bytes_of(static_cast<DType>(i)))) << 2 * i;
    return packed;
  }();
  return static_cast<int>(shifts >> 2 * index_of(type) & 3);
}

constexpr std::int64_t elements_in(Bytes bytes, DType type) { return bytes >> size_shift(type); }
// The whole blocks that `count` elements fill.
constexpr std::int64_t blocks_of(std::int64_t count, DType type) { return (count << size_shift(type)) / block_bytes; }
// The elements that `count` of them take in UB, where every burst starts on a block.
constexpr std::int64_t block_padded(std::int64_t count, DType type) {
  const std::int64_t block = elements_in(block_bytes, type);
  return (count + block - 1) & -block;
}

// A buffer in which places are handed out one after another.
struct UbRegion {
  Bytes used = 0;

  // A `skewed` place starts half the bank groups away from the others, so that an instruction reads one of each at
  // once.
  constexpr Bytes take(Bytes bytes, bool skewed = false) {
    if (bytes == 0) return 0;
    const Bytes phase = skewed ? repeat_bytes : 0;
    const Bytes start = round_up(used + phase, bank_period_bytes) - phase;
    used = start + round_up(bytes, block_bytes);
    return start;
  }
  constexpr Bytes bytes() const { return round_up(used, bank_period_bytes); }
};

// In address order: a queue that loads fill, scratch, and a queue that stores drain.
struct UbLayout {
  UbRegion input;
  UbRegion scratch;
  UbRegion output;
  std::int64_t input_slots = 2;
  std::int64_t output_slots = 2;

  constexpr Bytes bytes() const {
    return input.bytes() * input_slots + scratch.bytes() + output.bytes() * output_slots;
  }
};

}  // namespace npusim
