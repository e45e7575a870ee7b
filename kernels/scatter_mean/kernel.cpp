#include "kernels/kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/scatter_mean/device.h"
#include "kernels/scatter_mean/tiling.h"
#include "sim/config/timing.h"

namespace npusim::scatter_mean {
namespace {

// Several minutes of simulation.
constexpr double max_instructions = 1LL << 32;

// How often the scalar units read an index.
double index_reads(const ScatterMeanTiling& t) {
  if (t.mode == Mode::AtomicLines || t.headNumEachTask > 0) return t.indicesNum;
  const std::int64_t windows =
      t.mode == Mode::CoresPerHead ? (t.coreEachHead - 1) * t.tasks.count + t.tasksLast.count : t.tasks.count;
  return static_cast<double>(t.indicesNum) * windows;
}

void require_bearable(const Schedule& s) {
  constexpr double per_piece = 16;
  double instructions = index_reads(s.sum);
  if (s.sum.mode == Mode::AtomicLines) {
    instructions += per_piece * s.sum.indicesNum * ceil_div(s.sum.tail, s.sum.ubTailNum) +
                    per_piece * std::min(s.div.countNum, s.sum.indicesNum) * ceil_div(s.div.tail, s.div.ubTailNum);
  }
  if (instructions <= max_instructions) return;
  throw TilingError(
      fmt::format("the scatter takes about {:.0f} instructions, and the most that one run simulates is {:.0f}; "
                  "shrink the problem or enlarge the buffers",
                  instructions, max_instructions));
}

Cycles least_cycles(const Schedule& s, const Machine& machine) {
  const std::int64_t cores = std::min(s.sum.usedCoreNum, machine.vector_cores);
  return std::max(static_cast<Cycles>(index_reads(s.sum) / cores) * machine.timing->scalar.ub_read_cycles,
                  least_vector_cycles(machine, cores, s.sum.srcNum * word_bytes, 0));
}

// Puts the tensors and launches of a plan together.
class Assembler {
 public:
  Assembler(const Problem& problem, const Operands& operands, Plan& plan)
      : problem_(problem), operands_(operands), scatter_(operands.scatter), plan_(plan) {}

  void assemble(const Schedule& schedule) {
    std::size_t src = add(operands_.src);
    std::size_t index = add(operands_.index);
    const auto given = problem_.inputs.find("out");
    const bool has_out = given != problem_.inputs.end();
    const std::size_t out = has_out ? add({"out", DType::Fp32, operands_.out_shape}) : 0;
    if (!scatter_.needs_transposing()) {
      const std::size_t y =
          add(prepared("y", operands_.out_shape, has_out ? given->second : std::span<const std::uint8_t>{}));
      return add_operators(schedule, src, index, y);
    }
    // The transposed indices must be computed for the scatter to follow them.
    plan_.needs_data = true;
    const std::size_t y = add({"y", DType::Fp32, operands_.out_shape, TensorRole::Output});
    src = transposed(src, scatter_.src_size);
    index = transposed(index, scatter_.src_size);
    const std::size_t sums = has_out ? transposed(out, scatter_.out_size)
                                     : add(prepared("sums", {scatter_.head, scatter_.body, scatter_.out_size}));
    add_operators(schedule, src, index, sums);
    add_transpose(sums, y, plan_.tensors[sums].shape);
  }

 private:
  std::size_t add(TensorSpec spec) {
    plan_.tensors.push_back(std::move(spec));
    return plan_.tensors.size() - 1;
  }

  // The operators work in place, on tensors that the host has filled: with `contents`, or else with zeros.
  TensorSpec prepared(const std::string& name, Shape shape, std::span<const std::uint8_t> contents = {}) const {
    if (problem_.inputs.contains(name)) {
      throw InputError(fmt::format("'{}' is not an input of scatter_mean; give y's starting values as 'out'", name));
    }
    const auto generate = [contents](std::span<std::uint8_t> bytes) {
      std::ranges::fill(bytes, 0);
      std::ranges::copy(contents, bytes.begin());
    };
    return {
        .name = name, .dtype = DType::Fp32, .shape = std::move(shape), .role = TensorRole::InOut, .generate = generate};
  }

  std::size_t transposed(std::size_t from, std::int64_t length) {
    const TensorSpec source = plan_.tensors[from];
    const std::size_t to =
        add({source.name + "_transposed", source.dtype, {scatter_.head, scatter_.body, length}, TensorRole::Workspace});
    add_transpose(from, to, {scatter_.head, length, scatter_.body});
    return to;
  }

  // Swaps the last two axes, with the transpose kernel's default tiling.
  void add_transpose(std::size_t from, std::size_t to, const Shape& shape) {
    const std::shared_ptr<const Kernel> kernel = find_kernel("transpose");
    const Settings params =
        Settings::resolve(kernel->info().params, {{"shape", shape_text(shape)}, {"perm", "0+2+1"}}, "parameter");
    const Settings tiling = Settings::resolve(kernel->info().tiling_keys, {}, "tiling key");
    for (Launch launch : kernel->plan({problem_.machine, plan_.tensors[from].dtype, params}, tiling).launches) {
      launch.name += "_" + plan_.tensors[from].name;
      launch.vector = [entry = launch.vector, from, to](KernelArguments arguments) {
        entry(std::array{arguments[from], arguments[to]});
      };
      plan_.launches.push_back(std::move(launch));
    }
  }

  void add_operators(const Schedule& schedule, std::size_t src, std::size_t index, std::size_t sums) {
    const bool has_lines = schedule.sum.mode == Mode::AtomicLines;
    const std::size_t count = add(prepared("count", {scatter_.out_lines()}));
    plan_.tensors[count].is_control = has_lines;  // ScatterMeanDiv skips the lines whose count is 0
    const auto launch = [&](const char* name, const char* blocks, auto program, const auto& tiling) {
      const auto body = [=](KernelArguments gm) { program(tiling, {gm[src], gm[index], gm[sums], gm[count]}); };
      plan_.launches.push_back(vector_launch(name, schedule.keys.integer(blocks), body));
    };
    launch("ScatterMean", "blocks", sum_and_count, schedule.sum);
    if (has_lines) {
      launch("ScatterMeanDiv", "divBlocks", divide_lines, schedule.div);
    } else {
      launch("divide", "divBlocks", divide_values, schedule.divide);
    }
  }

  const Problem& problem_;
  const Operands& operands_;
  const Scatter& scatter_;
  Plan& plan_;
};

class ScatterMeanKernel final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    Plan plan{.params = problem.params};
    const Operands operands = operands_of(problem, plan.params);
    const Schedule schedule = choose_schedule(operands.scatter, tiling, problem.machine);
    require_bearable(schedule);
    Assembler(problem, operands, plan).assemble(schedule);
    plan.tiling = schedule.keys;
    plan.reference = [scatter = operands.scatter](const TensorBytes& inputs) {
      return std::vector{reference(scatter, inputs)};
    };
    plan.flops = static_cast<double>(schedule.sum.srcNum + schedule.sum.outNum);
    plan.details = facts_of(schedule);
    plan.least_cycles = least_cycles(schedule, problem.machine);
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    return scatter_mean::tiling_space(operands_of(problem, params).scatter, problem.machine);
  }

 private:
  KernelInfo info_{.name = "scatter_mean",
                   .summary = "y = the mean of the lines of src that index sends to each position",
                   .dtypes = {DType::Fp32},
                   .params = parameter_keys(),
                   .tiling_keys = tiling_keys()};
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<ScatterMeanKernel>(); }

}  // namespace npusim::scatter_mean
