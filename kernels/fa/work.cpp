// How much a tiling computes and moves, and how long that takes at the chip's peak rates.

#include <algorithm>

#include "kernels/common/planning.h"
#include "kernels/fa/tiling.h"

namespace npusim::fa {
namespace {

// The bytes on each path, without padding, the results and the merge.
struct Moved {
  Bytes kv = 0;
  Bytes to_l1 = 0;
  Bytes from_l0c = 0;  // and into UB

  Moved(const Program& p, const Work& work)
      : kv(2 * work.keys * (p.head_dim + p.head_dim_v)),
        to_l1(kv + 2 * (work.q_rows * p.head_dim + (p.direct ? 0 : work.scores))),
        from_l0c(4 * (work.scores + work.rows * p.head_dim_v)) {}
};

double cube_cycles(const Program& p, const Work& work, const Machine& machine) {
  const std::int64_t fractals = ceil_div(p.head_dim, fractal_rows) + ceil_div(p.head_dim_v, fractal_rows);
  return static_cast<double>(work.padded_scores) / (fractal_rows * fractal_rows) * fractals *
         machine.cube_cycles_per_step[index_of(CubeInput::Fp16)];
}

// On one of the two vector cores, at a repeat a cycle on each port: scale, maximum, subtract, exponential, cast and
// sum.
double vector_cycles(const Work& work, bool in_registers) {
  const double passes = in_registers ? 2.5 : 6;
  return passes * static_cast<double>(work.scores) / (float_lanes * vectors_per_cube);
}

}  // namespace

Cycles least_cycles(const Arrangement& arrangement, const Machine& machine) {
  const Program& p = arrangement.program;
  const Work& busiest = arrangement.balance.busiest;
  const std::int64_t cores = std::min(p.blocks, machine.cube_cores);
  double cycles = 0;
  // The busiest core's work holds it up, and so does each core's share of all the work.
  for (const auto& [work, sharers] : {std::pair{busiest, std::int64_t{1}}, std::pair{arrangement.work, cores}}) {
    const Moved moved(p, work);
    const Bytes through_gm = p.direct ? 0 : moved.from_l0c;
    const Cycles moving = least_cycles_for(machine, {{Path::GmToL1, moved.to_l1, sharers},
                                                     {Path::L0cToGm, through_gm, sharers},
                                                     {Path::GmToUb, through_gm, sharers * vectors_per_cube}});
    cycles = std::max({cycles, static_cast<double>(moving), cube_cycles(p, work, machine) / sharers,
                       vector_cycles(work, machine.architecture().has_vector_functions) / sharers});
  }
  return static_cast<Cycles>(cycles);
}

double roofline_cycles(const Arrangement& arrangement, const Machine& machine) {
  const Program& p = arrangement.program;
  const Work& work = arrangement.balance.busiest;
  const auto at_peak = [&](Path path, double bytes) { return bytes / machine.path(path).bytes_per_cycle; };
  const auto row_bytes = [&](std::int64_t size) { return nd2nz_row_bytes(machine, 2 * size, 2 * size); };
  const double loaded = work.keys * (row_bytes(p.head_dim) + row_bytes(p.head_dim_v)) +
                        work.q_rows * row_bytes(p.head_dim) + (p.direct ? 0 : work.scores * row_bytes(p.tile) / p.tile);
  const Bytes product_row = 4 * p.o_pitch();
  const double results =
      4.0 * work.scores + work.rows * (p.direct ? product_row : stored_row_bytes(product_row, product_row));
  // Each row of scores ends in a part of a tile, which may not be whole sectors.
  const Bytes last_tile = 4 * round_up(p.skv % p.tile, fractal_rows);
  const double ragged = last_tile > 0 ? work.q_rows * (stored_row_bytes(last_tile, repeat_bytes) - last_tile) : 0;
  const double stores =
      p.direct ? at_peak(Path::L0cToUb, results / vectors_per_cube) : at_peak(Path::L0cToGm, results + ragged);
  const double cube = std::max({at_peak(Path::GmToL1, loaded), stores, cube_cycles(p, work, machine)});

  // Each pass also waits for the one before, and again where each call of the memory API is a vector function.
  const bool is_call_by_call = !p.direct && machine.architecture().has_vector_functions;
  constexpr double step_repeats = 1000;  // what a step's scalar code and flags are worth
  const double vector = (is_call_by_call ? 4 : 2) * vector_cycles(work, p.direct) + step_repeats * work.blocks;

  // All cores share L2, where a write takes two turns. The vector cores read the results, and write the weights.
  const double through_l2 = loaded + (p.direct ? 0 : results + 2 * (results + 2.0 * work.scores));
  const auto busy_cores = static_cast<double>(arrangement.balance.busy_cores);
  const double shared = busy_cores * through_l2 * machine.clock_mhz / (machine.l2_gb_per_s * 1e3);
  // The quicker side's first step has nothing to hide behind.
  const double fill = std::min(cube, vector) / std::max<std::int64_t>(work.blocks, 1);
  const double waves = std::max(1.0, busy_cores / machine.cube_cores);
  // A core may end one split row block and begin another, and each partial result is written and read again.
  const Bytes merged = p.slots > 0 ? 2 * (merge_worth_bytes + 2 * bytes_of(DType::Fp32, p.partial_slot())) : 0;
  return roof_of(waves * std::max(cube, vector), shared) + waves * fill +
         at_peak(Path::GmToUb, merged + p.blocks * block_worth_bytes);
}

}  // namespace npusim::fa
