#include "ascendc/lib/library_shapes.h"

#include <algorithm>

#include "ascendc/api/core_state.h"
#include "ascendc/api/vector_reduce.h"

namespace npusim::api {
namespace {

// The most repeats that leave the next row on a block, whatever its length.
constexpr int64_t rows_at_once = 224;
constexpr uint8_t every_lane = 7;

int64_t lanes_of(DType type) { return repeat_bytes / bytes_of(type); }

// Fills `rows` dense rows of `dst`; `source` says where each row's blocks come from.
void copy_rows(const Operand& dst, const Operand& src, Stride source, Extent extent, Line line) {
  const Bytes row_bytes = bytes_of(dst.type, extent.columns);
  if (row_bytes % block_bytes != 0) {
    return gather_mask({.code = isa::VectorCode::GatherMask, .dst = dst, .src0 = src, .mode = every_lane}, true,
                       extent.columns, {source.block, extent.rows, source.repeat, 0}, line);
  }
  const int64_t lanes = lanes_of(dst.type);
  for (int64_t column = 0; column < extent.columns; column += lanes) {
    vector({.code = isa::VectorCode::Copy,
            .dst = element_at(dst, column),
            .src0 = element_at(src, column * source.block),
            .strides = {{1, static_cast<uint32_t>(row_bytes / block_bytes)}, source}},
           Lanes::repeated(std::min(lanes, extent.columns - column), extent.rows), line);
  }
}

void convert(const Operand& dst, const Operand& src, int64_t count, Line line) {
  const Strides strides = bits_of(dst.type) == 8 ? Strides::dense<int8_t, half>() : Strides::dense<half, int8_t>();
  vector({.code = isa::VectorCode::Cast, .dst = dst, .src0 = src, .strides = strides}, Lanes::first(count), line);
}

// No vector instruction moves single bytes, so they go through fp16.
void broadcast_bytes(const Operand& dst, const Operand& src, Extent to, Extent from, const Region& tmp, Line line) {
  const Bytes narrow = round_up(bytes_of(DType::Fp16, from.rows * from.columns), block_bytes);
  const Bytes wide = round_up(bytes_of(DType::Fp16, to.rows * to.columns), block_bytes);
  Region space = working_space(tmp, narrow + wide + 2 * repeat_bytes, {dst, src}, line);
  const Operand source{space.address, DType::Fp16};
  const Operand result{space.address + narrow, DType::Fp16};
  space.address = result.address + wide;
  space.bytes -= narrow + wide;
  convert(source, {src.address, DType::Int8}, from.rows * from.columns, line);
  broadcast(result, source, to, from, space, line);
  convert({dst.address, DType::Int8}, result, to.rows * to.columns, line);
}

}  // namespace

void sum_rows(const Operand& dst, const Operand& src, const Region& tmp, const AscendC::SumParams& params, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.fits("SumParams::n", params.n, params.inner, line) || params.n == 0) return;
  const Bytes pitch = bytes_of(src.type, params.inner);
  if (pitch % block_bytes != 0) {
    return core.report(FaultKind::Alignment, line, "SumParams::inner spans {} B, not a multiple of 32", pitch);
  }
  const int64_t lanes = lanes_of(src.type);
  const int64_t rows = params.outter;
  if (params.n <= lanes) {
    for (int64_t row = 0; row < rows; row += rows_at_once) {
      reduce(isa::VectorCode::WholeSum, element_at(dst, row), element_at(src, row * params.inner),
             Lanes::repeated(params.n, std::min(rows_at_once, rows - row)), 1,
             {1, static_cast<uint32_t>(pitch / block_bytes)}, line);
    }
    return;
  }
  // Each row's repeats are summed first, and those sums are the rows of a smaller problem.
  const int64_t parts = ceil_div(params.n, lanes);
  const Bytes part_pitch = round_up(bytes_of(src.type, parts), block_bytes);
  const Bytes later = parts > lanes ? repeat_bytes : 0;
  Region space = working_space(tmp, part_pitch + later, {dst, src}, line);
  const int64_t batch = std::min(rows, (space.bytes - later) / part_pitch);
  const Operand sums{space.address, src.type};
  space.address = space.address + batch * part_pitch;
  space.bytes -= batch * part_pitch;
  for (int64_t row = 0; row < rows; row += batch) {
    const int64_t count = std::min(batch, rows - row);
    for (int64_t i = 0; i < count; ++i) {
      reduce(isa::VectorCode::WholeSum, {sums.address + i * part_pitch, sums.type},
             element_at(src, (row + i) * params.inner), Lanes::first(params.n), 1, {}, line);
    }
    sum_rows(element_at(dst, row), sums, space,
             {static_cast<uint32_t>(count), static_cast<uint32_t>(part_pitch / bytes_of(src.type)),
              static_cast<uint32_t>(parts)},
             line);
  }
}

void broadcast(const Operand& dst, const Operand& src, Extent to, Extent from, const Region& tmp, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || to.rows * to.columns == 0) return;
  if ((from.rows != to.rows && from.rows != 1) || (from.columns != to.columns && from.columns != 1)) {
    return core.report(FaultKind::Range, line, "Broadcast cannot turn shape {}x{} into {}x{}", from.rows, from.columns,
                       to.rows, to.columns);
  }
  if (!core.fits("the elements of a Broadcast", to.rows * to.columns, core.core.capacity(Space::Ub), line)) return;
  if (bits_of(dst.type) == 8) return broadcast_bytes(dst, src, to, from, tmp, line);
  if (from.rows == to.rows && from.columns == to.columns) {
    return vector({isa::VectorCode::Copy, dst, src}, Lanes::first(to.rows * to.columns), line);
  }
  if (from.columns == to.columns && from.columns > 1) {
    for (int64_t row = 0; row < to.rows; row += rows_at_once) {
      copy_rows(element_at(dst, row * to.columns), src, {1, 0}, {std::min(rows_at_once, to.rows - row), to.columns},
                line);
    }
    return;
  }
  // Brcb gives each element a block, which a block stride of 0 then spreads over a row.
  if (from.rows == 1) to = {1, to.rows * to.columns};
  const int64_t per_block = block_bytes / bytes_of(src.type);
  const Region space =
      working_space(tmp, std::min(round_up(to.rows, blocks_per_repeat), per_block) * block_bytes, {dst, src}, line);
  const int64_t batch = std::min(rows_at_once, std::max(round_down(space.bytes / block_bytes, per_block), per_block));
  const Operand blocks{space.address, src.type};
  for (int64_t row = 0; row < to.rows; row += batch) {
    const int64_t rows = std::min(batch, to.rows - row);
    vector_unmasked({isa::VectorCode::Brcb, blocks, element_at(src, row)}, ceil_div(rows, blocks_per_repeat), line);
    if (rows == 1) {
      vector({.code = isa::VectorCode::Copy,
              .dst = element_at(dst, row * to.columns),
              .src0 = blocks,
              .strides = {{}, {0, 0}}},
             Lanes::first(to.columns), line);
    } else {
      copy_rows(element_at(dst, row * to.columns), blocks, {0, 1}, {rows, to.columns}, line);
    }
  }
}

}  // namespace npusim::api
