#pragma once

// What a vector core does with a tile in UB. A running total, the carry, passes from each tile of a task to the next.

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/conversion.h"
#include "kernels/cumsum/schedule.h"

namespace npusim::cumsum {

// Leaves the sum of the rows in the first.
void add_up_rows(const aiv::Rows& rows, std::int64_t count, std::int64_t width);

class TileScanner {
 public:
  TileScanner(const Schedule& schedule, const UbPlan& plan, const aiv::Local& ub);

  const aiv::Local& carry() const { return carry_; }

  // Where a tile of x is to be loaded, and where scan() leaves the tile of y.
  aiv::Local input_in(const aiv::Local& slot) const;
  aiv::Local output_in(const aiv::Local& slot) const;

  void add_to_carry(const Tile& tile, const aiv::Local& slot) const;
  void scan(const Tile& tile, const aiv::Local& slot, bool has_carry) const;
  // For a slot that holds the cube's product. Returns the lines of y.
  aiv::Rows finish_product(const Tile& tile, const aiv::Local& slot) const;

 private:
  // Rows with room for one more, the carry, at the end from which an exclusive scan starts. Its result is then the
  // inclusive one, read from a row earlier.
  struct Ladder {
    aiv::Rows all;
    bool exclusive = false;
    bool reverse = false;

    aiv::Rows from(std::int64_t row) const { return {all.data[row * all.pitch], all.pitch}; }
    aiv::Rows input() const { return from(exclusive && !reverse ? 1 : 0); }
    aiv::Rows output() const { return from(exclusive && reverse ? 1 : 0); }
    aiv::Local first(std::int64_t rows) const { return input().data[reverse ? (rows - 1) * all.pitch : 0]; }
    aiv::Local last(std::int64_t rows) const { return input().data[reverse ? 0 : (rows - 1) * all.pitch]; }
    aiv::Local spare(std::int64_t rows) const { return from(reverse ? rows : 0).data; }
  };

  Ladder ladder_for(const aiv::Local& slot) const;
  std::int64_t width_of(const Tile& tile) const;
  std::int64_t extent_of(const Tile& tile) const;
  void spread_out(const Tile& tile, const aiv::Local& slot, const aiv::Local& work) const;
  void gather_in(const Tile& tile, const aiv::Local& work, const aiv::Local& slot) const;
  void climb(const Ladder& ladder, std::int64_t rows, std::int64_t width, bool has_carry) const;

  const Schedule& s_;
  const Conversion widen_;
  const Conversion narrow_;
  aiv::Local stage_;
  aiv::Local work_;
  aiv::Local carry_;
  aiv::Local offsets_;
  Ladder across_;
};

}  // namespace npusim::cumsum
