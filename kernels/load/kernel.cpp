#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "ascendc/device_entry.h"
#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/load/schedule.h"

namespace npusim::load {
namespace {

constexpr std::int64_t most_rows = 4095;         // bursts of one instruction
constexpr std::int64_t most_nz_columns = 65535;  // of a tile, and from row to row
constexpr std::int64_t most_passes = 1024;

KernelInfo describe() {
  using enum DType;
  return {.name = "load",
          .summary = "a DMA benchmark that only reads x",
          .dtypes = {Fp16, Bf16, Fp32, Int8, Uint8, Int16, Uint16, Int32, Uint32},
          .params = {shape_key("shape", "the shape of x; its last axis is the columns", "4096x4096"),
                     choice_key("dst", "ub, on the vector cores; or l1, on the cube cores, from ND to NZ", {"ub", "l1"},
                                "ub"),
                     integer_key("passes", "how often x is read", 1, most_passes, "1"),
                     flag_key("shared", "every block reads all of x", "0")},
          .tiling_keys = {
              blocks_key(), integer_key("tile_m", "rows of one transfer", 1, most_rows),
              integer_key("tile_n", "elements of each of its rows", 1, most_tile_elements),
              integer_key("col_splits", "parts of the columns; all passes over one come before the next", 1, 1024),
              flag_key("l2_bypass", "read past L2; default 0"),
              flag_key("rotate", "with shared=1, each block starts at its own rows; default shared")}};
}

Schedule problem_part(const Problem& problem) {
  const Shape shape = shape_of(problem.params, "shape");
  const AroundAxis view = around_axis(shape, checked_axis(-1, shape, "shape"));
  return {.type = problem.dtype,
          .rows = view.outer,
          .columns = view.length,
          .passes = problem.params.integer("passes"),
          .to_l1 = problem.params.word("dst") == "l1",
          .is_shared = problem.params.flag("shared")};
}

std::int64_t cores_for(const Schedule& schedule, const Machine& machine) {
  return schedule.to_l1 ? machine.cube_cores : machine.vector_cores;
}

// Whether one instruction can step from a row to the next.
bool can_stride(const Schedule& schedule) {
  return schedule.to_l1 ? schedule.columns <= most_nz_columns
                        : bytes_of(schedule.type, schedule.columns) <= std::numeric_limits<std::uint32_t>::max();
}

void choose_tiling(Schedule& schedule, Settings& tiling, const Machine& machine) {
  constexpr Bytes tile_bytes = 64 * kibibyte;
  constexpr Bytes burst_bytes = 4 * kibibyte;
  const std::int64_t cores = cores_for(schedule, machine);
  const std::int64_t blocks = tiling.choose("blocks", std::clamp<std::int64_t>(schedule.rows, 1, cores));
  const Bytes widest =
      tiling.has("tile_m") ? std::clamp(tile_bytes / tiling.integer("tile_m"), block_bytes, burst_bytes) : burst_bytes;
  schedule.tile_columns =
      tiling.choose("tile_n", std::clamp<std::int64_t>(schedule.columns, 1, elements_in(widest, schedule.type)));
  const Bytes row_bytes =
      round_up(bytes_of(schedule.type, std::min(schedule.tile_columns, schedule.columns + 1)), block_bytes);
  const std::int64_t rows =
      can_stride(schedule) ? std::min(ceil_div(schedule.rows, blocks), tile_bytes / row_bytes) : 1;
  schedule.tile_rows = tiling.choose("tile_m", std::clamp<std::int64_t>(rows, 1, most_rows));
  schedule.column_splits = tiling.choose("col_splits", 1);
  schedule.bypass_l2 = tiling.choose("l2_bypass", 0) != 0;
  schedule.rotates = tiling.choose("rotate", schedule.is_shared ? 1 : 0) != 0;

  if (schedule.tile_rows > 1 && !can_stride(schedule)) {
    throw TilingError(
        fmt::format("rows of {} elements are too far apart for one transfer; use tile_m=1", schedule.columns));
  }
  schedule.buffer_bytes = round_up(schedule.tile_rows, schedule.to_l1 ? fractal_rows : 1) *
                          round_up(bytes_of(schedule.type, schedule.tile_columns), block_bytes);
  require_fit(machine, schedule.to_l1 ? Space::L1 : Space::Ub, {{"tile", schedule.buffer_bytes}},
              "lower tile_m or tile_n");
}

class Load final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    Schedule schedule = problem_part(problem);
    choose_tiling(schedule, tiling, problem.machine);
    const std::int64_t blocks = tiling.integer("blocks");
    // Each block's slab is tiled on its own, and an empty one is visited too.
    const double tiles =
        static_cast<double>(blocks *
                            std::max<std::int64_t>(1, ceil_div(ceil_div(schedule.rows, blocks), schedule.tile_rows))) *
        std::max(schedule.column_splits, ceil_div(schedule.columns, schedule.tile_columns));
    require_few_tiles(tiles * schedule.passes * (schedule.is_shared ? blocks : 1), "tile_m or tile_n, or lower blocks");
    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    plan.tensors = {{"x", problem.dtype, shape_of(problem.params, "shape")}};
    Launch& launch = plan.launches.emplace_back(Launch{.name = "load", .blocks = blocks});
    (schedule.to_l1 ? launch.cube : launch.vector) =
        device_entry([schedule](KernelArguments arguments) { run_block(schedule, arguments); });

    const std::int64_t cores = std::min(blocks, cores_for(schedule, problem.machine));
    const Bytes bytes = plan.tensors.front().bytes() * schedule.passes * (schedule.is_shared ? cores : 1);
    plan.least_cycles =
        least_cycles_for(problem.machine, {{schedule.to_l1 ? Path::GmToL1 : Path::GmToUb, bytes, cores}});
    FactGroup& details = plan.details.emplace_back(FactGroup{.name = "load"});
    details.facts.set("burst_bytes", bytes_of(schedule.type, std::min(schedule.tile_columns, schedule.columns)));
    details.facts.set("row_pitch_bytes", bytes_of(schedule.type, schedule.columns));
    details.facts.set("buffer_bytes", schedule.buffer_bytes);
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    const Schedule schedule = problem_part(problem);
    const std::int64_t columns =
        std::clamp<std::int64_t>(schedule.columns, 1, elements_in(16 * kibibyte, schedule.type));
    TilingSpace space = {blocks_axis(schedule.rows, cores_for(schedule, problem.machine)),
                         integer_axis("tile_m", doublings(8, 128)),
                         integer_axis("tile_n", doublings(elements_in(repeat_bytes, schedule.type), columns)),
                         integer_axis("l2_bypass", {0, 1})};
    if (!can_stride(schedule)) space[1].values = {"1"};
    if (schedule.passes > 1) space.push_back(integer_axis("col_splits", doublings(1, 8)));
    if (schedule.is_shared) space.push_back(integer_axis("rotate", {0, 1}));
    return space;
  }

 private:
  KernelInfo info_ = describe();
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<Load>(); }

}  // namespace npusim::load
