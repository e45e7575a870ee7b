#include "kernels/common/device/reduction.h"

#include <algorithm>
#include <bit>

#include "kernels/common/device/rearrange.h"
#include "kernels/common/device/strips.h"

namespace npusim {
namespace {

constexpr std::int64_t float_block = elements_in(block_bytes, DType::Fp32);
constexpr std::int64_t float_lanes = elements_in(repeat_bytes, DType::Fp32);

// The pitch of rows whose blocks have each been reduced to one element.
constexpr std::int64_t reduced_pitch(std::int64_t columns) {
  return round_up(ceil_div(columns, float_block), float_block);
}

}  // namespace

Bytes row_reduction_bytes(Combine op, DType type, std::int64_t rows, std::int64_t columns) {
  if (!vector_unit_has(op, type)) return 0;
  if (!has_lane_reduction(op, type)) return 2 * round_up(rows, aiv::transposed_rows) * block_bytes;
  std::int64_t elements = float_lanes;  // for rounding the rows up to a block
  for (; columns > float_block; columns = ceil_div(columns, float_block)) elements += rows * reduced_pitch(columns);
  return bytes_of(type, elements);
}

namespace aiv {
namespace {

using namespace AscendC;

// What a fold keeps of `count` things: first the excess over a power of two goes, then half at a time.
std::int64_t kept_by_fold(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count - 1)));
}

// `lines` steps from one result's elements to the next's, and `line` along those of one.
void reduce_on_scalar_unit(Combine op, const Local& dst, const Local& src, const Axis& lines, const Axis& line) {
  for (std::int64_t i = 0; i < lines.length; ++i) {
    std::uint64_t result = get_bits(src, i * lines.stride);
    for (std::int64_t j = 1; j < line.length; ++j) {
      result = combine_integers(op, src.type, result, get_bits(src, i * lines.stride + j * line.stride));
    }
    set_bits(dst, i, result);
  }
}

template <class... Extent>
void block_reduce(Combine op, const Local& dst, const Local& src, Extent... extent) {
  if (op == Combine::Add) return BlockReduceSum(dst.as<float>(), src.as<float>(), extent...);
  if (op == Combine::Max) return BlockReduceMax(dst.as<float>(), src.as<float>(), extent...);
  BlockReduceMin(dst.as<float>(), src.as<float>(), extent...);
}

// Each block of `src` becomes one element of `dst`.
void reduce_blocks(Combine op, const Rows& dst, const Rows& src, std::int64_t rows, std::int64_t columns) {
  if (src.pitch == columns && columns % float_lanes == 0) {
    columns *= rows;
    rows = 1;
  }
  for_each_strip({&src}, rows, columns, [&](const Strip& strip) {
    block_reduce(op, dst.data[strip.row * dst.pitch + strip.column / float_block], strip.start(src), strip.repeats,
                 strip.mask, strip.steps_rows ? strip.repeat_stride(dst) : 1, 1, strip.repeat_stride(src));
  });
}

// For rows of a few whole blocks: a repeat takes the same block of eight rows, which keeps every lane busy.
void reduce_short_rows(Combine op, const Local& dst, const Rows& src, std::int64_t rows, std::int64_t columns,
                       const Local& temporary) {
  const std::int64_t blocks = columns / float_block;
  const std::int64_t pitch = round_up(rows, float_block);
  const Local& partials = blocks == 1 ? dst : temporary;
  for (std::int64_t block = 0; block < blocks; ++block) {
    for (std::int64_t row = 0; row < rows;) {
      const std::int64_t repeats = std::clamp<std::int64_t>((rows - row) / blocks_per_repeat, 1, most_repeats);
      const std::int64_t taken = std::min<std::int64_t>(blocks_per_repeat, rows - row);
      block_reduce(op, partials[block * pitch + row], src.data[row * src.pitch + block * float_block], repeats,
                   taken * float_block, 1, src.pitch / float_block, src.pitch);
      row += repeats * taken;
    }
  }
  if (blocks > 1) reduce_columns(op, dst, partials, blocks, pitch);
}

