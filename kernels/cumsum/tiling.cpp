#include "kernels/cumsum/tiling.h"

#include <fmt/core.h>

#include <limits>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/cumsum/device.h"

namespace npusim::cumsum {
namespace {

using Values = std::vector<std::int64_t>;

// In the order of Lanes.
const std::vector<std::string> lanes_names = {"columns", "slices", "segments"};

constexpr std::int64_t max_lines = 1024;
constexpr std::int64_t max_tile_side = 65536;
constexpr std::int64_t max_split = 4096;
// Wider rows fill the lanes as they are.
constexpr std::int64_t most_columns_worth_transposing = 128;

bool cube_can_scan(const Scan& scan) { return scan.n == 1 && is_floating(scan.type); }

// Powers of two from `low`, and the whole extent if it is within `high`.
Values sizes_up_to(std::int64_t low, std::int64_t extent, std::int64_t high) {
  return doublings(low, std::clamp<std::int64_t>(extent, 1, high));
}

void check_given_keys(const Scan& scan, const Settings& given, bool uses_cube) {
  const bool is_columns = given.has("lanes") && given.word("lanes") == lanes_names.front();
  if (uses_cube && !is_floating(scan.type))
    throw TilingError("strategy=cube needs a floating dtype; use strategy=vector");
  if (uses_cube && !cube_can_scan(scan)) {
    throw TilingError(
        fmt::format("strategy=cube scans the last axis, but {} elements follow this one; use strategy=vector", scan.n));
  }
  if (uses_cube && is_columns) throw TilingError("strategy=cube needs lanes=slices or lanes=segments");
  if (uses_cube && given.integer_or("tile_r", fractal_rows) % fractal_rows != 0) {
    throw TilingError(
        fmt::format("tile_r={} must be a multiple of {} with strategy=cube", given.integer("tile_r"), fractal_rows));
  }
  if (given.has("lanes") && !is_columns && given.integer_or("tile_n", scan.n) < scan.n) {
    throw TilingError(fmt::format("lanes={} keeps all {} columns in a tile, so tile_n={} needs lanes=columns",
                                  given.word("lanes"), scan.n, given.integer("tile_n")));
  }
}

struct MemoryNeed {
  Space space = Space::Ub;
  BufferNeed first;
  BufferNeed second;
};

std::vector<MemoryNeed> needs_of(const Schedule& s) {
  const UbPlan ub = ub_plan_of(s);
  std::vector<MemoryNeed> needs = {
      {Space::Ub, {"tile", ub.slot_bytes, s.buffers}, {"scratch", ub.bytes - ub.slot_bytes * s.buffers}}};
  if (!s.uses_cube) return needs;
  const std::int64_t lines = round_up(s.tile_m, fractal_rows);
  needs.push_back({Space::L1,
                   {"tile", bytes_of(s.type, lines * s.tile_r), 2},
                   {"triangle", bytes_of(s.type, s.tile_r * s.product_pitch())}});
  needs.push_back({Space::L0a, {"tile", bytes_of(s.type, lines * part_depth(s)), 2}});
  needs.push_back({Space::L0b, {"triangle", bytes_of(s.type, s.product_pitch() * part_depth(s)), 2}});
  needs.push_back({Space::L0c, {"product", bytes_of(DType::Fp32, lines * s.product_pitch())}});
  return needs;
}

bool fits(const Schedule& s, const Machine& machine) {
  if (!s.uses_cube) return ub_plan_of(s).bytes <= machine.ub_bytes;
  return std::ranges::all_of(needs_of(s), [&](const MemoryNeed& need) {
    return total_bytes({need.first, need.second}) <= capacity_of(machine, need.space);
  });
}

// The busiest core's time at its port's rate and a repeat a cycle, or HBM's at its peak.
double roofline_cycles(Schedule s, const Machine& machine) {
  // What an instruction and a tile are worth at the least, in repeats.
  constexpr std::int64_t instruction_repeats = 25;
  const std::int64_t tile_repeats = s.transposes() ? 1800 : 600;
  constexpr std::int64_t longest_stride = 255 * 8;  // in elements
  if (s.tasks() == 0) return 0;
  s.reverse = false;
  const Tile tile = TileWalk(s, 0).tile();
  const double port = machine.path(Path::GmToUb).bytes_per_cycle;
  const bool joins_rows = s.transposes() || s.row_pitch() == s.n;
  const std::int64_t burst = tile.columns * (joins_rows ? tile.rows : 1);
  const Bytes alignment = bytes_of(s.type, std::gcd(burst, joins_rows ? s.r * s.n : s.n));
  const double move = tile.lines * (joins_rows ? 1 : tile.rows) *
                      std::max<double>(gm_line_bytes, stored_row_bytes(bytes_of(s.type, burst), alignment)) / port;

  const std::int64_t strips = ceil_div(s.row_pitch(), elements_in(repeat_bytes, s.sum_type()));
  const std::int64_t passes = (s.transposes() ? 4 : 0) + (s.widens() ? 3 : 0) + (s.folds() ? 2 : 0);
  // A transposition takes an instruction for each band of lines, with 32 addresses to work out.
  const std::int64_t bands = s.transposes() ? ceil_div(tile.lines, fractal_rows) : 0;
  double work = tile_repeats + std::max((passes * tile.rows + 4) * strips, 12 * bands * instruction_repeats);
  for (std::int64_t half = 1; !s.uses_cube && half < tile.rows; half *= 2) {
    // One instruction steps through the groups only if its stride reaches that far.
    const std::int64_t groups = ceil_div(tile.rows - half, 2 * half);
    const std::int64_t steps = 2 * half * s.row_pitch() <= longest_stride ? std::min(half, groups) : groups;
    work +=
        std::max(tile.rows * strips, steps * std::min(strips, ceil_div(tile.rows, 2 * steps)) * instruction_repeats);
  }

  const std::int64_t cores = std::min({s.workers(), machine.vector_cores, s.tasks()});
  const std::int64_t tiles = ceil_div(s.tasks(), cores) * s.tiles_in(s.rows_of(0).size());
  const Bytes product_row = bytes_of(DType::Fp32, s.product_pitch());
  const double products = s.uses_cube ? vectors_per_cube * tile.lines * stored_row_bytes(product_row, product_row) /
                                            machine.path(Path::L0cToGm).bytes_per_cycle
                                      : 0;
  const double scan = tiles * std::max({move, work, products});
  const double fetch = bytes_of(s.type, s.elements()) * machine.clock_mhz / machine.hbm_gb_per_s / 1e3;
  const double ends = 2 * move + cores * block_worth_bytes / port;
  if (s.shares() == 1) return ends + roof_of(scan, fetch);
  // Shares are first read for their totals, and each then loads those of the ones before it.
  const Bytes totals = bytes_of(s.sum_type(), s.shares() * s.carry_pitch());
  return ends + roof_of(tiles * std::max(move, work / 2), fetch) + (merge_worth_bytes + totals) / port + scan;
}

// Tries the sizes that were not given, and keeps the schedule with the lowest roofline.
class Chooser {
 public:
  Chooser(const Scan& scan, const Settings& given, const Machine& machine) : given_(given), machine_(machine) {
    static_cast<Scan&>(next_) = scan;
    next_.uses_cube = given.has("strategy") && given.word("strategy") == "cube";
    check_given_keys(scan, given, next_.uses_cube);
  }

