#include "kernels/kernel.h"

#include "ascendc/device_entry.h"
#include "kernels/fa/launches.h"
#include "kernels/fa/tensors.h"
#include "kernels/fa/tiling.h"

namespace npusim::fa {
namespace {

void add_workspaces(const Program& p, std::vector<TensorSpec>& tensors) {
  const auto add = [&](const char* name, DType type, Shape shape) {
    tensors.push_back({.name = name, .dtype = type, .shape = std::move(shape), .role = TensorRole::Workspace});
  };
  if (!p.direct) {
    add("scores", DType::Fp32, {p.blocks, p.ring(), p.score_slot()});
    add("probabilities", p.dtype, {p.blocks, p.ring(), p.score_slot()});
    add("products", DType::Fp32, {p.blocks, p.ring(), p.product_slot()});
  }
  if (p.slots > 0) add("partials", DType::Fp32, {p.sections, p.slots, p.partial_slot()});
}

std::vector<Launch> launches_of(const Program& p, const Machine& machine) {
  // A barrier over blocks that do not all run at once would hang, so then the launch's end stands in for it.
  const bool merges_at_once = p.slots > 0 && p.blocks <= machine.cube_cores;
  std::vector<Launch> launches = {
      {.name = "fa",
       .blocks = p.blocks,
       .cube = device_entry([=](KernelArguments gm) { run_cube_core(p, {p, gm}); }),
       .vector = device_entry([=](KernelArguments gm) { run_vector_core(p, {p, gm}, merges_at_once); })}};
  if (p.slots > 0 && !merges_at_once) {
    launches.push_back({.name = "fa_merge",
                        .blocks = machine.vector_cores,
                        .vector = device_entry([=](KernelArguments gm) { run_merge_core(p, {p, gm}); })});
  }
  return launches;
}

Settings facts_of(const Arrangement& arrangement) {
  Settings facts;
  facts.set("sections", arrangement.program.sections);
  facts.set("row_blocks", arrangement.work.row_blocks);
  facts.set("steps", arrangement.work.blocks);
  facts.set("busy_cores", arrangement.balance.busy_cores);
  facts.set("total_cost", arrangement.work.cost);
  facts.set("busiest_core_cost", arrangement.balance.busiest.cost);
  facts.set("split_row_blocks", arrangement.balance.split_row_blocks);
  facts.set("most_parts", arrangement.balance.most_parts);
  return facts;
}

class AttentionKernel final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    Plan plan{.params = problem.params};
    const Batch batch = batch_of(problem, plan.params);
    const std::optional<Metadata> supplied = supplied_metadata(problem);
    const Arrangement arrangement = arrange(batch, tiling, supplied, problem.machine);
    const Program& p = arrangement.program;
    plan.tiling = settings_of(p);
    if (problem.machine.architecture().has(Path::L0cToUb)) plan.tiling.set("direct", std::int64_t{p.direct ? 1 : 0});
    plan.tensors = operands_of(batch, problem.inputs);
    plan.tensors.push_back(control_tensor("metadata", {supplied ? std::ssize(*supplied) : p.records().words()}, [=] {
      return supplied ? *supplied : encode(arrangement.sections, p.size, p.records());
    }));
    add_workspaces(p, plan.tensors);
    plan.warnings = warnings_about(p, problem.inputs);
    plan.launches = launches_of(p, problem.machine);
    plan.reference = [batch](const TensorBytes& inputs) { return reference(batch, inputs); };
    plan.flops = useful_flops(batch);
    plan.details = {{"schedule", facts_of(arrangement)}};
    plan.least_cycles = least_cycles(arrangement, problem.machine);
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    return fa::tiling_space(batch_of(problem, params), problem.machine);
  }

 private:
  KernelInfo info_{.name = "fa",
                   .summary = "Flash attention, softmax(scale Q K^T) V, on cube and vector cores together",
                   .dtypes = {DType::Fp16, DType::Bf16},
                   .params = parameter_keys(),
                   .tiling_keys = tiling_keys()};
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<AttentionKernel>(); }

}  // namespace npusim::fa
