#include "kernels/cumsum/estimate.h"

#include <bit>
#include <numeric>

#include "kernels/common/cube_rates.h"
#include "sim/config/timing.h"

namespace npusim::cumsum {
namespace {

// Rough figures for the vector unit.
constexpr std::int64_t lanes = 64;
constexpr double issue_cycles = 25;  // with the scalar code around an instruction
constexpr double tile_cycles = 500;  // of scalar code, whatever the tile holds
constexpr double transpose_issue_cycles = 150;
constexpr double latency_cycles = 25;
constexpr double add_cycles = 1.7;  // for a repeat, with its share of bank conflicts

double pass_cycles(std::int64_t rows, std::int64_t width, double per_repeat) {
  const std::int64_t strips = ceil_div(width, lanes);
  return std::max(rows * strips * per_repeat, std::min(rows + 1, strips) * issue_cycles) + latency_cycles;
}

double scan_cycles(std::int64_t rows, std::int64_t width, std::int64_t pitch) {
  constexpr std::int64_t most_step_elements = 255 * 8;
  const std::int64_t strips = ceil_div(width, lanes);
  double cycles = 0;
  for (std::int64_t half = 1; half < rows; half *= 2) {
    const std::int64_t groups = ceil_div(rows - half, 2 * half);
    const std::int64_t steps = 2 * half * pitch <= most_step_elements ? std::min(half, groups) : groups;
    const std::int64_t instructions =
        steps * (pitch > most_step_elements ? half : std::min(strips, ceil_div(rows, 2 * steps)));
    cycles += std::max(0.5 * rows * strips * add_cycles, instructions * issue_cycles) + latency_cycles;
  }
  return cycles;
}

class Estimator {
 public:
  Estimator(const Schedule& s, const Machine& machine)
      : s_(s),
        machine_(machine),
        tile_(TileWalk(forwards(s), 0).tile()),
        width_(s.transposes() ? (s.n - 1) * s.line_pitch() + tile_.lines : s.row_pitch()) {}

  double cycles() const {
    const std::int64_t cores = std::min({s_.workers(), machine_.vector_cores, s_.tasks()});
    const Bytes bytes = bytes_of(s_.type, s_.elements());
    const double fetched = bytes * overfetch(machine_, bursts());
    const double kept = std::min(1.0, machine_.l2_bytes / (2.0 * bytes));
    const double evicted = bytes * (1 - kept) * machine_.timing->memory.hbm_write_cost;
    const double through_l2 = 2.0 * bytes + (s_.uses_cube ? 9.0 * s_.elements() : 0);
    const double store = transfer_cycles(store_cycles(machine_, bursts()));
    const double work = s_.uses_cube ? product_cycles() : moving_cycles() * 2 + summing_cycles();

    double cycles = start_cycles(machine_, std::min(s_.blocks, cores));
    double miss_share = 1;
    if (s_.shares() > 1) {
      const double total = moving_cycles() + pass_cycles(tile_.rows, width_, add_cycles) +
                           std::bit_width<std::uint64_t>(tile_.rows * (s_.folds() ? tile_.lines : 1)) * latency_cycles;
      cycles += phase_cycles(1, total, 0, fetched / machine_.hbm_bytes_per_cycle()) +
                2 * machine_.timing->sync.cross_core_cycles + 2 * load_latency(machine_, 0);
      miss_share = bytes <= machine_.l2_bytes / 2 ? 0 : 1;
    }
    const double memory = std::max((fetched * miss_share + evicted) / machine_.hbm_bytes_per_cycle(),
                                   through_l2 / machine_.l2_bytes_per_cycle());
    return cycles + phase_cycles(miss_share, work, store, memory);
  }

 private:
  static Schedule forwards(Schedule s) {
    s.reverse = false;
    return s;
  }

