// What a tiling costs, without simulating it. No reported cycle comes from here.

#include <algorithm>

#include "kernels/common/cube_rates.h"
#include "kernels/common/planning.h"
#include "kernels/fa/tiling.h"
#include "sim/config/timing.h"

namespace npusim::fa {
namespace {

constexpr std::int64_t usual_rows = 128;  // of one load

// The bytes on each path, without padding, the results and the merge.
struct Moved {
  Bytes kv = 0;
  Bytes to_l1 = 0;
  Bytes from_l0c = 0;  // and into UB
  Bytes from_ub = 0;

  Moved(const Program& p, const Work& work)
      : kv(2 * work.keys * (p.head_dim + p.head_dim_v)),
        to_l1(kv + 2 * (work.q_rows * p.head_dim + work.scores)),
        from_l0c(4 * (work.scores + work.rows * p.head_dim_v)),
        from_ub(2 * work.scores) {}
};

double cube_cycles(const Program& p, const Work& work, const Machine& machine) {
  const std::int64_t fractals = ceil_div(p.head_dim, fractal_rows) + ceil_div(p.head_dim_v, fractal_rows);
  return static_cast<double>(work.padded_scores) / (fractal_rows * fractal_rows) * fractals *
         machine.cube_cycles_per_step[index_of(CubeInput::Fp16)];
}

// On one of the two vector cores, if no instruction waited for another or for a bank.
double vector_cycles(const Work& work, const Machine& machine) {
  using enum VectorClass;
  Cycles per_repeat = 0;
  for (const VectorClass op : {Mul, BlockReduce, Add, Exp, Cast, BlockReduce}) {
    per_repeat += machine.timing->vector.rates[index_of(op)].repeat_cycles_32bit;
  }
  return static_cast<double>(work.scores) / (float_lanes * vectors_per_cube) * per_repeat;
}

// The share of the loads of K and V that go to HBM.
double miss_share(const Arrangement& arrangement) {
  const Program& p = arrangement.program;
  return std::min(1.0, static_cast<double>(p.kv_tokens * p.kv_heads) / static_cast<double>(arrangement.work.keys));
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
    const Cycles moving = least_cycles_for(machine, {{Path::GmToL1, moved.to_l1, sharers},
                                                     {Path::L0cToGm, moved.from_l0c, sharers},
                                                     {Path::GmToUb, moved.from_l0c, sharers * vectors_per_cube}});
    cycles = std::max({cycles, static_cast<double>(moving), cube_cycles(p, work, machine) / sharers,
                       vector_cycles(work, machine) / sharers});
  }
  return static_cast<Cycles>(cycles);
}

double estimated_cycles(const Arrangement& arrangement, const Machine& machine) {
  const Program& p = arrangement.program;
  const Work& work = arrangement.balance.busiest;
  const double start = start_cycles(machine, std::min(p.blocks, machine.cube_cores));
  if (work.blocks == 0) return start;
  const Timing& timing = *machine.timing;
  const auto steps = static_cast<double>(work.blocks);
  const Moved moved(p, work);
  const double misses = miss_share(arrangement);

  const auto row_cycles = [&](std::int64_t size, double missing) {
    return load_cycles(machine, {usual_rows, 2 * size, 2 * size}, missing) / usual_rows;
  };
  const double loads = work.keys * (row_cycles(p.head_dim, misses) + row_cycles(p.head_dim_v, misses)) +
                       work.q_rows * row_cycles(p.head_dim, 1) + work.scores * row_cycles(p.tile, 0) / p.tile;
  const double stores = moved.from_l0c / machine.path(Path::L0cToGm).bytes_per_cycle;
  // About 15 instructions of a chunk wait for the one before, and bank conflicts add a seventh.
  const double chunks = std::max(steps, work.scores / (2.0 * p.inbox_floats()));
  const double waits = 15.0 * timing.vector.rates[index_of(VectorClass::Add)].latency_cycles;
  const double softmax = vector_cycles(work, machine) * 8 / 7 + chunks * waits;
  const double rescale = (work.rows + 2.0 * work.q_rows) * p.o_pitch() * 3 / (2 * float_lanes) + steps * waits / 3;
  const double busiest_pipe = std::max({loads, stores, cube_cycles(p, work, machine), softmax + rescale});

  // One step alone, from its first load to its last rescale. The pipeline hides this if it is deep enough.
  const double hops = 3.0 * (timing.sync.cross_core_cycles + 2 * timing.memory.l2_read_latency_cycles);
  const double latency = hops + (std::max(loads, stores) + softmax + rescale) / steps;
  const double fills = p.chain ? 1 : static_cast<double>(work.row_blocks);
  const double paced = std::max(busiest_pipe, steps * (latency - hops / 3) / p.ring());
  const double waves = std::max(1.0, static_cast<double>(arrangement.balance.busy_cores) / machine.cube_cores);
  const double own = waves * (paced + fills * (latency - paced / steps));

  const Moved everything(p, arrangement.work);
  const double from_hbm = everything.kv * misses + 2.0 * arrangement.work.q_rows * p.head_dim;
  const double shared =
      std::max(l2_cycles(machine, everything.to_l1, everything.from_l0c, everything.from_l0c + everything.from_ub),
               from_hbm / machine.hbm_bytes_per_cycle());
  return start + soft_max(own, shared + latency / 2) + (p.slots > 0 ? hops + 2 * waits : 0);
}

}  // namespace npusim::fa
