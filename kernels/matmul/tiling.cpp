#include "kernels/matmul/tiling.h"

#include <fmt/core.h>

#include <limits>
#include <optional>

#include "base/error.h"
#include "kernels/common/planning.h"
#include "kernels/common/ub_layout.h"
#include "kernels/matmul/work.h"

namespace npusim::matmul {
namespace {

using Values = std::vector<std::int64_t>;

constexpr std::int64_t max_mmad_side = 4080;
constexpr std::int64_t max_l1_depth = 16384;
constexpr std::int64_t max_split = 64;
constexpr std::int64_t max_task_side = (std::int64_t{1} << 31) - 1;

KeySpec tile_key(std::string name, std::string help, std::int64_t max) {
  KeySpec key = integer_key(std::move(name), std::move(help), fractal_rows, max);
  key.step = fractal_rows;
  return key;
}

Swizzle swizzle_of(const Settings& given) {
  const Shape pair = given.shape("swizzle");
  if (pair.size() != 2 || pair[0] < 1 || pair[1] > 1) {
    throw TilingError(fmt::format("swizzle={} is not a band's width (1 or more) and a direction (0 or 1), such as 3x0",
                                  given.word("swizzle")));
  }
  return {pair[0], pair[1] == 1};
}

// A tile of an NZ matrix starts at a strip.
std::int64_t n_grain(const Gemm& gemm) { return gemm.b_is_nz && !gemm.trans_b ? gemm.c0() : 1; }

void check_given_keys(const Gemm& gemm, const Settings& given) {
  const auto require_multiple = [&](const char* key, std::int64_t grain, const char* reason) {
    if (given.integer_or(key, grain) % grain == 0) return;
    throw TilingError(fmt::format("{}={} must be a multiple of {}, {}", key, given.integer(key), grain, reason));
  };
  for (const char* key : {"l1_k", "l1_kb", "l0_k"})
    require_multiple(key, gemm.k_grain(), "the depth of an int8 fractal");
  for (const char* key : {"l1_n", "task_n"}) {
    if (given.integer_or(key, 0) < gemm.n)
      require_multiple(key, n_grain(gemm), "the width of a strip of the NZ matrix B");
  }
  if (given.has("l1_k") && given.integer_or("l0_k", 0) > given.integer("l1_k")) {
    throw TilingError(fmt::format("l0_k={} is more than l1_k={}, the slice that it is a part of; lower l0_k",
                                  given.integer("l0_k"), given.integer("l1_k")));
  }
  if (gemm.bias && given.integer_or("l1_buffers", 1) == max_l1_buffers) {
    throw TilingError(fmt::format("l1_buffers={} leaves no flag id for the bias; lower l1_buffers", max_l1_buffers));
  }
}

bool fits(const Schedule& s, const Machine& machine) {
  return s.l1_buffers * (s.l1_a_bytes() + s.l1_b_bytes()) + s.bias_bytes() <= machine.l1_bytes &&
         2 * s.l0a_bytes() <= machine.l0a_bytes && 2 * s.l0b_bytes() <= machine.l0b_bytes &&
         s.l0c_bytes() <= machine.l0c_bytes && s.bias_bytes() <= machine.bt_bytes;
}

void require_fits(const Schedule& s, const Machine& machine) {
  require_fit(machine, Space::L1,
              {{"A", s.l1_a_bytes(), s.l1_buffers}, {"B", s.l1_b_bytes(), s.l1_buffers}, {"bias", s.bias_bytes()}},
              "lower l1_k, l1_kb, l1_m, l1_n or l1_buffers");
  require_fit(machine, Space::L0c, {{"C", s.l0c_bytes()}}, "lower l1_m or l1_n");
  require_fit(machine, Space::L0a, {{"A", s.l0a_bytes(), 2}}, "lower l0_k or l1_m");
  require_fit(machine, Space::L0b, {{"B", s.l0b_bytes(), 2}}, "lower l0_k or l1_n");
  require_fit(machine, Space::Bt, {{"bias", s.bias_bytes()}}, "lower l1_n");
}

// Those of `sizes` that the extent fills, and the one that just holds it.
Values up_to(const Values& sizes, std::int64_t extent, std::int64_t grain) {
  const std::int64_t whole = std::max(grain, round_up(extent, grain));
  Values values;
  for (const std::int64_t size : sizes) {
    if (size % grain == 0 && size < whole) values.push_back(size);
  }
  if (whole <= sizes.back()) values.push_back(whole);
  return values;
}

Values tile_sides(std::int64_t extent, std::int64_t grain) {
  static const Values sides = {16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 320, 384, 512};
  return up_to(sides, extent, std::max(grain, fractal_rows));
}

Values slice_depths(const Gemm& gemm) {
  return up_to(doublings(gemm.k_grain(), 4 * kibibyte / gemm.element_bytes()), gemm.k, gemm.k_grain());
}

// Splitting pays only where the tiles alone leave cores idle in the last wave.
Values splits_for(std::int64_t tiles, std::int64_t cores) {
  Values splits = {1};
  if (tiles == 0 || tiles >= 4 * cores) return splits;
  for (std::int64_t waves = 1; waves <= (tiles < cores ? 2 : 8); ++waves) {
    const std::int64_t split = std::min(max_split, waves * cores / tiles);
    for (const std::int64_t value : {split / 2, split}) {
      if (value > splits.back()) splits.push_back(value);
    }
  }
  return splits;
}

// Each band sweeps the whole of the smaller operand. If L2 cannot keep that, the bands are as wide as it can keep.
Swizzle bands_for(const Schedule& s, const Machine& machine) {
  const bool by_columns = s.m <= s.n;
  const double line = static_cast<double>(ceil_div(s.k, std::max<std::int64_t>(1, s.shares()))) * s.element_bytes();
  if (line * std::min(s.m, s.n) <= machine.l2_bytes / 2.0) return {3, by_columns};
  const double lanes = machine.l2_bytes / 3.0 / (line * (by_columns ? s.task_n : s.task_m));
  return {static_cast<std::int64_t>(std::clamp(lanes, 4.0, 32.0)), by_columns};
}

// Tries the sizes that were not given, and keeps the schedule with the lowest roofline.
class Chooser {
 public:
  Chooser(const Gemm& gemm, const Settings& given, const Machine& machine) : given_(given), machine_(machine) {
    static_cast<Gemm&>(next_) = gemm;
    next_.l1_buffers = given.integer_or("l1_buffers", 2);
    next_.preload = given.integer_or("preload", 1) != 0;
    next_.shuffle_k = given.integer_or("shuffle_k", 1) != 0;
    next_.unit_flag = given.integer_or("unit_flag", 1) != 0;
    depths_ = choices("l1_k", slice_depths(gemm));
    if (given.has("swizzle")) swizzle_ = swizzle_of(given);
  }

