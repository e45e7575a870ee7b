#include "kernels/kernel.h"

#include <fmt/core.h>

#include "ascendc/device_entry.h"
#include "base/error.h"
#include "kernels/matmul/device.h"
#include "kernels/matmul/tiling.h"
#include "kernels/matmul/work.h"

namespace npusim::matmul {
namespace {

// About four times what a 32768-cubed product takes, and several minutes of simulation.
constexpr double max_mmads = 1 << 26;

void require_bearable(const Schedule& s) {
  if (mmad_count(s) <= max_mmads) return;
  throw TilingError(
      fmt::format("tiles of {}x{}x{} take {:.0f} Mmads, and the most that one run simulates is {:.0f}; "
                  "shrink the problem or raise l1_m, l1_n or l0_k",
                  s.l1_m, s.l1_n, s.l0_k, mmad_count(s), max_mmads));
}

// None if the chip lacks the path, or a tile is too large for it.
std::int64_t ub_slots_of(const Schedule& s, const Machine& machine) {
  if (!s.streams_tiles() || !machine.architecture().has(Path::L0cToUb)) return 0;
  const Bytes room = machine.ub_bytes - 2 * (direct_scales_bytes(s) + direct_result_bytes(s));
  return std::clamp<std::int64_t>(room / s.ub_slot_bytes(), 0, tile_slots);
}

std::vector<Launch> launches_of(const Schedule& s, const Machine& machine) {
  // A barrier over blocks that do not all run at once would hang, so then the launch's end stands in for it.
  const bool adds_in_launch = s.reduces() && s.blocks <= machine.cube_cores;
  const KernelEntry multiply =
      device_entry([=](KernelArguments arguments) { multiply_tiles(s, Pointers(s, arguments), adds_in_launch); });
  std::vector<Launch> launches = {{.name = "matmul", .blocks = s.blocks, .cube = multiply}};
  if (!s.reduces() && !s.dequant) return launches;

  const Pieces pieces = choose_pieces(s, machine);
  const KernelEntry finish = device_entry([=](KernelArguments arguments) {
    if (s.reduces()) {
      add_shares(s, pieces, Pointers(s, arguments), adds_in_launch);
    } else if (s.ub_slots > 0) {
      scale_tiles_in_ub(s, Pointers(s, arguments));
    } else {
      scale_tiles(s, pieces, Pointers(s, arguments));
    }
  });
  if (s.reduces() && !adds_in_launch) {
    launches.push_back({.name = "matmul_add_shares", .blocks = machine.vector_cores, .vector = finish});
  } else {
    launches.front().vector = finish;
  }
  return launches;
}

class MatmulKernel final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    Plan plan{.params = problem.params};
    const Gemm gemm = gemm_of(problem.dtype, plan.params);
    Schedule s = choose_schedule(gemm, tiling, problem.machine);
    s.ub_slots = ub_slots_of(s, problem.machine);
    require_bearable(s);
    plan.tiling = settings_of(s);
    plan.tiling.set("split_k", std::max<std::int64_t>(s.shares(), 1));
    plan.tensors = tensors_of(gemm);
    if (s.reduces() || (s.dequant && s.ub_slots == 0)) {
      const Shape shape =
          s.reduces() ? Shape{s.shares(), s.batch, s.m, s.n} : Shape{s.blocks, tile_slots, s.l1_m, s.l1_n};
      plan.tensors.push_back(
          {.name = "workspace", .dtype = s.sum_type(), .shape = shape, .role = TensorRole::Workspace});
    }
    plan.launches = launches_of(s, problem.machine);
    if (2 * s.l1_buffers + (s.bias ? 1 : 0) > unreserved_flag_ids) {
      plan.warnings.push_back(
          {FaultKind::Flag,
           fmt::format("l1_buffers={} takes flag ids from {} on, which the vendor reserves; lower it", s.l1_buffers,
                       unreserved_flag_ids),
           {},
           Severity::Warning});
    }
    plan.reference = [gemm](const TensorBytes& inputs) { return reference(gemm, inputs); };
    plan.flops = 2.0 * s.batch * s.m * s.n * s.k;
    plan.least_cycles = least_cycles(s, problem.machine);

    Settings facts;
    facts.set("tasks", s.tasks());
    facts.set("most_tasks_per_block", ceil_div(s.tasks(), s.blocks));
    facts.set("k_slices", ceil_div(s.k, s.l1_k));
    facts.set("k_shares", s.shares());
    plan.details = {{"schedule", facts}};
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    return matmul::tiling_space(gemm_of(problem.dtype, params), problem.machine);
  }

 private:
  KernelInfo info_{.name = "matmul",
                   .summary = "C = A x B on the cube cores, batched, with split-K and int8 dequantisation",
                   .dtypes = {DType::Fp16, DType::Bf16, DType::Fp32, DType::Int8},
                   .params = parameter_keys(),
                   .tiling_keys = tiling_keys()};
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<MatmulKernel>(); }

}  // namespace npusim::matmul
