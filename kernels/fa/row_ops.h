#pragma once

// Vector work on the rows of an fp32 matrix in UB.

#include <limits>

#include "kernels/fa/device.h"

namespace npusim::fa {

using Floats = AscendC::LocalTensor<float>;

struct UbRows {
  Floats data;
  std::int64_t rows = 0;
  std::int64_t pitch = 0;

  std::int64_t count() const { return rows * pitch; }
  UbRows part(std::int64_t first, std::int64_t most) const {
    return {data[first * pitch], std::min(most, rows - first), pitch};
  }
  // An instruction repeats either down the rows or along one. This picks the way that takes fewer instructions.
  bool repeats_down(std::int64_t slices) const {
    return slices <= rows && pitch / block_lanes <= AscendC::MAX_REPEAT_TIMES;
  }
};

// Fills a block of `blocks` with each of `rows` values.
inline void spread(const Floats& blocks, const Floats& values, std::int64_t rows, NPUSIM_CALLER) {
  AscendC::Brcb(blocks, values, ceil_div(rows, block_lanes), {1, 8}, line);
}

enum class RowOp : std::uint8_t { Sub, Mul, Div };

// Combines each row with its own number, which fills a block of `blocks`.
template <RowOp op>
void by_rows(const UbRows& matrix, const Floats& blocks) {
  const auto issue = [&](std::int64_t row, std::int64_t column, std::int64_t repeats, bool goes_down) {
    const Floats data = matrix.data[row * matrix.pitch + column];
    const Floats own = blocks[row * block_lanes];
    const std::int64_t lanes = std::min(float_lanes, matrix.pitch - column);
    const std::int64_t step = (goes_down ? matrix.pitch : float_lanes) / block_lanes;
    const AscendC::BinaryRepeatParams strides(1, 1, 0, step, step, goes_down ? 1 : 0);
    if constexpr (op == RowOp::Sub) AscendC::Sub(data, data, own, lanes, repeats, strides);
    if constexpr (op == RowOp::Mul) AscendC::Mul(data, data, own, lanes, repeats, strides);
    if constexpr (op == RowOp::Div) AscendC::Div(data, data, own, lanes, repeats, strides);
  };
  if (matrix.repeats_down(ceil_div(matrix.pitch, float_lanes))) {
    for (std::int64_t column = 0; column < matrix.pitch; column += float_lanes) issue(0, column, matrix.rows, true);
    return;
  }
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    issue(row, 0, matrix.pitch / float_lanes, false);
    if (matrix.pitch % float_lanes != 0) issue(row, round_down(matrix.pitch, float_lanes), 1, false);
  }
}

// The maximum or the sum of each row, whose pitch is whole repeats. It may write `results` up to a whole block.
template <bool is_max>
void reduce_rows(const Floats& results, UbRows matrix, Floats scratch, NPUSIM_CALLER) {
  using namespace AscendC;
  const auto by_blocks = [&](const Floats& to) {
    const std::int64_t repeats = ceil_div(matrix.count(), float_lanes);
    for (std::int64_t done = 0; done < repeats; done += MAX_REPEAT_TIMES) {
      const std::int64_t some = std::min<std::int64_t>(MAX_REPEAT_TIMES, repeats - done);
      const Floats from = matrix.data[done * float_lanes];
      if constexpr (is_max) BlockReduceMax(to[done * block_lanes], from, some, float_lanes, 1, 1, 8, line);
      if constexpr (!is_max) BlockReduceSum(to[done * block_lanes], from, some, float_lanes, 1, 1, 8, line);
    }
  };
  while (matrix.pitch % float_lanes == 0) {
    by_blocks(scratch);
    matrix = {scratch, matrix.rows, matrix.pitch / block_lanes};
    scratch = scratch[round_up(matrix.count(), float_lanes)];
  }
  if (matrix.pitch == block_lanes) return by_blocks(results);

  const Floats& data = matrix.data;
  const std::int64_t step = matrix.pitch / block_lanes;
  const BinaryRepeatParams strides(1, 1, 1, step, step, step);
  for (std::int64_t column = float_lanes; column < matrix.pitch; column += float_lanes) {
    const std::int64_t lanes = std::min(float_lanes, matrix.pitch - column);
    if constexpr (is_max) Max(data, data, data[column], lanes, matrix.rows, strides);
    if constexpr (!is_max) Add(data, data, data[column], lanes, matrix.rows, strides);
  }
  const std::int64_t lanes = std::min(float_lanes, matrix.pitch);
  if constexpr (is_max)
    WholeReduceMax(results, data, lanes, matrix.rows, 1, 1, step, ReduceOrder::ORDER_ONLY_VALUE, line);
  if constexpr (!is_max) WholeReduceSum(results, data, lanes, matrix.rows, 1, 1, step, line);
}

// Sets some columns of every row to minus infinity.
inline void hide(const UbRows& matrix, WorkRange columns) {
  constexpr float hidden = -std::numeric_limits<float>::infinity();
  for (std::int64_t column = columns.begin; column < columns.end;) {
    const std::int64_t slice = round_down(column, float_lanes);
    const std::int64_t lanes = std::min(columns.end, slice + float_lanes) - column;
    const std::uint64_t mask[2] = {~std::uint64_t{0} >> (float_lanes - lanes) << (column - slice), 0};
    const std::int64_t slices = lanes == float_lanes ? (columns.end - column) / float_lanes : 1;
    const bool goes_down = matrix.repeats_down(slices);
    if (goes_down) AscendC::Duplicate(matrix.data[slice], hidden, mask, matrix.rows, 1, matrix.pitch / block_lanes);
    for (std::int64_t row = 0; !goes_down && row < matrix.rows; ++row) {
      AscendC::Duplicate(matrix.data[row * matrix.pitch + slice], hidden, mask, slices, 1, 8);
    }
    column += goes_down ? lanes : lanes * slices;
  }
}

}  // namespace npusim::fa