  Schedule choose() {
    const Values widths = choices("l1_n", tile_sides(std::min(next_.n, task_n_.value_or(next_.n)), n_grain(next_)));
    for (const std::int64_t m : choices("l1_m", tile_sides(std::min(next_.m, task_m_.value_or(next_.m)), 1))) {
      for (const std::int64_t n : widths) try_tile(m, n);
    }
    if (!best_) require_fits(smallest_.value(), machine_);
    if (!swizzle_) best_->swizzle = bands_for(*best_, machine_);
    return best_.value();
  }

 private:
  std::optional<std::int64_t> given(const char* key) const {
    return given_.has(key) ? std::optional(given_.integer(key)) : std::nullopt;
  }
  Values choices(const char* key, Values otherwise) const {
    return given_.has(key) ? Values{given_.integer(key)} : std::move(otherwise);
  }

  void try_tile(std::int64_t m, std::int64_t n) {
    Schedule& s = next_;
    s.l1_m = m;
    s.l1_n = n;
    s.task_m = task_m_.value_or(m);
    s.task_n = task_n_.value_or(n);
    s.swizzle = swizzle_.value_or(Swizzle{});
    const std::int64_t cores = std::min(blocks_.value_or(max_blocks), machine_.cube_cores);
    // Someone who names a tile means the plain schedule with it, unless they name the split too.
    const bool keeps_k_whole = given_.has("l1_m") && given_.has("l1_n");
    const Values splits =
        choices("split_k", keeps_k_whole ? Values{1} : splits_for(s.batch * s.task_rows() * s.task_columns(), cores));
    for (const std::int64_t split : splits) {
      s.split_k = split;
      if (!deepen_slices()) return;
      s.blocks = blocks_.value_or(std::clamp<std::int64_t>(s.k == 0 ? cores : s.tasks(), 1, cores));
      if (splits.size() == 1 || split == 1 || s.shares() == split) consider(s);
    }
  }

