#include <algorithm>

#include "kernels/common/vector_planning.h"
#include "kernels/move/schedule.h"

namespace npusim::move {
namespace {

constexpr Bytes least_tile = 2 * kibibyte;
constexpr Bytes most_tile = 32 * kibibyte;

KernelInfo describe() {
  KeySpec tile = integer_key("tile", "bytes in a buffer", block_bytes, most_tile_elements);
  tile.step = block_bytes;
  return {.name = "move",
          .summary = "y = elements of x: slice, split, concat, pad, tile, trilu, and rows by index",
          .dtypes = all_dtypes(DType::Fp16),
          .params = parameter_keys(),
          .tiling_keys = {blocks_key(), tile, buffers_key()}};
}

class Move final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    const Machine& machine = problem.machine;
    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    const Spec spec = spec_of(problem, plan.params);
    const Schedule coarse = make_schedule(spec, most_tile);
    std::int64_t blocks = plan.tiling.integer_or("blocks", cores_worth_using(machine, coarse.cost));
    // A few tiles for each block, so that its loads and stores overlap.
    const Bytes padded = std::max(coarse.bytes, coarse.bursts * block_bytes);
    const Bytes tile =
        plan.tiling.choose("tile", round_up(std::clamp(padded / blocks / 4, least_tile,
                                                       std::max(least_tile, std::min(most_tile, machine.ub_bytes / 6))),
                                            gm_line_bytes));

    const auto schedule = std::make_shared<Schedule>(make_schedule(spec, tile));
    schedule->buffers = plan.tiling.choose("buffers", 4);
    require_fit(machine, Space::Ub, {{"tile", tile, schedule->buffers}, {"filler", schedule->fills ? tile : 0}},
                "lower tile or buffers");
    require_few_tiles(schedule->tiles, "tile");
    blocks = plan.tiling.choose("blocks", std::clamp<std::int64_t>(schedule->tiles, 1, blocks));

    plan.tensors = spec.tensors;
    plan.launches = {
        vector_launch("move", blocks, [schedule](KernelArguments arguments) { run_block(*schedule, arguments); })};
    plan.reference = [spec](const TensorBytes& inputs) { return reference(spec, inputs); };
    plan.least_cycles = least_vector_cycles(machine, blocks, 0, schedule->bytes);
    Settings& facts = plan.details.emplace_back("move").facts;
    facts.set("pieces", std::ssize(schedule->pieces));
    facts.set("tiles", schedule->tiles);
    facts.set("bursts", schedule->bursts);
    facts.set("mean_burst_bytes", schedule->bytes / std::max<std::int64_t>(schedule->bursts, 1));
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    return {blocks_axis(make_schedule(spec_of(problem, params), least_tile).tiles, problem.machine.vector_cores),
            integer_axis("tile", doublings(least_tile, 2 * most_tile)), integer_axis("buffers", {2, 3, 4})};
  }

 private:
  KernelInfo info_ = describe();
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<Move>(); }

}  // namespace npusim::move