  RowsInGm bursts() const {
    const Bytes element = bytes_of(s_.type);
    const bool has_whole_rows = tile_.columns == s_.n;
    const bool joins_rows = s_.transposes() || (has_whole_rows && s_.row_pitch() == s_.n);
    const std::int64_t burst = tile_.columns * (joins_rows ? tile_.rows : 1);
    const std::int64_t count = tile_.lines * (joins_rows ? 1 : tile_.rows);
    const bool is_dense = has_whole_rows && (s_.folds() || !joins_rows || tile_.rows == s_.r);
    if (is_dense && s_.transposes() && burst == s_.run_pitch())
      return {1, count * burst * element, gm_line_bytes, true};
    return {count, burst * element, std::gcd(burst, joins_rows ? s_.r * s_.n : s_.n) * element, is_dense};
  }

  double transfer_cycles(double streaming) const {
    const std::int64_t instructions = s_.transposes() ? 1 : std::min(tile_.lines, tile_.rows);
    return std::max<double>(streaming, instructions * machine_.timing->scalar.transfer_issue_cycles);
  }

  // Into the layout and type of the scan, or out of them.
  double moving_cycles() const {
    const std::int64_t bands = ceil_div(tile_.lines, fractal_rows);
    const std::int64_t strips = ceil_div(tile_.rows * s_.n, elements_in(block_bytes, s_.type));
    const double transposing = std::max(2.0 * bands * strips, std::min(bands, strips) * transpose_issue_cycles);
    return (s_.transposes() ? transposing + latency_cycles : 0) +
           (s_.widens() ? 1.5 * tile_.rows * s_.row_pitch() / lanes + latency_cycles : 0);
  }

  double across_cycles() const {
    return s_.folds() ? scan_cycles(tile_.lines, s_.n, s_.carry_pitch()) + 4 * latency_cycles : 0;
  }

  double summing_cycles() const {
    return scan_cycles(tile_.rows, width_, s_.row_pitch()) + 2 * (width_ * add_cycles / lanes + latency_cycles) +
           across_cycles() + (s_.folds() ? pass_cycles(tile_.rows, width_, add_cycles) : 0);
  }

  // The cube core writes a product for each of its vector cores in the time that they take over one.
  double product_cycles() const {
    const RowsInGm product{tile_.lines, s_.product_pitch() * 4, block_bytes * 2};
    const double multiply = static_cast<double>(ceil_div(tile_.lines, fractal_rows)) * s_.product_pitch() * tile_.rows /
                            (fractal_rows * fractal_rows) * (s_.widens() ? 1 : 4);
    const double cube = std::max(multiply / 2 + store_cycles(machine_, product), load_cycles(machine_, bursts(), 1));
    return std::max(vectors_per_cube * std::max(cube, multiply),
                    pass_cycles(tile_.lines, tile_.rows, add_cycles + (s_.widens() ? 1 : 0)) + across_cycles());
  }

  double phase_cycles(double miss_share, double work, double store, double memory) const {
    const double load = transfer_cycles(load_cycles(machine_, bursts(), miss_share, false));
    const double trip =
        load + load_latency(machine_, miss_share) + work + store + machine_.timing->memory.l2_write_latency_cycles;
    const double pace = std::max({load, work + tile_cycles, store, trip / s_.buffers});
    const std::int64_t tasks = ceil_div(s_.workers(), machine_.vector_cores) * ceil_div(s_.tasks(), s_.workers());
    const std::int64_t tiles = tasks * s_.tiles_in(s_.rows_of(0).size());
    // The first loads of all cores come together, and the last tile's work overlaps nothing.
    const double first = std::max(load, memory / tiles);
    return first + soft_max((tiles - 1) * pace, memory - memory / tiles) + trip - load;
  }

  const Schedule& s_;
  const Machine& machine_;
  const Tile tile_;  // the first, which is as large as any
  const std::int64_t width_;
};

}  // namespace

double estimated_cycles(const Schedule& schedule, const Machine& machine) {
  return schedule.tasks() == 0 ? start_cycles(machine, schedule.blocks) : Estimator(schedule, machine).cycles();
}

}  // namespace npusim::cumsum
