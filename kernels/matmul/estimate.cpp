#include "kernels/matmul/estimate.h"

#include <array>
#include <cmath>
#include <numeric>

#include "kernels/common/cube_rates.h"
#include "kernels/common/planning.h"
#include "sim/config/timing.h"
#include "sim/isa/cube_ops.h"

namespace npusim::matmul {
namespace {

// The tiles along one axis of C come in three sizes: whole, the last of a task, and the last of all.
struct Cut {
  std::int64_t size = 0;
  std::int64_t count = 0;
};
using Cuts = std::array<Cut, 3>;

Cuts cuts_of(std::int64_t extent, std::int64_t task, std::int64_t tile) {
  const std::int64_t whole_tasks = extent / task;
  const std::int64_t rest = extent % task;
  return {{{tile, whole_tasks * (task / tile) + rest / tile},
           {task % tile, task % tile > 0 ? whole_tasks : 0},
           {rest % tile, rest % tile > 0 ? 1 : 0}}};
}

template <class Cost>
double sum_over_tiles(const Cuts& rows, const Cuts& columns, Cost cost) {
  double sum = 0;
  for (const Cut& row : rows) {
    for (const Cut& column : columns) {
      if (row.count > 0 && column.count > 0) sum += cost(row.size, column.size) * row.count * column.count;
    }
  }
  return sum;
}

template <class Cost>
double sum_over_problem(const Schedule& s, Cost cost) {
  return s.batch * sum_over_tiles(cuts_of(s.m, s.task_m, s.l1_m), cuts_of(s.n, s.task_n, s.l1_n), cost);
}

template <class Cost>
double sum_over_first_task(const Schedule& s, Cost cost) {
  return sum_over_tiles(cuts_of(std::min(s.m, s.task_m), s.task_m, s.l1_m),
                        cuts_of(std::min(s.n, s.task_n), s.task_n, s.l1_n), cost);
}

double cube_cycles(const Gemm& gemm, const Machine& machine, std::int64_t m, std::int64_t n, std::int64_t k) {
  const CubeInput wide = gemm.hf32 ? CubeInput::Hf32 : CubeInput::Fp32;
  const CubeInput input = gemm.in == DType::Int8 ? CubeInput::Int8 : gemm.in == DType::Fp32 ? wide : CubeInput::Fp16;
  return static_cast<double>(ceil_div(m, fractal_rows) * ceil_div(n, fractal_rows)) * ceil_div(k, gemm.c0()) *
         machine.cube_cycles_per_step[index_of(input)];
}

double bytes_into_l1(const Schedule& s) {
  return sum_over_problem(s, [](auto m, auto n) { return static_cast<double>(m + n); }) * s.k * s.element_bytes();
}

class Estimator {
 public:
  Estimator(const Schedule& s, const Machine& machine)
      : s_(s),
        machine_(machine),
        timing_(*machine.timing),
        cores_(std::min({s.blocks, machine.cube_cores, s.tasks()})),
        depth_(share_of(s.k, s.shares(), 0, s.l1_k).size()),
        out_bytes_(bytes_of(s.reduces() || s.dequant ? s.sum_type() : s.out)) {
    count_fetches();
  }

  double cycles() const {
    const auto cost = [&](auto m, auto n) { return tile_cycles(m, n); };
    const double first = sum_over_first_task(s_, cost);
    const double mean = sum_over_problem(s_, cost) * s_.shares() / s_.tasks();
    const std::int64_t rounds = ceil_div(s_.blocks, machine_.cube_cores) * ceil_div(s_.tasks(), s_.blocks);
    // Round-robin deals some core more than its part of the whole tasks.
    const double busiest = std::min(rounds * first, rounds * mean + (first - mean) * std::sqrt(rounds + 1.0));

    const double results = static_cast<double>(s_.batch) * s_.m * s_.n;
    const double written = results * out_bytes_ * s_.shares();
    const double l2 = l2_cycles(machine_, bytes_into_l1(s_), written, s_.dequant ? 1.5 * written : 0);
    const double fetched = fetched_bytes(false) + fetched_bytes(true);
    const double evicted = written * std::max(0.0, 1 - machine_.l2_bytes / (fetched + written));
    const double hbm = (fetched + evicted * timing_.memory.hbm_write_cost) / machine_.hbm_bytes_per_cycle();
    return start_cycles(machine_, cores_) + soft_max(busiest + ramp_cycles(), std::max(l2, hbm) + drain_cycles()) +
           reduce_cycles(results);
  }

