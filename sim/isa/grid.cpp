#include "sim/isa/grid.h"

#include <algorithm>

namespace npusim::isa {

std::int64_t Grid::runs() const {
  std::int64_t runs = 1;
  for (const Pattern::Stride& stride : strides) runs *= stride.count;
  return runs;
}

Grid Grid::merged(Bytes least_gap) const {
  auto rising = strides;
  std::ranges::sort(rising, {}, &Pattern::Stride::pitch);
  Grid grid{base, run_bytes};
  std::size_t kept = 0;
  for (const Pattern::Stride& stride : rising) {
    if (stride.count == 1) continue;
    Pattern::Stride* last = kept == 0 ? nullptr : &grid.strides[kept - 1];
    if (last == nullptr && stride.pitch < grid.run_bytes + least_gap) {
      grid.run_bytes += (stride.count - 1) * stride.pitch;
    } else if (last != nullptr && stride.pitch == last->count * last->pitch) {
      last->count *= stride.count;
    } else {
      grid.strides[kept++] = stride;
    }
  }
  return grid;
}

Pattern Grid::as_pattern() const {
  const auto is_plane = [](const Grid& grid) {
    return grid.strides[2].count == 1 && grid.strides[3].count == 1 && grid.strides[4].count == 1;
  };
  const Grid grid = is_plane(*this) ? *this : merged();
  if (is_plane(grid)) return {base, grid.run_bytes, grid.strides[0], grid.strides[1]};
  Bytes extent = run_bytes;
  for (const Pattern::Stride& stride : strides) extent += (stride.count - 1) * stride.pitch;
  return {base, extent};
}

GridCopy grids_of(const PaddedCopy& op) {
  const bool loads = op.src.space == Space::Gm;
  const Bytes padding = loads ? bytes_of(op.type, std::int64_t{op.left_padding} + op.right_padding) : 0;
  const Bytes filled = round_up(op.burst_bytes + padding, block_bytes);
  Grid global{loads ? op.src : op.dst, op.burst_bytes, {{{op.bursts, op.burst_bytes + op.gm_gap_bytes}}}};
  Grid local{loads ? op.dst : op.src,
             loads ? filled : op.burst_bytes,
             {{{op.bursts, filled + op.ub_gap_blocks * block_bytes}}}};
  if (op.is_compact) {
    local.run_bytes = round_up(Bytes{op.bursts} * op.burst_bytes, loads ? block_bytes : 1);
    local.strides[0] = {};
  }
  for (std::size_t i = 0; i < op.loops.size(); ++i) {
    global.strides[i + 1] = {op.loops[i].passes, op.loops[i].gm_pitch};
    local.strides[i + 1] = {op.loops[i].passes, op.loops[i].ub_pitch};
  }
  return loads ? GridCopy{local, global} : GridCopy{global, local};
}

GridCopy grids_of(const NdCopy& op) {
  const Bytes element = bytes_of(op.type);
  GridCopy grids{{op.dst, element}, {op.src, element}};
  for (std::size_t axis = 0; axis < max_copy_axes; ++axis) {
    grids.written.strides[axis] = {op.padded_size(axis), op.dst_pitch[axis] * element};
    grids.read.strides[axis] = {op.size[axis], op.src_pitch[axis] * element};
  }
  return {grids.written.merged(), grids.read.merged()};
}

}  // namespace npusim::isa
