#pragma once

// Moving elements about within UB.

#include <cstdint>

#include "kernels/common/box.h"
#include "kernels/common/device/arithmetic.h"

namespace npusim::aiv {

// Fills `table` with the byte offset of each element of a view of `type` elements, in row-major order: 4 B for each, or
// 8 B for a 64-bit element, which moves as two words. `temporary` is twice the table's size, rounded up to a block.
void build_offsets(const Local& table, Axes view, DType type, const Local& temporary);
// Extends a table of `entries`, a whole number of blocks, along an outer axis whose stride is in bytes.
void repeat_offsets(const Local& table, std::int64_t entries, const Axis& axis);
// dst[i] = src at table[i], for types of 16 bits and more.
void gather(const Local& dst, const Local& src, const Local& table, std::int64_t count);

// TransDataTo5HD takes this many rows at a time.
inline constexpr std::int64_t transposed_rows = 16;

// dst[c][r] = src[r][c], for 16- and 32-bit types. Rows are rounded up to transposed_rows, and columns to a block.
// Pitches of an odd number of blocks keep the rows in different bank groups.
void transpose_rows(const Rows& dst, const Rows& src, std::int64_t rows, std::int64_t columns);

}  // namespace npusim::aiv