 private:
  // How often each operand comes from HBM. The one that bands sweep does so once for each band unless L2 keeps it.
  void count_fetches() {
    const bool by_columns = s_.swizzle.by_columns;
    const double line = static_cast<double>(depth_) * s_.element_bytes();
    const std::int64_t across = by_columns ? s_.n : s_.m;
    const std::int64_t along = by_columns ? s_.m : s_.n;
    const std::int64_t lanes = std::min(s_.swizzle.width, by_columns ? s_.task_columns() : s_.task_rows());
    const std::int64_t steps = by_columns ? s_.task_rows() : s_.task_columns();
    const std::int64_t band = std::min(across, lanes * (by_columns ? s_.task_n : s_.task_m));
    const double wave = std::min(1.0, static_cast<double>(cores_) / lanes / steps);
    const auto lost = [&](double swept_share) {
      const double needed = line * (band + along * swept_share) + swept_share * along * band * out_bytes_;
      return std::clamp(needed / machine_.l2_bytes * 2 - 1.5, 0.0, 1.0);
    };
    const double band_fetches = 1 + lost(wave) * (1 / wave - 1);
    const double swept_fetches = 1 + lost(1) * (ceil_div(across, band) - 1);
    a_fetches_ = by_columns ? swept_fetches : band_fetches;
    b_fetches_ = by_columns ? band_fetches : swept_fetches;
  }

  double miss_share(bool is_b) const {
    const double readers =
        is_b ? ceil_div(s_.m, std::min(s_.l1_m, s_.task_m)) : ceil_div(s_.n, std::min(s_.l1_n, s_.task_n));
    // Cores that ask for a line together all wait for HBM.
    const double lanes = is_b == s_.swizzle.by_columns ? ceil_div(cores_, s_.swizzle.width) : s_.swizzle.width;
    const double spread = s_.shuffle_k ? ceil_div(depth_, s_.l1_k) : 1;
    return std::min(1.0, (is_b ? b_fetches_ : a_fetches_) * std::max(1.0, lanes / spread) / readers);
  }

  // `depth` of one operand, for a tile whose side is `side`.
  RowsInGm slice_in_gm(bool is_b, std::int64_t side, std::int64_t depth) const {
    const bool rows_are_k = is_b ? !s_.trans_b : s_.trans_a;
    const std::int64_t rows = rows_are_k ? depth : side;
    const std::int64_t columns = rows_are_k ? side : depth;
    if (is_b && s_.b_is_nz) return {ceil_div(columns, s_.c0()), rows * block_bytes, fractal_bytes};
    const std::int64_t pitch = !rows_are_k ? s_.k : is_b ? s_.n : s_.m;
    const std::int64_t side_step = is_b ? std::gcd(s_.l1_n, s_.task_n) : std::gcd(s_.l1_m, s_.task_m);
    const std::int64_t step = columns == pitch ? pitch : rows_are_k ? side_step : is_b ? s_.l1_kb : s_.l1_k;
    const Bytes element = s_.element_bytes();
    return {rows, columns * element, std::gcd(pitch, step) * element, columns == pitch};
  }

  double slice_cycles(bool is_b, std::int64_t side, std::int64_t depth) const {
    return load_cycles(machine_, slice_in_gm(is_b, side, depth), miss_share(is_b), !(is_b && s_.b_is_nz));
  }

  double fetched_bytes(bool is_b) const {
    const std::int64_t extent = is_b ? s_.n : s_.m;
    const RowsInGm slice =
        slice_in_gm(is_b, std::min(extent, is_b ? s_.l1_n : s_.l1_m), std::min(depth_, is_b ? s_.l1_kb : s_.l1_k));
    return (is_b ? b_fetches_ : a_fetches_) * overfetch(machine_, slice) * extent * s_.batch * s_.k *
           s_.element_bytes();
  }

  double part_cycles(std::int64_t m, std::int64_t n, std::int64_t k) const {
    const CubeTiming& cube = timing_.cube;
    const bool is_small = (m / fractal_rows) * (n / fractal_rows) < isa::self_ordering_fractals;
    const double multiply = cube_cycles(s_, machine_, m, n, k) + cube.issue_cycles;
    const auto feed = [&](Path which, std::int64_t side) {
      const PathConfig& path = machine_.path(which);
      return path.issue_cycles + round_up(side, fractal_rows) * k * s_.element_bytes() / path.bytes_per_cycle;
    };
    const double load = feed(Path::L1ToL0a, m) + feed(Path::L1ToL0b, n);
    const double issue = 2 * timing_.scalar.transfer_issue_cycles + 2 * timing_.scalar.cube_issue_cycles;
    // Each half of L0 is loaded, and then multiplied.
    const double round_trip = load + timing_.load3d.latency_cycles + multiply + cube.max_latency_cycles;
    return std::max({multiply + (is_small ? cube.max_latency_cycles : 0), load, issue, round_trip / 2});
  }

  double compute_cycles(std::int64_t m, std::int64_t n, std::int64_t depth) const {
    const std::int64_t whole_parts = depth / s_.l0_k;
    return whole_parts * part_cycles(m, n, s_.l0_k) + (depth % s_.l0_k > 0 ? part_cycles(m, n, depth % s_.l0_k) : 0);
  }

  double write_cycles(std::int64_t m, std::int64_t n) const {
    const std::int64_t step = s_.streams_tiles() ? s_.l1_n : std::gcd(s_.n, std::gcd(s_.l1_n, s_.task_n));
    return store_cycles(machine_, {m, n * out_bytes_, step * out_bytes_});
  }

  double scale_cycles(std::int64_t m, std::int64_t n) const {
    constexpr double cycles_per_repeat = 7;
    return s_.streams_tiles() ? cycles_per_repeat * m * ceil_div(n, 64) / vectors_per_cube : 0;
  }

