#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "kernels/common/device/fill.h"
#include "kernels/common/vector_planning.h"
#include "kernels/reduce/dichotomy.h"
#include "kernels/reduce/pattern.h"
#include "kernels/reduce/tiling.h"

namespace npusim::reduce {
namespace {

KernelInfo describe() {
  return {
      .name = "reduce",
      .summary = "y = op over some axes of x",
      .dtypes = all_dtypes(DType::Fp16),
      .params = {choice_key("op", "the operation", {op_names.begin(), op_names.end()}, "sum"),
                 shape_key("shape", "the shape of x", "4096x4096"),
                 axes_key("axes", "the axes to reduce; default all")},
      .tiling_keys = {blocks_key(), integer_key("tile_a", "elements of the kept axes in a tile", 1, most_tile_elements),
                      integer_key("tile_r", "elements of the reduced axes in a tile", 1, most_tile_elements),
                      integer_key("group_r", "blocks that share each output, a part of R to each", 1, max_blocks)}};
}

// Completes `params` too.
Spec spec_of(DType dtype, Settings& params) {
  Spec spec{.op = static_cast<Op>(std::ranges::find(op_names, params.word("op")) - op_names.begin()),
            .type = dtype,
            .shape = shape_of(params, "shape")};
  if (spec.op == Op::Mean && dtype == DType::Bool) throw InputError("op=mean does not take bool; op=sum counts");
  if (spec.shape.empty()) spec.shape = {1};
  if (!params.has("axes")) {
    std::vector<std::int64_t> all;
    while (all.size() < spec.shape.size()) all.push_back(std::ssize(all));
    params.set("axes", list_text(all));
  }
  spec.is_reduced.resize(spec.shape.size());
  for (const std::int64_t axis : params.list("axes")) {
    const std::size_t index = checked_axis(axis, spec.shape, "axes");
    if (spec.is_reduced[index]) throw InputError(fmt::format("parameter 'axes' names axis {} twice", index));
    spec.is_reduced[index] = true;
  }
  return spec;
}

FactGroup pattern_facts(const Spec& spec) {
  const Pattern pattern = normalise(spec.shape, spec.is_reduced);
  FactGroup group{.name = "reduce"};
  group.facts.set("pattern", pattern.name());
  group.facts.set("pattern_id", pattern.id());
  group.facts.set("normalised_shape", shape_text(pattern.padded_lengths()));
  group.facts.set("tile_pattern", pattern.tail_a() ? "RA" : "AR");
  group.facts.set("tile_pattern_id", pattern.tile_id());
  group.facts.set("work_type", std::string(name_of(spec.work_type())));
  return group;
}

void add_schedule_facts(Settings& facts, const Pass& pass, std::int64_t blocks) {
  const Tiles& tiles = pass.tiles;
  facts.set("unit", pass.uses_scalar_unit && !vector_unit_has(pass.combine, pass.work_type) ? "scalar" : "vector");
  facts.set("tile", shape_text({tiles.a.elements(), tiles.r.elements()}));
  facts.set("a_tiles", tiles.a.tiles);
  facts.set("r_tiles", tiles.r.tiles);
  facts.set("a_tiles_per_block", ceil_div(pass.tasks(), blocks));
  facts.set("r_tiles_per_block", pass.r_tiles_per_task());
  facts.set("group_r", pass.group_r);
  facts.set("cache_levels", Dichotomy(pass.r_tiles_per_task()).levels());
  facts.set("ub_bytes", pass.ub.bytes());
}

// The triples are those of the last R tile, which is the shortest.
FactGroup padding_facts(const Pass& pass) {
  const Tiles& tiles = pass.tiles;
  const Padding holes = padding_of(tiles.view(0, tiles.r.tiles - 1), tiles.tail_a);
  const auto text = [](const Hole& hole) { return fmt::format("({}, {}, {})", hole.start, hole.length, hole.repeat); };
  // One tile in each run along the cut axis may be short of A.
  const std::int64_t runs = tiles.a.tiles / ceil_div(tiles.a_axes[tiles.a.axis].length, tiles.a.step);
  const std::int64_t lanes =
      (tiles.a.tiles - runs) * tiles.view(0, 0).lanes + runs * tiles.view(tiles.a.tiles - 1, 0).lanes;
  const std::int64_t padded_r = tiles.r.tiles * tiles.padded_r(tiles.r);
  const std::int64_t padding = lanes * padded_r - size_of(tiles.a_axes) * size_of(tiles.r_axes);
  const bool fills_all = !tiles.tail_a || pass.uses_scalar_unit;
  FactGroup group{.name = "padding"};
  group.facts.set("burst", text(holes.burst));
  group.facts.set("r", text(holes.r));
  group.facts.set("a", text(holes.a));
  group.facts.set("elements", padding);
  group.facts.set("filled_elements", fills_all ? padding : lanes * (padded_r - size_of(tiles.r_axes)));
  group.facts.set("share_of_vector_work", static_cast<double>(padding) / static_cast<double>(lanes * padded_r));
  return group;
}

// An empty input leaves only the filling of the output.
void plan_fill(Plan& plan, const Spec& spec, const Machine& machine) {
  const TensorSpec& y = plan.tensors[index_of(Tensor::Y)];
  const std::int64_t blocks = plan.tiling.choose("blocks", cores_worth_using(machine, y.bytes()));
  for (const char* key : {"tile_a", "tile_r", "group_r"}) plan.tiling.choose(key, 1);
  const Fill fill{.type = y.dtype,
                  .bits = bits_of_value(y.dtype, spec.result_of_nothing()),
                  .count = element_count(y.shape),
                  .tile = elements_in(machine.ub_bytes / 8, y.dtype)};
  plan.launches = {vector_launch(
      "reduce", blocks, [fill](KernelArguments arguments) { aiv::fill_share(fill, arguments[index_of(Tensor::Y)]); })};
}

Launch launch_of(std::string name, const Pass& pass, std::int64_t blocks) {
  return vector_launch(std::move(name), blocks, [pass](KernelArguments arguments) { run_pass(pass, arguments); });
}

void plan_passes(Plan& plan, const Spec& spec, const Machine& machine) {
  const Choice choice = choose_tiling(spec, plan.tiling, machine);
  const Pass& first = choice.pass;
  require_few_tiles(first.tiles.a.tiles * first.tiles.r.tiles, "tile_a or tile_r");
  plan.launches = {launch_of("reduce", first, choice.blocks)};
  plan.details.push_back(padding_facts(first));
  Settings& facts = plan.details.front().facts;
  add_schedule_facts(facts, first, choice.blocks);
  facts.set("merge", "none");
  if (first.group_r == 1) return;

  const Pass merge = merge_pass(spec, first, std::min(choice.blocks, machine.vector_cores), machine);
  require_fit(machine, merge.ub, "use group_r=1");
  plan.tensors.push_back({"workspace", first.work_type, {first.group_r, first.share_pitch}, TensorRole::Workspace});
  // Blocks that wait for a core would never reach a barrier.
  if (choice.blocks > machine.vector_cores) {
    plan.launches.push_back(launch_of("reduce_merge", merge, std::min(merge.tasks(), machine.vector_cores)));
  } else {
    plan.launches = {vector_launch("reduce", choice.blocks, [first, merge](KernelArguments arguments) {
      run_passes_across_barrier(first, merge, arguments);
    })};
  }
  facts.set("merge", plan.launches.size() > 1 ? "launch" : "barrier");
  facts.set("workspace_bytes", plan.tensors.back().bytes());
}

class Reduce final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    const Spec spec = spec_of(problem.dtype, plan.params);
    plan.tensors = {{.name = "x",
                     .dtype = spec.type,
                     .shape = shape_of(plan.params, "shape"),
                     .generate = [spec](std::span<std::uint8_t> bytes) { generate_input(spec, bytes); }},
                    {"y", spec.output_type(), spec.output_shape(), TensorRole::Output}};
    if (problem.inputs.contains("x")) require_sums_fit(spec, problem.inputs.at("x"));
    plan.details = {pattern_facts(spec)};
    (element_count(spec.shape) == 0 ? plan_fill : plan_passes)(plan, spec, problem.machine);
    plan.reference = [spec](const TensorBytes& inputs) { return std::vector{reference(spec, inputs)}; };
    plan.flops = static_cast<double>(element_count(spec.shape));
    plan.least_cycles = least_vector_cycles(problem.machine, plan.tiling.integer("blocks"), plan.tensors[0].bytes(),
                                            plan.launches.size() == 1 ? plan.tensors[1].bytes() : 0);
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    const Spec spec = spec_of(problem.dtype, params);
    if (element_count(spec.shape) == 0)
      return {blocks_axis(element_count(spec.output_shape()), problem.machine.vector_cores)};
    return tiling_space_of(spec, problem.machine);
  }

 private:
  KernelInfo info_ = describe();
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<Reduce>(); }

}  // namespace npusim::reduce
