#pragma once

// The figures that every view of a run shows, derived from its statistics.

#include <string>
#include <string_view>
#include <vector>

#include "analysis/statistics.h"
#include "sim/isa/dtype.h"

namespace npusim {

struct PipeName {
  CoreKind kind;
  Pipe pipe;

  std::string_view label() const { return pipe_label(kind, pipe); }
  bool operator==(const PipeName&) const = default;
};

// Every pipe of both kinds of core, each kind in the order that data flows through it.
inline constexpr std::array<PipeName, 10> all_pipes = {{
    {CoreKind::Cube, Pipe::Scalar},
    {CoreKind::Cube, Pipe::Mte2},
    {CoreKind::Cube, Pipe::Mte1},
    {CoreKind::Cube, Pipe::Cube},
    {CoreKind::Cube, Pipe::Fixpipe},
    {CoreKind::Cube, Pipe::Mte3},
    {CoreKind::Vector, Pipe::Scalar},
    {CoreKind::Vector, Pipe::Mte2},
    {CoreKind::Vector, Pipe::Vector},
    {CoreKind::Vector, Pipe::Mte3},
}};

// Summed over cores.
struct PathFlow {
  std::string_view name;
  Bytes bytes = 0;
  Bytes padded_bytes = 0;
  double gb_per_s = 0;       // over the whole run
  double peak_gb_per_s = 0;  // the ports of the cores used; for HBM its own
};

// Every path, then hbm_read and hbm_write.
std::vector<PathFlow> path_flows(const Machine& machine, const Statistics& statistics);

bool touches_gm(Path path);
Bytes gm_bytes(const Activity& activity);  // asked of L2 and HBM, both ways

// How evenly the work is spread over the cores of one kind that ran a block.
struct Balance {
  std::int64_t used = 0;
  std::int64_t available = 0;
  Cycles least_cycles = 0;
  double mean_cycles = 0;
  Cycles most_cycles = 0;
};

Balance balance_of(const Machine& machine, const Statistics& statistics, CoreKind kind);

// Of the whole chip: the cube cores' if the run multiplied matrices, else the vector cores'.
double peak_tflops(const Machine& machine, const Statistics& statistics, DType type);
double achieved_tflops(const Machine& machine, double flops, Cycles cycles);

}  // namespace npusim