  double tile_cycles(std::int64_t m, std::int64_t n) const {
    const auto over_slices = [&](std::int64_t slice, auto cost) {
      const std::int64_t whole_slices = depth_ / slice;
      return whole_slices * cost(slice) + (depth_ % slice > 0 ? cost(depth_ % slice) : 0);
    };
    const double load = over_slices(s_.l1_k, [&](auto depth) { return slice_cycles(false, m, depth); }) +
                        over_slices(s_.l1_kb, [&](auto depth) { return slice_cycles(true, n, depth); });
    const std::int64_t slice = std::min(s_.l1_k, s_.l1_kb);
    const double compute = over_slices(slice, [&](auto depth) { return compute_cycles(m, n, depth); });
    const double latency = ceil_div(depth_, slice) * load_latency(machine_, 1);
    const double write = write_cycles(m, n) + timing_.memory.l2_write_latency_cycles;
    const double hidden = s_.unit_flag ? std::min(compute, 2 * part_cycles(m, n, std::min(depth_, s_.l0_k))) : 0;
    const double steady = soft_max(load, compute + std::max(0.0, write - hidden));
    constexpr double scalar_cycles = 900;  // to find a tile and issue its first slice
    return std::max({steady, (load + latency + compute) / s_.l1_buffers, scale_cycles(m, n), scalar_cycles});
  }

  // The first load and the last multiply overlap nothing; the tile's time already counts the longer of the two.
  double ramp_cycles() const {
    const std::int64_t m = std::min(s_.m, s_.l1_m);
    const std::int64_t n = std::min(s_.n, s_.l1_n);
    const std::int64_t depth = std::min(depth_, s_.l1_k);
    const double load = slice_cycles(false, m, depth) + slice_cycles(true, n, std::min(depth_, s_.l1_kb));
    return std::min(load, compute_cycles(m, n, depth)) + load_latency(machine_, 1) + write_cycles(m, n) / 2 +
           scale_cycles(m, n);
  }

  // What is left to do once the last byte has come.
  double drain_cycles() const {
    const std::int64_t m = std::min(s_.m, s_.l1_m);
    const std::int64_t n = std::min(s_.n, s_.l1_n);
    return load_latency(machine_, 1) + compute_cycles(m, n, std::min(depth_, s_.l1_k)) + write_cycles(m, n) +
           scale_cycles(m, n);
  }

  double reduce_cycles(double results) const {
    if (!s_.reduces()) return 0;
    const double bytes = results * (s_.shares() * out_bytes_ + bytes_of(s_.out));
    const double ports = machine_.path(Path::GmToUb).bytes_per_cycle * cores_ * vectors_per_cube;
    constexpr double add_cycles = 35;
    return 2 * timing_.sync.cross_core_cycles + 3 * load_latency(machine_, 0) + add_cycles * s_.shares() +
           1.5 * bytes / std::min(ports, machine_.l2_bytes_per_cycle());
  }

  const Schedule& s_;
  const Machine& machine_;
  const Timing& timing_;
  std::int64_t cores_;
  std::int64_t depth_;  // of the largest share
  Bytes out_bytes_;     // of an element as the cube writes it
  double a_fetches_ = 1;
  double b_fetches_ = 1;
};

}  // namespace

double mmad_count(const Schedule& s) {
  const std::int64_t slice = std::min(s.l1_k, s.l1_kb);
  return sum_over_problem(s, [](auto, auto) { return 1.0; }) * ceil_div(s.k, slice) *
         ceil_div(std::min(s.k, slice), s.l0_k);
}

Cycles least_cycles(const Schedule& s, const Machine& machine) {
  if (s.tasks() == 0) return 0;
  const std::int64_t cores = std::min({s.blocks, machine.cube_cores, s.tasks()});
  const double all = sum_over_problem(s, [&](auto m, auto n) { return cube_cycles(s, machine, m, n, s.k); });
  // Some core gets at least its part, rounded up, of the tasks that no edge cuts short.
  const std::int64_t least_depth = share_of(s.k, s.shares(), s.shares() - 1, s.l1_k).size();
  const std::int64_t whole_tasks =
      s.batch * std::max<std::int64_t>(1, s.m / s.task_m) * std::max<std::int64_t>(1, s.n / s.task_n) * s.shares();
  const double busiest = ceil_div(whole_tasks, cores) * sum_over_first_task(s, [&](auto m, auto n) {
                           return cube_cycles(s, machine, m, n, least_depth);
                         });
  const Bytes written = bytes_of(s.out, s.batch * s.m * s.n);
  const Cycles moving = least_cycles_for(
      machine, {{Path::GmToL1, static_cast<Bytes>(bytes_into_l1(s)), cores}, {Path::L0cToGm, written, cores}});
  return std::max(moving, static_cast<Cycles>(std::max(all / cores, busiest)));
}

double estimated_cycles(const Schedule& schedule, const Machine& machine) {
  return schedule.tasks() == 0 ? start_cycles(machine, schedule.blocks) : Estimator(schedule, machine).cycles();
}

}  // namespace npusim::matmul
