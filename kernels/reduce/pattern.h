#pragma once

// A reduction's shape as alternating kept (A) and reduced (R) axes, and the holes in its tiles.

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/common/tiles.h"
#include "tiling/settings.h"

namespace npusim::reduce {

struct Pattern {
  Shape lengths;  // the first is A, and only that one can be 1

  std::string name() const;  // "ARA"
  bool tail_a() const { return lengths.size() % 2 == 1; }
  // Five and seven axes run as nine, and six as eight, with ones in front.
  Shape padded_lengths() const;
  std::int64_t id() const;
  // Of the tile in UB: 0 for RA, 1 for AR.
  std::int64_t tile_id() const { return tail_a() ? 0 : 1; }
  // Not yet cut.
  Tiles tiles(std::int64_t alignment) const;
};

Pattern normalise(const Shape& shape, const std::vector<bool>& is_reduced);

// `repeat` runs of `length` elements, the first at `start`.
struct Hole {
  std::int64_t start = 0;
  std::int64_t length = 0;
  std::int64_t repeat = 0;

  bool operator==(const Hole&) const = default;
};

struct Padding {
  Hole burst;  // after each burst of a row
  Hole r;      // for the R that a short tile lacks
  Hole a;      // after the bursts of a row; empty while bursts start on blocks
};

Padding padding_of(const TileView& tile, bool tail_a);

}  // namespace npusim::reduce
