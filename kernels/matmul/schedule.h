#pragma once

// A tiling, and the order in which it deals the tiles of C to blocks. The planner and the device code share it.

#include <algorithm>
#include <cstdint>

#include "kernels/common/work_split.h"
#include "kernels/matmul/gemm.h"

namespace npusim::matmul {

// A, B and the bias share a flag's eight ids.
inline constexpr std::int64_t max_l1_buffers = 4;
inline constexpr std::int64_t unreserved_flag_ids = 6;

// Bands of `width` task rows, or with `by_columns` of task columns.
struct Swizzle {
  std::int64_t width = 1;
  bool by_columns = false;
};

struct GridPoint {
  std::int64_t row = 0;
  std::int64_t column = 0;

  bool operator==(const GridPoint&) const = default;
};

// A band is crossed first and then followed; odd bands are followed backwards.
constexpr GridPoint swizzled(std::int64_t task, std::int64_t rows, std::int64_t columns, Swizzle swizzle) {
  const std::int64_t across = swizzle.by_columns ? columns : rows;
  const std::int64_t along = swizzle.by_columns ? rows : columns;
  const std::int64_t band = task / (swizzle.width * along);
  const std::int64_t inside = task % (swizzle.width * along);
  const std::int64_t width = std::min(swizzle.width, across - band * swizzle.width);
  const std::int64_t lane = band * swizzle.width + inside % width;
  const std::int64_t step = band % 2 == 0 ? inside / width : along - 1 - inside / width;
  return swizzle.by_columns ? GridPoint{step, lane} : GridPoint{lane, step};
}

struct Tiling {
  std::int64_t l1_m = 0;
  std::int64_t l1_n = 0;
  std::int64_t l1_k = 0;
  std::int64_t l1_kb = 0;
  std::int64_t l0_k = 0;
  std::int64_t l1_buffers = 2;
  std::int64_t task_m = 0;
  std::int64_t task_n = 0;
  Swizzle swizzle;
  std::int64_t split_k = 1;
  bool preload = true;
  bool shuffle_k = true;
  bool unit_flag = true;
  std::int64_t blocks = 1;
};

// One problem with one tiling: the tiling data that the device gets.
struct Schedule : Gemm, Tiling {
  // On Ascend 950, streamed tiles go straight to UB, where each vector core has room for its half of this many.
  std::int64_t ub_slots = 0;

  constexpr std::int64_t task_rows() const { return ceil_div(m, task_m); }
  constexpr std::int64_t task_columns() const { return ceil_div(n, task_n); }
  // No share of K is less than one slice.
  constexpr std::int64_t shares() const { return std::min(split_k, ceil_div(k, l1_k)); }
  constexpr std::int64_t tasks() const { return batch * task_rows() * task_columns() * shares(); }

  // The vector cores add up the shares once all are written. With k = 0 there are none, and the sum is zero.
  constexpr bool reduces() const { return shares() != 1; }
  // The vector cores scale each tile as soon as their cube core has written it.
  constexpr bool streams_tiles() const { return dequant && !reduces(); }

  // Transposing 8-bit elements takes whole squares of 32.
  constexpr std::int64_t padded_m() const { return trans_a ? round_up(l1_m, k_grain()) : l1_m; }
  constexpr std::int64_t padded_n() const { return trans_b ? l1_n : round_up(l1_n, k_grain()); }
  constexpr Bytes l1_a_bytes() const { return padded_m() * l1_k * element_bytes(); }
  constexpr Bytes l1_b_bytes() const { return padded_n() * l1_kb * element_bytes(); }
  constexpr Bytes bias_bytes() const { return bias ? bytes_of(sum_type(), l1_n) : 0; }
  constexpr Bytes l0a_bytes() const { return padded_m() * l0_k * element_bytes(); }
  constexpr Bytes l0b_bytes() const { return padded_n() * l0_k * element_bytes(); }
  constexpr Bytes l0c_bytes() const { return bytes_of(sum_type(), l1_m * l1_n); }
  constexpr Bytes ub_slot_bytes() const { return l0c_bytes() / 2; }
};

struct Tile {
  std::int64_t batch = 0;
  std::int64_t share = 0;
  WorkRange rows;
  WorkRange columns;
  WorkRange depth;
};

// The tiles of one block, in order.
class TileWalk {
 public:
  TileWalk(const Schedule& schedule, std::int64_t block)
      : schedule_(&schedule), tasks_(schedule.tasks()), task_(block) {
    if (!done()) enter_task();
  }

  bool done() const { return task_ >= tasks_; }
  const Tile& tile() const { return tile_; }
  std::int64_t ordinal() const { return ordinal_; }

  // Down the rows of the task first.
  void advance() {
    ++ordinal_;
    if (tile_.rows.end < rows_.end) {
      tile_.rows = piece(tile_.rows.end, schedule_->l1_m, rows_.end);
    } else if (tile_.columns.end < columns_.end) {
      tile_.rows = piece(rows_.begin, schedule_->l1_m, rows_.end);
      tile_.columns = piece(tile_.columns.end, schedule_->l1_n, columns_.end);
    } else {
      task_ += schedule_->blocks;
      if (!done()) enter_task();
    }
  }

 private:
  static constexpr WorkRange piece(std::int64_t begin, std::int64_t size, std::int64_t limit) {
    return {begin, std::min(begin + size, limit)};
  }

  void enter_task() {
    const Schedule& s = *schedule_;
    const std::int64_t grid = s.task_rows() * s.task_columns();
    const GridPoint point = swizzled(task_ % grid, s.task_rows(), s.task_columns(), s.swizzle);
    rows_ = piece(point.row * s.task_m, s.task_m, s.m);
    columns_ = piece(point.column * s.task_n, s.task_n, s.n);
    const std::int64_t share = task_ / (grid * s.batch);
    tile_ = {.batch = task_ / grid % s.batch,
             .share = share,
             .rows = piece(rows_.begin, s.l1_m, rows_.end),
             .columns = piece(columns_.begin, s.l1_n, columns_.end),
             .depth = share_of(s.k, s.shares(), share, s.l1_k)};
  }

  const Schedule* schedule_;
  std::int64_t tasks_;
  std::int64_t task_;
  std::int64_t ordinal_ = 0;
  WorkRange rows_;  // of the task
  WorkRange columns_;
  Tile tile_;
};

}  // namespace npusim::matmul
