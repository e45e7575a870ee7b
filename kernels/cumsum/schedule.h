#pragma once

// A scan, its tiling, and the order in which a vector core takes its tiles. The planner and the device code share it.

#include <algorithm>
#include <cstdint>

#include "kernels/common/ub_layout.h"
#include "kernels/common/work_split.h"

namespace npusim::cumsum {

inline constexpr std::int64_t max_buffers = 4;

// x seen as [m, r, n], to be summed along r.
struct Scan {
  std::int64_t m = 1;
  std::int64_t r = 1;
  std::int64_t n = 1;
  bool exclusive = false;
  bool reverse = false;
  DType type = DType::Fp32;

  constexpr std::int64_t elements() const { return m * r * n; }
  constexpr DType sum_type() const { return type == DType::Int32 ? type : DType::Fp32; }
  constexpr bool widens() const { return type != sum_type(); }
};

// What lies side by side along the vector unit's lanes. The last two transpose each tile in UB to get there.
enum class Lanes : std::uint8_t { Columns, Slices, Segments };

struct Tiling {
  bool uses_cube = false;
  Lanes lanes = Lanes::Columns;
  std::int64_t tile_m = 1;  // lines in a tile: slices of x, or segments of one slice
  std::int64_t tile_r = 1;
  std::int64_t tile_n = 1;
  std::int64_t split_r = 1;
  std::int64_t buffers = 3;
  std::int64_t blocks = 1;
};

struct Schedule : Scan, Tiling {
  constexpr bool transposes() const { return lanes != Lanes::Columns; }
  constexpr bool folds() const { return lanes == Lanes::Segments; }

  // A group is the sequences that are scanned together, and a task is one share of a group's rows.
  constexpr std::int64_t groups() const { return folds() ? m : ceil_div(m, tile_m) * ceil_div(n, tile_n); }
  constexpr std::int64_t shares() const { return std::clamp<std::int64_t>(ceil_div(r, tile_r), 1, split_r); }
  constexpr std::int64_t tasks() const { return groups() * shares(); }
  constexpr std::int64_t workers() const { return blocks * (uses_cube ? vectors_per_cube : 1); }
  constexpr WorkRange rows_of(std::int64_t share) const { return share_of(r, shares(), share, tile_r); }
  // A last segment that is cut short is a tile of its own, so that no tile needs padding.
  constexpr std::int64_t tiles_in(std::int64_t rows) const {
    return folds() ? ceil_div(rows / tile_r, tile_m) + (rows % tile_r > 0 ? 1 : 0) : ceil_div(rows, tile_r);
  }

  // An odd number of blocks keeps the rows of a transposition in different bank groups.
  constexpr std::int64_t odd_pitch(std::int64_t count, DType of) const {
    const std::int64_t block = elements_in(block_bytes, of);
    return round_up(count, fractal_rows) | block;
  }
  // Between the lines of a tile as they are loaded. Short ones are left dense, as they then move in one burst.
  constexpr std::int64_t run_pitch() const {
    const std::int64_t run = tile_r * n;
    return run % fractal_rows == 0 && bytes_of(type, run) <= repeat_bytes / 2 ? run : odd_pitch(run, type);
  }
  // Between the elements of one line, once transposed.
  constexpr std::int64_t line_pitch() const { return odd_pitch(tile_m, type); }
  // Between the rows that are added to each other.
  constexpr std::int64_t row_pitch() const {
    return transposes() ? n * line_pitch() : tile_m * block_padded(tile_n, type);
  }
  // The elements of a running total.
  constexpr std::int64_t carry_pitch() const { return folds() ? round_up(n, fractal_rows) : row_pitch(); }

  // The cube's constant matrix has a fractal of ones to the right of its triangle, which gives each line's total.
  constexpr std::int64_t product_pitch() const { return tile_r + fractal_rows; }
  constexpr std::int64_t product_elements() const { return tile_m * product_pitch(); }
};

struct Tile {
  std::int64_t task = 0;
  std::int64_t offset = 0;  // of its first element in x
  std::int64_t lines = 0;
  std::int64_t line_stride = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_first = false;  // of its task
  bool is_last = false;
};

// The tiles of one vector core. Tasks are dealt round-robin, and a task's tiles go the way of the scan.
class TileWalk {
 public:
  TileWalk(const Schedule& schedule, std::int64_t worker)
      : s_(&schedule), tasks_(schedule.tasks()), shares_(schedule.shares()) {
    begin_task(worker);
  }

  bool done() const { return first_.task >= tasks_; }

