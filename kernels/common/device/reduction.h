#pragma once

// Reducing a tile in UB along either of its axes. Sums are trees, so rounding grows with the logarithm of the length.

#include <cstdint>

#include "kernels/common/combine.h"

namespace npusim {

// Whether A2 has instructions that reduce within a repeat. Its fp16 ones are slower than folding.
constexpr bool has_lane_reduction(Combine op, DType type) { return type == DType::Fp32 && op != Combine::Mul; }

// The `temporary` of reduce_rows().
Bytes row_reduction_bytes(Combine op, DType type, std::int64_t rows, std::int64_t columns);

namespace aiv {

struct Local;
struct Rows;

// dst[row] = op over the row's columns. `dst` has room for a multiple of 16 rows. Without has_lane_reduction(), the
// columns must be whole blocks, and `src` is destroyed.
void reduce_rows(Combine op, const Local& dst, const Rows& src, std::int64_t rows, std::int64_t columns,
                 const Local& temporary);

// dst[column] = op over the rows of a dense tile whose rows are whole blocks. It destroys `src`.
void reduce_columns(Combine op, const Local& dst, const Local& src, std::int64_t rows, std::int64_t columns);
// The same, keeping `src`. `temporary` holds half the rows, rounded up.
void reduce_columns(Combine op, const Local& dst, const Local& src, std::int64_t rows, std::int64_t columns,
                    const Local& temporary);

}  // namespace aiv
}  // namespace npusim