  Schedule choose() {
    for (const std::int64_t buffers : choices("buffers", {3, 2, 1})) {
      next_.buffers = buffers;
      smallest_.reset();
      for (const Lanes lanes : {Lanes::Columns, Lanes::Slices, Lanes::Segments}) {
        if (is_open(lanes)) try_lanes(lanes);
      }
      if (best_) return *best_;
    }
    for (const MemoryNeed& need : needs_of(smallest_.value())) {
      require_fit(machine_, need.space, {need.first, need.second},
                  "lower tile_r, tile_m, tile_n or buffers, or take lanes=columns");
    }
    return *smallest_;
  }

 private:
  Values choices(const char* key, Values otherwise) const {
    return given_.has(key) ? Values{given_.integer(key)} : std::move(otherwise);
  }

  bool is_open(Lanes lanes) const {
    if (given_.has("lanes")) return given_.word("lanes") == lanes_names[index_of(lanes)];
    if (lanes == Lanes::Columns) return !next_.uses_cube;
    return next_.n <= std::min(most_columns_worth_transposing, given_.integer_or("tile_n", next_.n));
  }

  void try_lanes(Lanes lanes) {
    Schedule& s = next_;
    s.lanes = lanes;
    const Values widths = s.transposes() ? Values{s.n} : choices("tile_n", sizes_up_to(32, s.n, 8192));
    const Values depths = choices("tile_r", s.uses_cube ? sizes_up_to(fractal_rows, round_up(s.r, fractal_rows), 128)
                                                        : sizes_up_to(1, s.r, 4096));
    for (const std::int64_t width : widths) {
      s.tile_n = std::min(width, s.n);
      for (const std::int64_t lines : choices("tile_m", line_counts())) {
        s.tile_m = lines;
        for (const std::int64_t depth : depths) {
          s.tile_r = depth;
          try_splits();
        }
      }
    }
  }

