#pragma once

// What each path joins, and who drives it.

#include <optional>

#include "sim/config/machine.h"
#include "sim/isa/places.h"

namespace npusim::isa {

struct PathRow {
  Space from;
  Space to;
  Pipe pipe;
  CoreKind core;
};

// In the order of Path.
inline constexpr std::array<PathRow, path_count> path_rows = [] {
  using enum Space;
  constexpr CoreKind cube = CoreKind::Cube;
  constexpr CoreKind vector = CoreKind::Vector;
  return std::array<PathRow, path_count>{{
      {Gm, Ub, Pipe::Mte2, vector},
      {Gm, L1, Pipe::Mte2, cube},
      {Gm, L0a, Pipe::Mte2, cube},
      {Gm, L0b, Pipe::Mte2, cube},
      {Ub, Gm, Pipe::Mte3, vector},
      {L1, Gm, Pipe::Mte3, cube},
      {L0c, Gm, Pipe::Fixpipe, cube},
      {L0c, L1, Pipe::Fixpipe, cube},
      {L1, L0a, Pipe::Mte1, cube},
      {L1, L0b, Pipe::Mte1, cube},
      {L1, Bt, Pipe::Mte1, cube},
      {L1, Fb, Pipe::Fixpipe, cube},
      {Ub, Ub, Pipe::Vector, vector},
      {L0c, Ub, Pipe::Fixpipe, cube},
      {Ub, L1, Pipe::Mte3, vector},
      {L1, Ub, Pipe::Mte1, cube},
      {L1, L0aMx, Pipe::Mte1, cube},
      {L1, L0bMx, Pipe::Mte1, cube},
  }};
}();

constexpr const PathRow& row_of(Path path) { return path_rows[index_of(path)]; }

inline constexpr auto paths_by_ends = [] {
  std::array<std::array<std::optional<Path>, space_count>, space_count> paths{};
  for (std::size_t i = 0; i < path_count; ++i) {
    paths[index_of(path_rows[i].from)][index_of(path_rows[i].to)] = static_cast<Path>(i);
  }
  return paths;
}();

// The wire between two memories, if any architecture has one.
constexpr std::optional<Path> path_between(Space from, Space to) { return paths_by_ends[index_of(from)][index_of(to)]; }

// The scales of an MX operand lie at this fraction of its address.
inline constexpr Bytes bytes_per_mx_byte = 16;

Bytes capacity_of(const Machine& machine, Space space);

}  // namespace npusim::isa
