#include "kernels/common/tiles.h"

#include <algorithm>

#include "base/units.h"

namespace npusim {
namespace {

// What one tile takes of the A axes or of the R axes.
struct Slice {
  const Axes& axes;
  const Cut& cut;
  std::int64_t first = 0;
  std::int64_t steps = 0;
  std::int64_t layout_steps = 0;

  std::int64_t length(std::size_t axis) const { return axis == cut.axis ? steps : axes[axis].length; }
  std::int64_t layout_length(std::size_t axis) const { return axis == cut.axis ? layout_steps : axes[axis].length; }
};

Slice slice_of(const Axes& axes, const Cut& cut, std::int64_t tile) {
  const std::int64_t length = axes[cut.axis].length;
  const std::int64_t along_axis = ceil_div(length, cut.step);
  const std::int64_t start = tile % along_axis * cut.step;
  return {axes, cut, (tile / along_axis * length + start) * cut.inner, std::min(cut.step, length - start), cut.step};
}

// Adds the slice's axes before `end` to the box, innermost first, and returns the UB stride of whatever comes next.
std::int64_t add_axes(Box& box, const Slice& slice, std::size_t end, std::int64_t ub_stride) {
  for (std::size_t axis = end; axis-- > slice.cut.axis;) {
    box.axes.push_back({slice.length(axis), slice.axes[axis].stride, ub_stride});
    ub_stride *= slice.layout_length(axis);
  }
  return ub_stride;
}

std::int64_t with_aligned_bursts(const Axes& axes, const Cut& cut, std::int64_t alignment) {
  const std::int64_t burst = std::min(cut.elements(), axes.back().length);
  return cut.elements() / burst * round_up(burst, alignment);
}

}  // namespace

Cut cut_of(const Axes& axes, std::int64_t limit) {
  Cut cut{.axis = axes.size() - 1};
  for (; cut.axis > 0 && cut.inner * axes[cut.axis].length <= limit; --cut.axis) cut.inner *= axes[cut.axis].length;
  const std::int64_t length = axes[cut.axis].length;
  cut.step = std::clamp<std::int64_t>(limit / cut.inner, 1, length);
  cut.tiles = size_of(axes) / cut.inner / length * ceil_div(length, cut.step);
  return cut;
}

void Tiles::cut(std::int64_t tile_a, std::int64_t tile_r) {
  a = cut_of(a_axes, tile_a);
  r = cut_of(r_axes, tile_r);
}

std::int64_t Tiles::padded_a(const Cut& cut) const { return with_aligned_bursts(a_axes, cut, tail_a ? alignment : 1); }

std::int64_t Tiles::padded_r(const Cut& cut) const { return with_aligned_bursts(r_axes, cut, tail_a ? 1 : alignment); }

TileView Tiles::view(std::int64_t a_tile, std::int64_t r_tile) const {
  Slice kept = slice_of(a_axes, a, a_tile);
  kept.layout_steps = kept.steps;
  const Slice reduced = slice_of(r_axes, r, r_tile);
  const Slice& columns = tail_a ? kept : reduced;
  const Slice& rows = tail_a ? reduced : kept;
  const std::size_t last = columns.axes.size() - 1;

  TileView view{.offset = offset_of(a_axes, kept.first) + offset_of(r_axes, reduced.first),
                .first_a = kept.first,
                .first_r = reduced.first,
                .box = Box{columns.length(last)},
                .rows = rows.layout_steps * rows.cut.inner,
                .burst_pitch = round_up(columns.layout_length(last), alignment),
                .valid_rows = rows.steps * rows.cut.inner,
                .valid_bursts = columns.steps * columns.cut.inner / columns.length(last)};
  view.row_length = add_axes(view.box, columns, last, view.burst_pitch);
  add_axes(view.box, rows, rows.axes.size(), view.row_length);
  view.lanes = tail_a ? view.row_length : view.rows;
  return view;
}

}  // namespace npusim
