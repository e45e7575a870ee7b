#pragma once

// Every operation is a list of pieces: strided copies from one tensor to another, or fills. Tiles of them pass through
// UB as bursts, each padded to a block there, and as many share a buffer as fit.

#include <optional>
#include <vector>

#include "kernels/common/box.h"
#include "kernels/move/problem.h"

namespace npusim::move {

// One axis of a piece. Strides are bytes, and those of the source may be zero or negative.
struct Run {
  std::int64_t length = 1;
  Bytes from = 0;
  Bytes to = 0;
};

struct Piece {
  std::optional<std::size_t> source;  // the launch's argument; unset for a fill
  std::size_t target = 0;
  Bytes from = 0;
  Bytes to = 0;
  Bytes burst = 0;
  Run rows;  // the axis that one instruction walks
  // The parts of the burst, the groups of rows, the indices and then the other axes: a tile for each position.
  std::vector<Run> loops;
  Bytes tile_burst = 0;
  std::int64_t tile_rows = 1;
  std::int64_t tiles = 0;
  // Blocks share out the cost, which is in bytes of a long transfer.
  Bytes first_cost = 0;
  Bytes tile_cost = 1;
};
inline constexpr std::size_t burst_loop = 0;
inline constexpr std::size_t rows_loop = 1;
inline constexpr std::size_t index_loop = 2;

struct Schedule {
  DType type = DType::Fp16;
  std::vector<Piece> pieces;
  Bytes tile = 0;
  std::int64_t buffers = 2;
  bool fills = false;
  bool has_value = false;  // to fill with, as argument 1
  // With indices, as argument 1: the length, and the stride in bytes, of the axis of each coordinate.
  Axes indexed;
  DType index_type = DType::Int32;
  bool scatters = false;

  std::int64_t tiles = 0;
  Bytes cost = 0;
  Bytes bytes = 0;
  std::int64_t bursts = 0;
};

// Throws InputError if there would be too many pieces.
Schedule make_schedule(const Spec& spec, Bytes tile);

// Device code.
void run_block(const Schedule& schedule, KernelArguments arguments);

}  // namespace npusim::move
