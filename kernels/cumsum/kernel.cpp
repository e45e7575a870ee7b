#include "kernels/kernel.h"

#include <fmt/core.h>

#include <cmath>

#include "ascendc/device_entry.h"
#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/cumsum/device.h"
#include "kernels/cumsum/reference.h"
#include "kernels/cumsum/tiling.h"
#include "kernels/tensor_values.h"

namespace npusim::cumsum {
namespace {

// Twice what the default tiling makes of all HBM, and several minutes of simulation.
constexpr std::int64_t max_tiles = std::int64_t{1} << 23;

Scan scan_of(const Problem& problem) {
  const Shape shape = shape_of(problem.params, "shape");
  AroundAxis view = around_axis(shape, checked_axis(problem.params.integer("axis"), shape, "axis"));
  if (element_count(shape) == 0) view = {.outer = 0};
  return {view.outer,   view.length, view.inner, problem.params.flag("exclusive"), problem.params.flag("reverse"),
          problem.dtype};
}

// The triangle's zeros times an infinity would spoil the sums that come before it.
void require_finite(const Problem& problem) {
  const auto x = problem.inputs.find("x");
  if (x == problem.inputs.end()) return;
  const std::vector<double> values = decode_values(problem.dtype, x->second);
  const auto found = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (found == values.end()) return;
  throw TilingError(fmt::format("strategy=cube needs finite values, but element {} of x is {}; use strategy=vector",
                                found - values.begin(), *found));
}

TensorSpec triangle_of(const Schedule& s) {
  const auto generate = [s](std::span<std::uint8_t> bytes) {
    std::vector<double> values;
    for (std::int64_t term = 0; term < s.tile_r; ++term) {
      for (std::int64_t sum = 0; sum < s.product_pitch(); ++sum) {
        const std::int64_t lead = s.reverse ? term - sum : sum - term;
        values.push_back(sum >= s.tile_r || lead >= (s.exclusive ? 1 : 0) ? 1 : 0);
      }
    }
    encode_values(s.type, values, bytes);
  };
  return {.name = "triangle", .dtype = s.type, .shape = {s.tile_r, s.product_pitch()}, .generate = generate};
}

std::vector<TensorSpec> tensors_of(const Schedule& s, const Shape& shape) {
  std::vector<TensorSpec> tensors = {{"x", s.type, shape}, {"y", s.type, shape, TensorRole::Output}};
  if (s.uses_cube) {
    tensors.push_back(triangle_of(s));
    tensors.push_back(
        {"products", DType::Fp32, {s.workers(), product_slots, s.product_elements()}, TensorRole::Workspace});
  }
  if (s.shares() > 1) tensors.push_back({"totals", s.sum_type(), {s.tasks(), s.carry_pitch()}, TensorRole::Workspace});
  return tensors;
}

std::vector<Launch> launches_of(const Schedule& s, const Machine& machine) {
  const auto entry = [&](Phases phases) {
    return device_entry([s, phases](KernelArguments arguments) { run_vector_core(s, Pointers(s, arguments), phases); });
  };
  // A barrier over blocks that do not all run at once would hang, so then a launch's end stands in for it.
  const bool can_meet = s.blocks <= (s.uses_cube ? machine.cube_cores : machine.vector_cores);
  std::vector<Launch> launches;
  if (s.shares() > 1 && !can_meet) {
    launches.push_back({.name = "cumsum_totals", .blocks = s.workers(), .vector = entry(Phases::Total)});
  }
  launches.push_back({.name = "cumsum",
                      .blocks = s.blocks,
                      .vector = entry(s.shares() > 1 && can_meet ? Phases::Both : Phases::Scan)});
  if (s.uses_cube) {
    launches.back().cube = device_entry([s](KernelArguments arguments) { run_cube_core(s, Pointers(s, arguments)); });
  }
  return launches;
}

FactGroup facts_of(const Schedule& s) {
  const std::int64_t tiles = s.tiles_in(s.rows_of(0).size());
  FactGroup group{.name = "scan"};
  group.facts.set("view", shape_text({s.m, s.r, s.n}));
  group.facts.set("key", std::int64_t{1000 + (s.shares() > 1 ? 100 : 0) + (tiles > 1 ? 10 : 0) + (s.folds() ? 2 : 1)});
  group.facts.set("tasks", s.tasks());
  group.facts.set("shares", s.shares());
  group.facts.set("rows_per_share", s.rows_of(0).size());
  group.facts.set("tiles_per_task", tiles);
  group.facts.set("ub_bytes", ub_plan_of(s).bytes);
  return group;
}

Cycles least_cycles(const Schedule& s, const Machine& machine) {
  const Bytes bytes = bytes_of(s.type, s.elements());
  const Bytes loaded = (s.uses_cube ? bytes_of(DType::Fp32, s.elements()) : bytes) + (s.shares() > 1 ? bytes : 0);
  return least_vector_cycles(machine, std::clamp<std::int64_t>(s.tasks(), 1, s.workers()), loaded, bytes);
}

class CumsumKernel final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    const Schedule s = choose_schedule(scan_of(problem), tiling, problem.machine);
    require_few_tiles(s.tasks() * s.tiles_in(s.rows_of(0).size()), "tile_m, tile_r or tile_n", max_tiles);
    if (s.uses_cube) require_finite(problem);
    Tiling ran = s;
    ran.split_r = s.shares();
    return {.params = problem.params,
            .tiling = settings_of(ran),
            .tensors = tensors_of(s, shape_of(problem.params, "shape")),
            .launches = launches_of(s, problem.machine),
            .reference = [s](const TensorBytes& inputs) { return std::vector{reference(s, inputs.at("x"))}; },
            .flops = static_cast<double>(s.elements()),
            .details = {facts_of(s)},
            .least_cycles = least_cycles(s, problem.machine)};
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    return cumsum::tiling_space(scan_of(problem), problem.machine);
  }

 private:
  KernelInfo info_{.name = "cumsum",
                   .summary = "y = running sums of x along one axis, on the vector cores or the cube",
                   .dtypes = {DType::Fp32, DType::Fp16, DType::Bf16, DType::Int32},
                   .params = {shape_key("shape", "the shape of x and y", "4096x4096"),
                              axis_key("axis", "the axis to sum along; negative counts from the end", "-1"),
                              flag_key("exclusive", "a sum leaves out its own element", "0"),
                              flag_key("reverse", "sum from the end of the axis", "0")},
                   .tiling_keys = tiling_keys()};
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<CumsumKernel>(); }

}  // namespace npusim::cumsum
