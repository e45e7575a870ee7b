#pragma once

// Cutting a two-dimensional tile to fit the mask, repeats and strides of a vector instruction.

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "kernels/common/device/arithmetic.h"

namespace npusim::aiv {

// The part of a tile that one instruction covers. Its repeats step from row to row, or along one row.
struct Strip {
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::uint64_t mask = 0;
  std::uint8_t repeats = 0;
  bool steps_rows = false;

  Local start(const Rows& rows) const { return rows.data[row * rows.pitch + (rows.is_spread ? 0 : column)]; }
  static std::uint8_t block_stride(const Rows& rows) { return rows.is_spread ? 0 : 1; }
  std::uint8_t repeat_stride(const Rows& rows) const {
    return static_cast<std::uint8_t>(steps_rows ? blocks_of(rows.pitch, rows.data.type)
                                                : block_stride(rows) * blocks_per_repeat);
  }
};

// Covers the tile in whichever direction takes fewer instructions.
template <class Issue>
void for_each_strip(std::initializer_list<const Rows*> operands, std::int64_t rows, std::int64_t columns, Issue issue) {
  const std::int64_t lanes = (*operands.begin())->data.lanes();
  const bool can_step_rows = std::ranges::all_of(
      operands, [](const Rows* operand) { return operand->pitch <= most_stride * operand->data.block(); });
  const std::int64_t whole = blocks_of(columns, (*operands.begin())->data.type) / blocks_per_repeat;
  const auto repeats = [](std::int64_t left) { return static_cast<std::uint8_t>(std::min(left, most_repeats)); };
  const auto down_the_rows = [&](std::int64_t column) {
    const auto mask = static_cast<std::uint64_t>(std::min(lanes, columns - column));
    for (std::int64_t row = 0; row < rows; row += can_step_rows ? most_repeats : 1) {
      issue(Strip{row, column, mask, repeats(can_step_rows ? rows - row : 1), can_step_rows});
    }
  };
  if (whole == 0 || (can_step_rows && whole * ceil_div(rows, most_repeats) < rows * ceil_div(whole, most_repeats))) {
    for (std::int64_t strip = 0; strip < whole; ++strip) down_the_rows(strip * lanes);
  } else {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t done = 0; done < whole; done += most_repeats) {
        issue(Strip{row, done * lanes, static_cast<std::uint64_t>(lanes), repeats(whole - done), false});
      }
    }
  }
  if (whole * lanes < columns) down_the_rows(whole * lanes);
}

}  // namespace npusim::aiv
