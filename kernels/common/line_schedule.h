#pragma once

// Kernels that normalise each line along one axis, such as softmax. The line is R and the other axes are A, as in a
// reduction. A line that fits one tile is read once. A longer one is read twice: for its statistics, then its results.

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/common/device/conversion.h"
#include "kernels/common/tiles.h"
#include "kernels/common/vector_planning.h"

namespace npusim {

// What a kernel keeps in UB beside the tile and its statistics.
struct LineNeeds {
  bool second_tile = false;     // when the first is widened and lines are whole
  int weights = 0;              // vectors with a value for each element of a line
  bool addend = false;          // a second tensor, which is added to x as it arrives
  std::int64_t long_reads = 2;  // of a line that takes several tiles
  bool always_reads_twice = false;
  bool has_register_form = false;  // for lines along the last axis
};

struct LineSchedule {
  DType type = DType::Fp16;
  bool in_registers = false;  // vector functions widen the tile as they read it
  Conversion widen;
  Conversion narrow;
  Tiles tiles;
  std::int64_t tasks = 0;  // A tiles

  UbLayout ub;
  Bytes addend = 0;   // in the input slot
  Bytes widened = 0;  // these in scratch
  Bytes second_tile = 0;
  std::array<Bytes, 2> weights{};
  Bytes temporary = 0;
  Bytes spread = 0;
  Bytes one = 0;
  std::array<Bytes, 3> statistics{};  // each has a value for each line of a tile

  bool widens() const { return type != DType::Fp32 && !in_registers; }
  bool has_whole_lines() const { return tiles.r.tiles == 1; }
};

std::vector<KeySpec> line_tiling_keys();
// Completes the plan's tiling, and gives it its details and its lower bound. Throws TilingError.
LineSchedule plan_lines(Plan& plan, const Problem& problem, const AroundAxis& view, const LineNeeds& needs);
TilingSpace line_tiling_space(const Problem& problem, const AroundAxis& view);

}  // namespace npusim
