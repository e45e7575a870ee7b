#pragma once

// Where the matrices of a batch lie.

#include "ascendc/lib/matmul/job.h"

namespace npusim::api::mm {

// In elements.
struct Stack {
  int32_t row_pitch = 0;
  int64_t matrix_pitch = 0;
  int32_t side_by_side = 0;  // if not 0, so many matrices share their rows, and the next ones follow those rows
  int32_t rows = 0;

  int64_t start_of(int32_t matrix) const {
    if (side_by_side == 0 || matrix < side_by_side) return matrix * matrix_pitch;
    return int64_t{matrix / side_by_side} * rows * row_pitch + matrix % side_by_side * matrix_pitch;
  }
};

Stack result_stack(const Spec& spec, const TCubeTiling& tiling, const Shape& single, bool is_packed);
// How many products in a row add up to one result.
int32_t products_per_result(const Spec& spec, const TCubeTiling& tiling);

}  // namespace npusim::api::mm
