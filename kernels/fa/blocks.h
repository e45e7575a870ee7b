#pragma once

// The score matrix in blocks: what the scheduler deals out and the cores walk.

#include <compare>
#include <cstdint>

#include "kernels/fa/attention.h"

namespace npusim::fa {

inline constexpr std::int64_t max_block_side = 65536;

struct BlockSize {
  std::int64_t rows = 0;
  std::int64_t keys = 0;
};

// Blocks are ordered by these, in turn.
struct Position {
  std::int64_t head = 0;  // batch * kv_heads + KV head
  std::int64_t row_block = 0;
  std::int64_t key_block = 0;

  constexpr auto operator<=>(const Position&) const = default;
};

// Up to `size.rows` rows of one KV head, and the blocks of keys that they see.
struct RowBlock {
  RowAxis axis;
  WorkRange rows;
  WorkRange keys;
  WorkRange key_blocks;
  std::int64_t block_keys = 0;

  constexpr RowBlock() = default;
  constexpr RowBlock(const Attention& attention, const Sequence& sequence, BlockSize size, std::int64_t kv_head,
                     std::int64_t index)
      : axis(attention, kv_head, {0, sequence.q_len}),
        rows{index * size.rows, std::min(axis.size(), (index + 1) * size.rows)},
        keys(attention.keys_seen(sequence, axis.tokens_of(rows))),
        block_keys(size.keys) {
    if (keys.size() > 0) key_blocks = {keys.begin / size.keys, ceil_div(keys.end, size.keys)};
  }

  // The first and the last block leave out the keys that no row sees.
  constexpr WorkRange keys_of(std::int64_t key_block) const {
    return {std::max(keys.begin, key_block * block_keys), std::min(keys.end, (key_block + 1) * block_keys)};
  }

  // Its key blocks from `begin` up to `end`, given that it is itself the row block of `self`.
  constexpr WorkRange key_blocks_between(const Position& self, const Position& begin, const Position& end) const {
    const auto is_here = [&](const Position& other) {
      return other.head == self.head && other.row_block == self.row_block;
    };
    return {is_here(begin) ? std::max(begin.key_block, key_blocks.begin) : key_blocks.begin,
            is_here(end) ? std::min(end.key_block, key_blocks.end) : key_blocks.end};
  }
};

constexpr std::int64_t row_block_count(const Attention& attention, const Sequence& sequence, BlockSize size) {
  return ceil_div(sequence.q_len * attention.group(), size.rows);
}

}  // namespace npusim::fa
