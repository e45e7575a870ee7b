#include "kernels/matmul/work.h"

#include <array>
#include <numeric>

#include "kernels/common/planning.h"
#include "kernels/common/ub_layout.h"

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

// `depth` of one operand, for a tile whose side is `side`.
double slice_bytes(const Schedule& s, const Machine& machine, bool is_b, std::int64_t side, std::int64_t depth) {
  const Bytes element = s.element_bytes();
  if (is_b && s.b_is_nz) return static_cast<double>(side * depth * element);
  const bool rows_are_k = is_b ? !s.trans_b : s.trans_a;
  const std::int64_t pitch = !rows_are_k ? s.k : is_b ? s.n : s.m;
  const std::int64_t columns = rows_are_k ? side : depth;
  const std::int64_t step = !rows_are_k ? depth : is_b ? std::gcd(s.l1_n, s.task_n) : std::gcd(s.l1_m, s.task_m);
  const Bytes alignment = (columns == pitch ? pitch : std::gcd(pitch, step)) * element;
  // An operand that is read only once comes from HBM, which is slower for parts of lines.
  const bool is_streamed = is_b ? s.m <= s.l1_m : s.n <= s.l1_n;
  const double waste = is_streamed && columns < pitch && alignment % gm_line_bytes != 0 ? 1.05 : 1;
  return waste * (rows_are_k ? depth : side) * nd2nz_row_bytes(machine, columns * element, alignment);
}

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
  const Bytes written = s.ub_slots > 0 ? 0 : bytes_of(s.out, s.batch * s.m * s.n);
  const Cycles moving = least_cycles_for(
      machine, {{Path::GmToL1, static_cast<Bytes>(bytes_into_l1(s)), cores}, {Path::L0cToGm, written, cores}});
  return std::max(moving, static_cast<Cycles>(std::max(all / cores, busiest)));
}

double roofline_cycles(const Schedule& s, const Machine& machine) {
  if (s.tasks() == 0) return 0;
  const auto at_peak = [&](Path path, double bytes) { return bytes / machine.path(path).bytes_per_cycle; };
  const std::int64_t depth = share_of(s.k, s.shares(), 0, s.l1_k).size();
  const std::int64_t slice = std::min(depth, s.l1_k);
  const Bytes out_bytes = bytes_of(s.reduces() || s.dequant ? s.sum_type() : s.out);
  const auto load = [&](std::int64_t m, std::int64_t n) {
    return at_peak(Path::GmToL1, slice_bytes(s, machine, false, m, slice) + slice_bytes(s, machine, true, n, slice));
  };
  const auto store = [&](std::int64_t m, std::int64_t n) {
    const std::int64_t step = s.streams_tiles() ? s.l1_n : std::gcd(s.n, std::gcd(s.l1_n, s.task_n));
    return at_peak(Path::L0cToGm, m * stored_row_bytes(n * out_bytes, step * out_bytes));
  };
  const auto tile = [&](std::int64_t m, std::int64_t n) {
    const double feed = at_peak(Path::L1ToL0a, round_up(m, fractal_rows) * depth * s.element_bytes()) +
                        at_peak(Path::L1ToL0b, round_up(n, fractal_rows) * depth * s.element_bytes());
    const double multiply = std::max(feed, cube_cycles(s, machine, m, n, depth)) + store(m, n);
    return roof_of(multiply, load(m, n) * depth / slice);
  };
  const double first = sum_over_first_task(s, tile);
  const double mean = sum_over_problem(s, tile) * s.shares() / s.tasks();
  const std::int64_t rounds = ceil_div(s.blocks, machine.cube_cores) * ceil_div(s.tasks(), s.blocks);
  const std::int64_t m = std::min(s.m, s.l1_m);
  const std::int64_t n = std::min(s.n, s.l1_n);
  // The first slice's load overlaps nothing, and the shares of a split are read again after a barrier.
  const double merged = s.reduces()
                            ? merge_worth_bytes + s.shares() * block_worth_bytes +
                                  1.0 * s.batch * s.m * s.n * s.shares() * out_bytes / (vectors_per_cube * s.blocks)
                            : 0;
  return first + (rounds - 1) * mean + std::min(load(m, n), cube_cycles(s, machine, m, n, slice)) + store(m, n) / 2 +
         at_peak(Path::GmToUb, merged + static_cast<double>(s.blocks * block_worth_bytes));
}

}  // namespace npusim::matmul
