#pragma once

// Element-wise work on tiles in UB, cut to fit the fields of the vector instructions.

#include <cstdint>

#include "kernels/common/combine.h"
#include "kernels/common/device/tensors.h"

namespace npusim::aiv {

// An operand of a two-dimensional tile.
struct Rows {
  Local data;
  std::int64_t pitch = 0;  // elements from row to row, in whole blocks; 0 repeats one row
  bool is_spread = false;  // a row is one block that stands for all its columns
};

// One value for each row, as spread() leaves them.
inline Rows row_values(const Local& blocks) { return {blocks, blocks.block(), true}; }
// One block for the whole tile.
inline Rows one_value(const Local& block) { return {block, 0, true}; }

// The scalar unit's view of one element. Integers are extended to 64 bits.
std::uint64_t get_bits(const Local& src, std::int64_t index);
void set_bits(const Local& dst, std::int64_t index, std::uint64_t bits);

// Both write the whole of the last block.
void fill(const Local& dst, std::uint64_t bits, std::int64_t count);
void copy(const Local& dst, const Local& src, std::int64_t count);

// Columns from any `begin` up to `end`, which is on a block. Not for 8-bit types.
void fill_columns(const Rows& dst, std::uint64_t bits, std::int64_t rows, std::int64_t begin, std::int64_t end);

// These take 16- and 32-bit types.
void fill_rows(const Rows& dst, std::uint32_t bits, std::int64_t rows, std::int64_t columns);
void copy_rows(const Rows& dst, const Rows& src, std::int64_t rows, std::int64_t columns);
// Gives each element a block of its own. It works in eights, so both buffers must reach the next multiple of 8.
void spread(const Local& blocks, const Local& values, std::int64_t count);

// dst = a op b.
void combine(Combine op, const Local& dst, const Local& a, const Local& b, std::int64_t count);
void combine_rows(Combine op, const Rows& dst, const Rows& a, const Rows& b, std::int64_t rows, std::int64_t columns);

}  // namespace npusim::aiv
