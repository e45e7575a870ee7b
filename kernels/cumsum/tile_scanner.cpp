#include "kernels/cumsum/tile_scanner.h"

#include "kernels/common/device/rearrange.h"
#include "kernels/cumsum/sklansky.h"

namespace npusim::cumsum {
namespace {

using aiv::Local;
using aiv::Rows;

void add_rows(const Rows& target, const Rows& source, std::int64_t count, std::int64_t width) {
  aiv::combine_rows(Combine::Add, target, target, source, count, width);
}

// The scalar unit must keep ahead of these short additions, so they are issued with a fixed type and no dispatch.
template <class T>
void scan_rows(const AscendC::LocalTensor<T> rows, const std::int64_t pitch, std::int64_t count, std::int64_t width,
               bool reverse) {
  constexpr std::int64_t lanes = repeat_bytes / sizeof(T);
  const std::int64_t blocks = pitch / (lanes / blocks_per_repeat);
  const std::int64_t most_step = aiv::most_stride / blocks;
  const std::int64_t strips = ceil_div(width, lanes);
  const auto add = [&](const RowAdditions& step) {
    if (step.count <= strips || most_step == 0) {
      for (std::int64_t i = 0; i < step.count; ++i) {
        const auto target = rows[(step.target + i * step.target_step) * pitch];
        Add(target, target, rows[(step.source + i * step.source_step) * pitch], static_cast<std::int32_t>(width));
      }
      return;
    }
    const auto target_stride = static_cast<std::uint8_t>(step.target_step * blocks);
    const AscendC::BinaryRepeatParams strides(1, 1, 1, target_stride, target_stride,
                                              static_cast<std::uint8_t>(step.source_step * blocks));
    for (std::int64_t done = 0; done < step.count; done += aiv::most_repeats) {
      const auto target = rows[(step.target + done * step.target_step) * pitch];
      const auto source = rows[(step.source + done * step.source_step) * pitch];
      for (std::int64_t column = 0; column < width; column += lanes) {
        Add(target[column], target[column], source[column], static_cast<std::uint64_t>(std::min(lanes, width - column)),
            static_cast<std::uint8_t>(std::min(aiv::most_repeats, step.count - done)), strides);
      }
    }
  };
  for (std::int64_t half = 1; half < count; half *= 2) sklansky_round(count, half, reverse, most_step, add);
}

void scan_rows(const Rows& rows, std::int64_t count, std::int64_t width, bool reverse) {
  if (rows.data.type == DType::Int32) return scan_rows(rows.data.as<std::int32_t>(), rows.pitch, count, width, reverse);
  scan_rows(rows.data.as<float>(), rows.pitch, count, width, reverse);
}

}  // namespace

void add_up_rows(const Rows& rows, std::int64_t count, std::int64_t width) {
  for (; count > 1; count -= count / 2) {
    add_rows(rows, {rows.data[(count - count / 2) * rows.pitch], rows.pitch}, count / 2, width);
  }
}

TileScanner::TileScanner(const Schedule& schedule, const UbPlan& plan, const Local& ub)
    : s_(schedule),
      widen_(s_.type, s_.sum_type()),
      narrow_(s_.sum_type(), s_.type),
      stage_(ub.at(plan.stage, s_.type)),
      work_(ub.at(plan.work, s_.sum_type())),
      carry_(ub.at(plan.carry, s_.sum_type())),
      offsets_(ub.at(plan.offsets, s_.sum_type())),
      across_{{ub.at(plan.across, s_.sum_type()), s_.carry_pitch()}, true, s_.reverse} {}

TileScanner::Ladder TileScanner::ladder_for(const Local& slot) const {
  return {{s_.transposes() || s_.widens() ? work_ : slot, s_.row_pitch()}, s_.exclusive, s_.reverse};
}

Local TileScanner::input_in(const Local& slot) const {
  return s_.transposes() || s_.widens() ? slot : ladder_for(slot).input().data;
}

Local TileScanner::output_in(const Local& slot) const {
  return s_.transposes() || s_.widens() ? slot : ladder_for(slot).output().data;
}

// The lanes of a row, up to the last that matters.
std::int64_t TileScanner::width_of(const Tile& tile) const {
  if (s_.transposes()) return (s_.n - 1) * s_.line_pitch() + tile.lines;
  return (tile.lines - 1) * block_padded(s_.tile_n, s_.type) + tile.columns;
}

std::int64_t TileScanner::extent_of(const Tile& tile) const {
  return (tile.rows - 1) * s_.row_pitch() + width_of(tile);
}

// 16-bit elements are transposed while they are narrow, which takes half as long.
void TileScanner::spread_out(const Tile& tile, const Local& slot, const Local& work) const {
  if (s_.transposes()) {
    aiv::transpose_rows({s_.widens() ? stage_ : work, s_.line_pitch()}, {slot, s_.run_pitch()}, tile.lines,
                        tile.rows * s_.n);
  }
  if (s_.widens()) aiv::convert(widen_, work, s_.transposes() ? stage_ : slot, extent_of(tile), {});
}

void TileScanner::gather_in(const Tile& tile, const Local& work, const Local& slot) const {
  if (s_.widens()) aiv::convert(narrow_, s_.transposes() ? stage_ : slot, work, extent_of(tile), {});
  if (s_.transposes()) {
    aiv::transpose_rows({slot, s_.run_pitch()}, {s_.widens() ? stage_ : work, s_.line_pitch()}, tile.rows * s_.n,
                        tile.lines);
  }
}

// The carry goes into the first row, from where the scan takes it to all the others.
void TileScanner::climb(const Ladder& ladder, std::int64_t rows, std::int64_t width, bool has_carry) const {
  if (has_carry) add_rows({ladder.first(rows)}, {carry_}, 1, width);
  if (ladder.exclusive) aiv::copy(ladder.spare(rows), carry_, width);
  scan_rows(ladder.input(), rows, width, ladder.reverse);
  aiv::copy(carry_, ladder.last(rows), width);
}

void TileScanner::add_to_carry(const Tile& tile, const Local& slot) const {
  const Rows rows = ladder_for(slot).input();
  spread_out(tile, slot, rows.data);
  add_up_rows(rows, tile.rows, width_of(tile));
  if (!s_.folds()) return add_rows({carry_}, rows, 1, width_of(tile));
  aiv::transpose_rows(across_.all, {rows.data, s_.line_pitch()}, s_.n, tile.lines);
  add_up_rows(across_.all, tile.lines, s_.n);
  add_rows({carry_}, across_.all, 1, s_.n);
}

void TileScanner::scan(const Tile& tile, const Local& slot, bool has_carry) const {
  const Ladder ladder = ladder_for(slot);
  const std::int64_t width = width_of(tile);
  spread_out(tile, slot, ladder.input().data);
  if (s_.folds()) {
    // Along the segments, then across their totals.
    scan_rows(ladder.input(), tile.rows, width, s_.reverse);
    aiv::transpose_rows(across_.input(), {ladder.last(tile.rows), s_.line_pitch()}, s_.n, tile.lines);
    climb(across_, tile.lines, s_.n, has_carry);
    aiv::transpose_rows({offsets_, s_.line_pitch()}, across_.output(), tile.lines, s_.n);
    add_rows(ladder.input(), {offsets_}, tile.rows, width);
    if (s_.exclusive) aiv::copy(ladder.spare(tile.rows), offsets_, width);
  } else {
    climb(ladder, tile.rows, width, has_carry);
  }
  gather_in(tile, ladder.output().data, slot);
}

Rows TileScanner::finish_product(const Tile& tile, const Local& slot) const {
  const Rows product{slot.as(DType::Fp32), s_.product_pitch()};
  const Rows totals{product.data[s_.tile_r], product.pitch};  // a whole block of each line's
  const Rows offsets{offsets_, offsets_.block()};
  Rows starts = offsets;
  if (tile.is_first) aiv::spread(offsets_, carry_, s_.folds() ? 1 : tile.lines);
  if (s_.folds()) {
    if (tile.is_first) aiv::copy(carry_, offsets_, offsets.pitch);
    aiv::copy_rows(across_.input(), totals, tile.lines, offsets.pitch);
    climb(across_, tile.lines, offsets.pitch, true);
    starts = across_.output();
  }
  const std::int64_t pitch = round_up(tile.rows, fractal_rows);
  const Rows sums = s_.widens() ? Rows{work_, pitch} : product;
  aiv::combine_rows(Combine::Add, sums, product, {starts.data, starts.pitch, true}, tile.lines, pitch);
  if (!s_.folds() && !tile.is_last) add_rows(offsets, totals, tile.lines, offsets.pitch);
  if (!s_.widens()) return sums;
  aiv::convert(narrow_, slot, work_, tile.lines * pitch, {});
  return {slot, pitch};
}

}  // namespace npusim::cumsum
