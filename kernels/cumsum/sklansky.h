#pragma once

// Sklansky's scan. In each round rows form groups twice as large as in the last, and the last row of a group's lower
// half is added to every row of its upper half.

#include <algorithm>
#include <bit>
#include <cstdint>

namespace npusim::cumsum {

// row[target + i * target_step] += row[source + i * source_step], for each i below `count`.
struct RowAdditions {
  std::int64_t target = 0;
  std::int64_t target_step = 0;
  std::int64_t source = 0;
  std::int64_t source_step = 0;
  std::int64_t count = 0;
};

// One round, whose groups have halves of `half` rows. Small groups are taken all together, a row of each at a time, if
// an instruction can step that far: `most_step` rows.
template <class Add>
void sklansky_round(std::int64_t rows, std::int64_t half, bool reverse, std::int64_t most_step, Add add) {
  const auto issue = [&](RowAdditions additions) {
    if (reverse) {
      additions.target = rows - 1 - additions.target - (additions.count - 1) * additions.target_step;
      additions.source = rows - 1 - additions.source - (additions.count - 1) * additions.source_step;
    }
    add(additions);
  };
  const std::int64_t group = 2 * half;
  const int shift = std::countr_zero(static_cast<std::uint64_t>(group));
  const auto groups_from = [&](std::int64_t row) { return (rows - row + group - 1) >> shift; };
  if (group <= most_step && half < groups_from(half)) {
    for (std::int64_t row = half; row < group; ++row) issue({row, group, half - 1, group, groups_from(row)});
  } else {
    for (std::int64_t row = half; row < rows; row += group) issue({row, 1, row - 1, 0, std::min(half, rows - row)});
  }
}

}  // namespace npusim::cumsum
