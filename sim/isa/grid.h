#pragma once

// Copies with more strides than a pattern has: those of loop mode, and N-dimensional ones.

#include "sim/isa/footprint.h"

namespace npusim::isa {

// Equal runs of bytes on up to five strides, the innermost first.
struct Grid {
  Address base;
  Bytes run_bytes = 0;
  std::array<Pattern::Stride, max_copy_axes> strides;

  std::int64_t runs() const;
  // The same bytes, each once, in as few runs as leave no gap narrower than `least_gap`.
  Grid merged(Bytes least_gap = 1) const;
  // Exact if two strides will do, and else one run from the first byte to the last.
  Pattern as_pattern() const;

  // Calls visit(pattern) for each place on the outer three strides.
  template <class Visit>
  void for_each_plane(Visit visit) const {
    const Pattern corners{base, run_bytes, strides[2], strides[3]};
    for (std::int64_t i = 0; i < strides[4].count; ++i) {
      corners.for_each_run([&](Bytes offset) {
        visit(Pattern{base + (offset - base.offset + i * strides[4].pitch), run_bytes, strides[0], strides[1]});
      });
    }
  }
};

struct GridCopy {
  Grid written;
  Grid read;
};

GridCopy grids_of(const PaddedCopy& op);
GridCopy grids_of(const NdCopy& op);

constexpr bool has_loops(const PaddedCopy& op) { return op.loops[0].passes != 1 || op.loops[1].passes != 1; }

}  // namespace npusim::isa