  // Slices grow until their rows are whole lines and they are long enough to hide a load's latency, or until L1 or
  // the split stops them. Past half a line, a share must still have enough of them to overlap. False if none fits.
  bool deepen_slices() {
    constexpr Bytes ample_slice_bytes = 96 * kibibyte;
    const std::int64_t enough_slices = next_.trans_b ? 3 : 6;  // the depth is then the length of B's rows too
    std::optional<Schedule> deepest;
    for (Schedule s = next_; const std::int64_t depth : depths_) {
      s.l1_k = std::max(depth, l0_k_.value_or(0));
      s.l1_kb = l1_kb_.value_or(s.l1_k);
      s.l0_k = l0_k_.value_or(deepest_part(s));
      if (!smallest_) smallest_ = s;
      if (!fits(s, machine_) || (deepest && s.shares() < deepest->shares())) break;
      const bool are_few = s.k < enough_slices * s.l1_k * s.shares();
      if (deepest && are_few && deepest->l1_k * s.element_bytes() >= gm_line_bytes / 2) break;
      deepest = s;
      if (s.l1_k * s.element_bytes() >= gm_line_bytes && s.l1_a_bytes() + s.l1_b_bytes() >= ample_slice_bytes) break;
    }
    next_ = deepest.value_or(next_);
    return deepest.has_value();
  }

  std::int64_t deepest_part(const Schedule& s) const {
    const std::int64_t limit =
        std::min(machine_.l0a_bytes / s.padded_m(), machine_.l0b_bytes / s.padded_n()) / (2 * s.element_bytes());
    return even_piece(std::min(s.l1_k, s.l1_kb), std::min(limit, max_mmad_side), s.k_grain());
  }

  void consider(const Schedule& s) {
    // A near tie goes to the later, larger tile, which asks less of L2 and is quicker to simulate.
    constexpr double near_tie = 1.003;
    const double cycles = roofline_cycles(s, machine_);
    if (cycles > least_ * near_tie) return;
    least_ = std::min(least_, cycles);
    best_ = s;
  }