void reduce_repeats(Combine op, const Local& dst, const Rows& src, std::int64_t rows, std::int64_t columns) {
  for_each_strip({&src}, rows, columns, [&](const Strip& strip) {
    const LocalTensor<float> to = dst[strip.row].as<float>();
    const LocalTensor<float> from = strip.start(src).as<float>();
    const std::uint32_t stride = strip.repeat_stride(src);
    if (op == Combine::Add) return WholeReduceSum(to, from, strip.mask, strip.repeats, 1, 1, stride);
    constexpr ReduceOrder order = ReduceOrder::ORDER_ONLY_VALUE;
    if (op == Combine::Max) return WholeReduceMax(to, from, strip.mask, strip.repeats, 1, 1, stride, order);
    WholeReduceMin(to, from, strip.mask, strip.repeats, 1, 1, stride, order);
  });
}

void reduce_float_rows(Combine op, const Local& dst, Rows src, std::int64_t rows, std::int64_t columns,
                       Local temporary) {
  // With fewer rows, the latency of one more step outweighs what it saves.
  constexpr std::int64_t many_rows = 16;
  while (columns > (rows < many_rows ? float_lanes : float_lanes - 1)) {
    const Rows next{temporary, reduced_pitch(columns)};
    reduce_blocks(op, next, src, rows, columns);
    src = next;
    columns = ceil_div(columns, float_block);
    temporary = temporary[rows * next.pitch];
  }
  if (rows >= many_rows && columns % float_block == 0 && src.pitch <= most_stride) {
    return reduce_short_rows(op, dst, src, rows, columns, temporary);
  }
  reduce_repeats(op, dst, src, rows, columns);
}

// Element-wise instructions cannot fold within a block, so the last blocks are transposed and folded as rows.
void fold_rows(Combine op, const Local& dst, const Rows& src, std::int64_t rows, std::int64_t columns,
               const Local& temporary) {
  const std::int64_t block = src.data.block();
  for (std::int64_t blocks = blocks_of(columns, src.data.type); blocks > 1; blocks = kept_by_fold(blocks)) {
    const std::int64_t kept = kept_by_fold(blocks) * block;
    combine_rows(op, src, src, {src.data[kept], src.pitch}, rows, blocks * block - kept);
  }
  const Rows packed{temporary, block};
  const Rows turned{temporary[round_up(rows, transposed_rows) * block], round_up(rows, transposed_rows)};
  copy_rows(packed, src, rows, block);
  transpose_rows(turned, packed, rows, block);
  reduce_columns(op, dst, turned.data, block, turned.pitch);
}

}  // namespace

void reduce_rows(Combine op, const Local& dst, const Rows& src, std::int64_t rows, std::int64_t columns,
                 const Local& temporary) {
  if (!vector_unit_has(op, dst.type)) return reduce_on_scalar_unit(op, dst, src.data, {rows, src.pitch}, {columns, 1});
  if (has_lane_reduction(op, dst.type)) return reduce_float_rows(op, dst, src, rows, columns, temporary);
  fold_rows(op, dst, src, rows, columns, temporary);
}

void reduce_columns(Combine op, const Local& dst, const Local& src, std::int64_t rows, std::int64_t columns) {
  if (rows == 1) return copy(dst, src, columns);
  if (!vector_unit_has(op, dst.type)) return reduce_on_scalar_unit(op, dst, src, {columns, 1}, {rows, columns});
  for (; rows > 1; rows = kept_by_fold(rows)) {
    const std::int64_t kept = kept_by_fold(rows);
    combine(op, kept == 1 ? dst : src, src, src[kept * columns], (rows - kept) * columns);
  }
}

void reduce_columns(Combine op, const Local& dst, const Local& src, std::int64_t rows, std::int64_t columns,
                    const Local& temporary) {
  if (rows <= 2) return reduce_columns(op, dst, src, rows, columns);
  const std::int64_t pairs = rows / 2;
  combine(op, temporary, src, src[pairs * columns], pairs * columns);
  if (rows % 2 == 1) copy(temporary[pairs * columns], src[(rows - 1) * columns], columns);
  reduce_columns(op, dst, temporary, rows - pairs, columns);
}

}  // namespace aiv
}  // namespace npusim