  Values line_counts() const {
    const Schedule& s = next_;
    if (!s.transposes()) return s.tile_n < s.n ? Values{1} : sizes_up_to(1, s.m, 256);
    Values counts = sizes_up_to(fractal_rows, s.folds() ? s.r : s.m, max_lines);
    // As many slices as give each core the same number of tasks.
    for (const std::int64_t tasks : {1, 2, 3}) {
      if (!s.folds())
        counts.push_back(std::clamp<std::int64_t>(ceil_div(s.m, tasks * machine_.vector_cores), 1, max_lines));
    }
    return counts;
  }

  void try_splits() {
    Schedule& s = next_;
    const std::int64_t per_block = s.uses_cube ? vectors_per_cube : 1;
    const std::int64_t cores = s.uses_cube ? machine_.cube_cores : machine_.vector_cores;
    const std::int64_t workers = std::min(given_.integer_or("blocks", cores), cores) * per_block;
    const std::int64_t most = std::max<std::int64_t>(1, workers / std::max<std::int64_t>(1, s.groups()));
    for (const std::int64_t split : choices("split_r", doublings(1, most))) {
      s.split_r = split;
      s.blocks = given_.integer_or("blocks", fewest_blocks(ceil_div(s.tasks(), per_block), cores));
      if (!smallest_) smallest_ = s;
      if (!fits(s, machine_)) return;
      const double cycles = roofline_cycles(s, machine_);
      if (cycles >= least_) continue;
      least_ = cycles;
      best_ = s;
    }
  }

  const Settings& given_;
  const Machine& machine_;
  Schedule next_;
  std::optional<Schedule> smallest_;
  std::optional<Schedule> best_;
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::vector<KeySpec> tiling_keys() {
  return {
      choice_key("strategy", "add rows on the vector unit, or multiply by a triangular matrix", {"vector", "cube"},
                 "vector"),
      choice_key("lanes", "what is scanned side by side: the columns after the axis, whole slices, or segments of one",
                 lanes_names),
      integer_key("tile_m", "slices, or segments, in a tile", 1, max_lines),
      integer_key("tile_r", "steps along the axis in each of them", 1, max_tile_side),
      integer_key("tile_n", "columns in a tile; all of them unless lanes=columns", 1, max_tile_side),
      integer_key("split_r", "tasks that share the axis; each first totals its part for the later ones", 1, max_split),
      integer_key("buffers", "tiles in UB; with 3, one is loaded, one scanned and one stored", 1, max_buffers),
      blocks_key(),
  };
}

Schedule choose_schedule(const Scan& scan, const Settings& given, const Machine& machine) {
  if (given.has("lanes") && given.word("lanes") != lanes_names.front() && scan.n > max_tile_side) {
    throw TilingError(fmt::format("lanes={} keeps all {} columns in a tile, which holds {} at most; use lanes=columns",
                                  given.word("lanes"), scan.n, max_tile_side));
  }
  return Chooser(scan, given, machine).choose();
}

Settings settings_of(const Tiling& tiling) {
  Settings settings;
  settings.set("strategy", tiling.uses_cube ? "cube" : "vector");
  settings.set("lanes", lanes_names[index_of(tiling.lanes)]);
  settings.set("tile_m", tiling.tile_m);
  settings.set("tile_r", tiling.tile_r);
  settings.set("tile_n", tiling.tile_n);
  settings.set("split_r", tiling.split_r);
  settings.set("buffers", tiling.buffers);
  settings.set("blocks", tiling.blocks);
  return settings;
}

TilingSpace tiling_space(const Scan& scan, const Machine& machine) {
  TilingSpace space = {integer_axis("tile_r", sizes_up_to(2, scan.r, 1024)), integer_axis("buffers", {2, 3}),
                       integer_axis("split_r", sizes_up_to(1, scan.r, machine.vector_cores))};
  if (cube_can_scan(scan)) space.push_back({"strategy", {"vector", "cube"}});
  if (scan.n > most_columns_worth_transposing) {
    space.push_back(integer_axis("tile_n", sizes_up_to(32, scan.n, 4096)));
  } else {
    space.push_back({"lanes", lanes_names});
    space.push_back(integer_axis("tile_m", {1, 4, 16, 32, 64, 128, 256}));
  }
  return space;
}

}  // namespace npusim::cumsum
