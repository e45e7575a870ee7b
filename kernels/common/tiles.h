#pragma once

// Two-dimensional tiles of a tensor whose axes are either kept (A) or reduced (R). The transfer gathers the A axes
// together and the R axes together, so a tile has a row for each A index (AR) or, if the tensor's last axis is A, a row
// for each R index (RA).

#include <cstdint>

#include "kernels/common/box.h"

namespace npusim {

// A tile takes `step` along one axis, and the whole of those inside it.
struct Cut {
  std::size_t axis = 0;
  std::int64_t step = 1;
  std::int64_t inner = 1;  // elements in one step
  std::int64_t tiles = 1;

  std::int64_t elements() const { return step * inner; }
};

// The largest tile of at most `limit` elements. There is at least one axis, and none is empty.
Cut cut_of(const Axes& axes, std::int64_t limit);

// One tile in GM and in UB. A row is some bursts, each starting on a block. A tile that is short of R keeps the layout
// of a full one, so that any two combine element by element.
struct TileView {
  std::int64_t offset = 0;   // in the tensor
  std::int64_t first_a = 0;  // in row-major order over the A axes
  std::int64_t first_r = 0;
  Box box;

  std::int64_t rows = 0;
  std::int64_t row_length = 0;
  std::int64_t burst_pitch = 0;
  std::int64_t valid_rows = 0;
  std::int64_t valid_bursts = 0;  // in a row; each has box.burst elements
  std::int64_t lanes = 0;         // what is left when R is reduced: the rows of AR, or the row length of RA

  std::int64_t elements() const { return rows * row_length; }
};

struct Tiles {
  Axes a_axes = {Axis{}};
  Axes r_axes = {Axis{}};
  bool tail_a = true;
  std::int64_t alignment = 1;  // of a burst in UB, in elements
  Cut a;
  Cut r;

  void cut(std::int64_t tile_a, std::int64_t tile_r);
  // The elements that a full tile takes in UB along A, and along R.
  std::int64_t padded_a(const Cut& cut) const;
  std::int64_t padded_r(const Cut& cut) const;
  // The first tile is the largest.
  TileView view(std::int64_t a_tile, std::int64_t r_tile) const;
};

}  // namespace npusim