  const Settings& given_;
  const Machine& machine_;
  Schedule next_;
  const std::optional<std::int64_t> task_m_ = given("task_m");
  const std::optional<std::int64_t> task_n_ = given("task_n");
  const std::optional<std::int64_t> l1_kb_ = given("l1_kb");
  const std::optional<std::int64_t> l0_k_ = given("l0_k");
  const std::optional<std::int64_t> blocks_ = given("blocks");
  Values depths_;
  std::optional<Swizzle> swizzle_;
  std::optional<Schedule> smallest_;
  std::optional<Schedule> best_;
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::vector<KeySpec> tiling_keys() {
  return {
      tile_key("l1_m", "rows of one tile of C", max_mmad_side),
      tile_key("l1_n", "columns of one tile of C", max_mmad_side),
      tile_key("l1_k", "the depth of a slice of A in L1", max_l1_depth),
      tile_key("l1_kb", "the depth of a slice of B in L1; by default l1_k", max_l1_depth),
      tile_key("l0_k",
               "the depth of one Mmad, which also ends with a slice of B; by default as much as L0A and L0B hold twice",
               max_mmad_side),
      integer_key("l1_buffers", "slices of each operand that L1 holds", 1, max_l1_buffers, "2"),
      integer_key("task_m", "rows of C that one task walks tile by tile; by default l1_m", 1, max_task_side),
      integer_key("task_n", "columns of C that one task walks; by default l1_n", 1, max_task_side),
      {.name = "swizzle",
       .type = KeySpec::Type::Dimensions,
       .help = "the order of tasks: 3x0 goes through bands of 3 task rows, 3x1 of 3 task columns"},
      integer_key("split_k",
                  "tasks that share each tile's K, at most one for each slice; the vector cores add up their results",
                  1, max_split),
      flag_key("preload", "load the next tile's first slice during this tile's last", "1"),
      flag_key("shuffle_k", "each block starts at another slice of K", "1"),
      flag_key("unit_flag", "overlap a tile's write-out with its last Mmad and the next tile's first", "1"),
      blocks_key(),
  };
}

Schedule choose_schedule(const Gemm& gemm, const Settings& given, const Machine& machine) {
  check_given_keys(gemm, given);
  return Chooser(gemm, given, machine).choose();
}

Pieces choose_pieces(const Schedule& s, const Machine& machine) {
  constexpr std::int64_t lanes = 64;
  constexpr std::int64_t least_rows = 8;
  const std::int64_t results = s.batch * s.m * s.n;
  Pieces pieces{.shares = std::max<std::int64_t>(1, s.shares())};
  if (s.dequant) {
    pieces.rows = 32;
    pieces.columns = std::clamp<std::int64_t>(round_up(s.reduces() ? s.n : s.l1_n, lanes), lanes, 256);
  } else {
    // Two pieces for each core overlap its loads with its sums.
    pieces.columns = std::clamp<std::int64_t>(round_up(results / (2 * vectors_per_cube * s.blocks), 256), 256, 8192);
  }
  const auto needs = [&] {
    return std::vector<BufferNeed>{
        {"sums", pieces.sums_bytes(), 2}, {"result", pieces.result_bytes(), 2}, {"scales", pieces.scales_bytes(), 2}};
  };
  while (total_bytes(needs()) > machine.ub_bytes && (pieces.rows > least_rows || pieces.columns > lanes)) {
    if (pieces.rows > least_rows) {
      pieces.rows /= 2;
    } else {
      pieces.columns = round_up(pieces.columns / 2, lanes);
    }
  }
  require_fit(machine, Space::Ub, needs(), "lower split_k");
  return pieces;
}

Settings settings_of(const Tiling& tiling) {
  Settings settings;
  for (const auto& [key, value] :
       std::initializer_list<std::pair<const char*, std::int64_t>>{{"l1_m", tiling.l1_m},
                                                                   {"l1_n", tiling.l1_n},
                                                                   {"l1_k", tiling.l1_k},
                                                                   {"l1_kb", tiling.l1_kb},
                                                                   {"l0_k", tiling.l0_k},
                                                                   {"l1_buffers", tiling.l1_buffers},
                                                                   {"task_m", tiling.task_m},
                                                                   {"task_n", tiling.task_n},
                                                                   {"split_k", tiling.split_k},
                                                                   {"preload", tiling.preload},
                                                                   {"shuffle_k", tiling.shuffle_k},
                                                                   {"unit_flag", tiling.unit_flag},
                                                                   {"blocks", tiling.blocks}}) {
    settings.set(key, value);
  }
  settings.set("swizzle", shape_text({tiling.swizzle.width, tiling.swizzle.by_columns ? 1 : 0}));
  return settings;
}

TilingSpace tiling_space(const Gemm& gemm, const Machine& machine) {
  const std::int64_t usual_tiles = gemm.batch * ceil_div(gemm.m, 128) * ceil_div(gemm.n, 256);
  Values splits = {1};
  for (const std::int64_t split : {2, 3, 4, 6, 8, 12, 16, 20, 24}) {
    if (split * 4 * gemm.k_grain() <= gemm.k && split * usual_tiles <= 8 * machine.cube_cores) splits.push_back(split);
  }
  return {integer_axis("l1_m", tile_sides(gemm.m, 1)),
          integer_axis("l1_n", tile_sides(gemm.n, n_grain(gemm))),
          integer_axis("l1_k", slice_depths(gemm)),
          integer_axis("l1_buffers", {2, 3, 4}),
          integer_axis("split_k", splits),
          {"swizzle", {"16x0", "8x0", "4x0", "3x0", "1x0", "1x1", "3x1", "4x1", "8x1", "16x1"}},
          integer_axis("shuffle_k", {0, 1})};
}

}  // namespace npusim::matmul
