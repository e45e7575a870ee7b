#pragma once

#include <bit>
#include <cstdint>

namespace npusim::reduce {

// The order in which a core combines its R tiles: a binary tree, for which it keeps one partial result at each level.
struct Dichotomy {
  std::int64_t leaves = 1;  // the largest power of two below the number of tiles, or 1
  std::int64_t pairs = 0;   // leaf i < pairs is tiles i and i + leaves, merged element by element

  explicit constexpr Dichotomy(std::int64_t tiles)
      : leaves(tiles > 1 ? static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(tiles - 1))) : 1),
        pairs(tiles - leaves) {}

  // Where a leaf's result goes, once combined with all the levels below.
  static constexpr std::int64_t level_of(std::int64_t leaf) {
    return std::countr_one(static_cast<std::uint64_t>(leaf));
  }
  constexpr std::int64_t levels() const { return level_of(leaves - 1) + 1; }
};

}  // namespace npusim::reduce