  Tile tile() const {
    const Schedule& s = *s_;
    const std::int64_t index = s.reverse ? count_ - 1 - step_ : step_;
    Tile tile = first_;
    tile.is_first = step_ == 0;
    tile.is_last = step_ == count_ - 1;
    if (s.folds()) {
      const std::int64_t segment = std::min(index * s.tile_m, segments_);
      tile.offset += segment * s.tile_r * s.n;
      tile.lines = std::clamp<std::int64_t>(segments_ - segment, 1, s.tile_m);
      tile.rows = std::min(s.tile_r, rows_ - segment * s.tile_r);
      tile.line_stride = tile.rows * s.n;
    } else {
      tile.offset += index * s.tile_r * s.n;
      tile.rows = std::min(s.tile_r, rows_ - index * s.tile_r);
    }
    return tile;
  }

  void advance() {
    if (++step_ >= count_) begin_task(first_.task + s_->workers());
  }

 private:
  // All divides are here, as each costs the scalar unit 20 cycles.
  void begin_task(std::int64_t task) {
    const Schedule& s = *s_;
    first_ = {.task = task, .line_stride = s.r * s.n, .columns = s.n};
    step_ = 0;
    if (done()) return;
    const std::int64_t group = task / shares_;
    const WorkRange rows = s.rows_of(task - group * shares_);
    rows_ = rows.size();
    count_ = s.tiles_in(rows_);
    if (s.folds()) {
      segments_ = rows_ / s.tile_r;
      first_.offset = (group * s.r + rows.begin) * s.n;
      return;
    }
    const std::int64_t slice = group / ceil_div(s.n, s.tile_n) * s.tile_m;
    const std::int64_t column = group % ceil_div(s.n, s.tile_n) * s.tile_n;
    first_.offset = (slice * s.r + rows.begin) * s.n + column;
    first_.lines = std::min(s.tile_m, s.m - slice);
    first_.columns = std::min(s.tile_n, s.n - column);
  }

  const Schedule* s_;
  std::int64_t tasks_;
  std::int64_t shares_;
  Tile first_;  // what the task's tiles share, and where its rows start
  std::int64_t rows_ = 0;
  std::int64_t segments_ = 0;  // whole ones
  std::int64_t count_ = 0;     // of its tiles
  std::int64_t step_ = 0;
};

// Byte offsets in UB. A tile is loaded into a slot and stored from the same one.
struct UbPlan {
  Bytes slot_bytes = 0;
  Bytes stage = 0;    // 16-bit lines, transposed but not yet widened
  Bytes work = 0;     // the rows that are scanned, unless they stay in the slot
  Bytes carry = 0;    // the running total
  Bytes across = 0;   // the segments' totals, a row for each
  Bytes offsets = 0;  // what each line of a tile starts from
  Bytes totals = 0;   // of other shares
  std::int64_t totals_rows = 0;
  Bytes bytes = 0;
};

constexpr UbPlan ub_plan_of(const Schedule& s) {
  constexpr Bytes sum_bytes = 4;
  const std::int64_t lines = round_up(s.tile_m, fractal_rows);
  // An exclusive scan has a row more, for the carry. Transpositions overrun by up to a fractal.
  const std::int64_t overrun = s.transposes() ? fractal_rows * s.line_pitch() : 0;
  const std::int64_t work = (s.tile_r + (s.exclusive ? 1 : 0)) * s.row_pitch() + overrun;
  const Bytes loaded = bytes_of(s.type, s.transposes() ? lines * s.run_pitch() : work);
  const Bytes product = s.uses_cube ? s.product_elements() * sum_bytes : 0;

  UbPlan plan{.slot_bytes = round_up(std::max(loaded, product), bank_period_bytes)};
  UbRegion ub{plan.slot_bytes * s.buffers};
  // With the cube, tiles are transposed only to total the shares.
  const bool transposes = s.transposes() && (!s.uses_cube || s.shares() > 1);
  plan.stage = ub.take(transposes && s.widens() ? bytes_of(s.type, work) : 0);
  plan.work = ub.take(transposes || s.widens() ? work * sum_bytes : 0);
  plan.carry = ub.take(s.carry_pitch() * sum_bytes, true);
  plan.across = ub.take(s.folds() ? (lines + 1) * s.carry_pitch() * sum_bytes : 0);
  const std::int64_t offsets = s.uses_cube ? lines * block_bytes / sum_bytes : round_up(s.n, 8) * s.line_pitch();
  plan.offsets = ub.take(s.uses_cube || s.folds() ? offsets * sum_bytes : 0, true);
  plan.totals_rows = std::min(s.shares() - 1, ceil_div(16 * kibibyte, s.carry_pitch() * sum_bytes));
  plan.totals = ub.take(plan.totals_rows * s.carry_pitch() * sum_bytes);
  plan.bytes = ub.used;
  return plan;
}

}  // namespace npusim::cumsum
