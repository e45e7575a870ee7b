#include "kernels/reduce/pattern.h"

namespace npusim::reduce {

std::string Pattern::name() const {
  std::string text;
  while (text.size() < lengths.size()) text += text.size() % 2 == 0 ? 'A' : 'R';
  return text;
}

Shape Pattern::padded_lengths() const {
  constexpr std::size_t most_unpadded = 4;
  Shape padded = lengths;
  if (padded.size() > most_unpadded) padded.insert(padded.begin(), max_rank + (tail_a() ? 1 : 0) - padded.size(), 1);
  return padded;
}

std::int64_t Pattern::id() const {
  constexpr std::int64_t copy_id = 10;
  return lengths.size() == 1 ? copy_id : std::ssize(padded_lengths()) - 1;
}

Tiles Pattern::tiles(std::int64_t alignment) const {
  Tiles tiles{.a_axes = {}, .r_axes = {}, .tail_a = tail_a(), .alignment = alignment};
  const Axes axes = dense_axes(lengths);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    (axis % 2 == 0 ? tiles.a_axes : tiles.r_axes).push_back(axes[axis]);
  }
  if (tiles.a_axes.size() > 1 && lengths.front() == 1) tiles.a_axes.erase(tiles.a_axes.begin());
  if (tiles.r_axes.empty()) tiles.r_axes.emplace_back();
  return tiles;
}

Pattern normalise(const Shape& shape, const std::vector<bool>& is_reduced) {
  Pattern pattern{{1}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (is_reduced[axis] == pattern.tail_a()) pattern.lengths.push_back(1);
    pattern.lengths.back() *= shape[axis];
  }
  return pattern;
}

Padding padding_of(const TileView& tile, bool tail_a) {
  const Hole burst{tile.box.burst, tile.burst_pitch - tile.box.burst, tile.valid_bursts};
  const std::int64_t bursts_end = tile.valid_bursts * tile.burst_pitch;
  const Hole row_end{bursts_end, tile.row_length - bursts_end, tile.valid_rows};
  if (!tail_a) return {burst, row_end, {tile.row_length, 0, 1}};
  return {burst, {tile.valid_rows * tile.row_length, (tile.rows - tile.valid_rows) * tile.row_length, 1}, row_end};
}

}  // namespace npusim::reduce
