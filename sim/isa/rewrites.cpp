#include "sim/isa/rewrites.h"

#include <algorithm>
#include <vector>

#include "sim/isa/grid.h"

namespace npusim::isa {
namespace {

bool runs_meet(Bytes run_bytes, std::array<Pattern::Stride, 3> strides) {
  std::ranges::sort(strides, {}, &Pattern::Stride::pitch);
  Bytes extent = run_bytes;
  bool is_nested = true;
  for (const Pattern::Stride& stride : strides) {
    is_nested = is_nested && (stride.count <= 1 || stride.pitch >= extent);
    extent += (stride.count - 1) * stride.pitch;
  }
  if (is_nested) return false;

  // Interleaved strides may still be apart, if there is room for that.
  if (strides[0].count * strides[1].count * strides[2].count > extent / run_bytes) return true;
  std::vector<Bytes> starts;
  for (std::int64_t i = 0; i < strides[2].count; ++i) {
    const Pattern plane{{i * strides[2].pitch}, run_bytes, strides[0], strides[1]};
    plane.for_each_run([&](Bytes offset) { starts.push_back(offset); });
  }
  std::ranges::sort(starts);
  return std::ranges::adjacent_find(starts, [&](Bytes a, Bytes b) { return b < a + run_bytes; }) != starts.end();
}

}  // namespace

bool writes_bytes_twice(const Operation& operation, const Footprint& footprint) {
  if (footprint[0].reads) return false;
  if (const auto* op = std::get_if<PaddedCopy>(&operation); op != nullptr && has_loops(*op)) {
    const Grid written = grids_of(*op).written;
    return runs_meet(written.run_bytes, {written.strides[0], written.strides[1], written.strides[2]});
  }
  if (const auto* op = std::get_if<Nd2NzCopy>(&operation); op != nullptr && !op->has_small_rows) {
    const std::int64_t strips = ceil_div(bytes_of(op->type, op->columns), block_bytes);
    return runs_meet(block_bytes, {{{op->rows, op->dst_row_pitch_blocks * block_bytes},
                                    {strips, op->dst_strip_pitch_blocks * block_bytes},
                                    {op->matrices, bytes_of(op->type, op->dst_matrix_pitch)}}});
  }
  const bool is_strided = std::holds_alternative<Fixpipe>(operation) || std::holds_alternative<LoadMatrix>(operation) ||
                          std::holds_alternative<LoadTransposed>(operation);
  const Pattern& written = footprint[0].pattern;
  return is_strided && runs_meet(written.run_bytes, {written.inner, written.outer, {}});
}

}  // namespace npusim::isa
