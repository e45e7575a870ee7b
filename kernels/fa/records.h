#pragma once

// The layout of the metadata tensor: a header, a work record for each section and cube core, then a merge record for
// each section and vector core.

#include <cstdint>

#include "kernels/fa/blocks.h"

namespace npusim::fa {

inline constexpr std::int64_t record_words = 16;

// One cube core's blocks in one section.
struct Share {
  Position begin;
  Position end;
  // Each row block of which it has only some keys leaves a partial result, in this slot and then in the next.
  std::int64_t first_slot = 0;

  template <class Word>
  static Share read(Word word) {
    return {{word(0), word(1), word(2)}, {word(3), word(4), word(5)}, word(6)};
  }
};

// Rows that one vector core puts together from partial results.
struct Merge {
  std::int64_t head = 0;
  std::int64_t row_block = 0;
  std::int64_t first_slot = 0;
  std::int64_t parts = 0;
  std::int64_t first_row = 0;  // within the row block
  std::int64_t rows = 0;

  template <class Word>
  static Merge read(Word word) {
    return {word(0), word(1), word(2), word(3), word(4), word(5)};
  }
};

struct RecordLayout {
  std::int64_t sections = 1;
  std::int64_t blocks = 1;

  // The format has room for the 36 cube cores of the largest chip, and grows only for a launch in waves.
  constexpr std::int64_t shares() const { return std::max<std::int64_t>(blocks, 36); }
  constexpr std::int64_t merges() const { return shares() * vectors_per_cube; }

  // In words.
  constexpr std::int64_t share_at(std::int64_t section, std::int64_t core) const {
    return (1 + section * shares() + core) * record_words;
  }
  constexpr std::int64_t merge_at(std::int64_t section, std::int64_t core) const {
    return share_at(sections, 0) + (section * merges() + core) * record_words;
  }
  constexpr std::int64_t words() const { return merge_at(sections, 0); }
};

}  // namespace npusim::fa
