#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "kernels/rmsnorm/device.h"
#include "kernels/tensor_values.h"

namespace npusim::rmsnorm {
namespace {

KernelInfo describe() {
  return {.name = "rmsnorm",
          .summary = "y = gamma * x / sqrt(mean(x * x) + epsilon) along the last axis",
          .dtypes = {DType::Fp16, DType::Bf16, DType::Fp32},
          .params = {shape_key("shape", "the shape of x and y", "4096x4096"),
                     {.name = "epsilon",
                      .type = KeySpec::Type::Real,
                      .default_value = "1e-6",
                      .help = "added to the mean square; not negative"}},
          .tiling_keys = line_tiling_keys()};
}

AroundAxis view_of(const Problem& problem) {
  const Shape shape = shape_of(problem.params, "shape");
  return around_axis(shape, checked_axis(-1, shape, "shape"));
}

Expectation reference(DType type, double epsilon, const TensorBytes& inputs) {
  const std::vector<double> gamma = decode_values(type, inputs.at("gamma"));
  const auto length = static_cast<double>(gamma.size());
  // A long line's sum is rounded after each tile.
  const double roundings = 16 + std::sqrt(length);
  Expectation expected{.tensor = "y",
                       .values = decode_values(type, inputs.at("x")),
                       .relative = epsilon_of(type) + roundings * epsilon_of(DType::Fp32),
                       .absolute = smallest_of(type)};
  for (std::size_t first = 0; first < expected.values.size(); first += gamma.size()) {
    const std::span line(&expected.values[first], gamma.size());
    double squares = 0;
    for (const double x : line) squares += x * x;
    const double root = std::sqrt(squares / length + epsilon);
    for (std::size_t i = 0; i < line.size(); ++i) line[i] = line[i] / root * gamma[i];
  }
  return expected;
}

class RmsNorm final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    constexpr double flops_per_element = 4;
    const DType type = problem.dtype;
    const Shape shape = shape_of(problem.params, "shape");
    const AroundAxis view = view_of(problem);
    const double epsilon = problem.params.real("epsilon");
    if (epsilon < 0 || epsilon > std::numeric_limits<float>::max())
      throw InputError(fmt::format("parameter 'epsilon' is {}; expected 0 to 3.4e38", epsilon));

    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    const LineSchedule schedule = plan_lines(plan, problem, view, {.second_tile = true, .weights = true});
    plan.tensors = {{"x", type, shape}, {"gamma", type, {view.length}}, {"y", type, shape, TensorRole::Output}};
    // Whoever brings x and no gamma wants x normalised, not scaled at random.
    if (problem.inputs.contains("x")) {
      plan.tensors[1].generate = [type](std::span<std::uint8_t> bytes) { fill_random(type, bytes, "gamma", 1, 1); };
    }
    plan.launches = {
        vector_launch("rmsnorm", plan.tiling.integer("blocks"), [schedule, epsilon](KernelArguments arguments) {
          run_block(schedule, static_cast<float>(epsilon), arguments);
        })};
    plan.reference = [type, epsilon](const TensorBytes& inputs) {
      return std::vector{reference(type, epsilon, inputs)};
    };
    plan.flops = flops_per_element * static_cast<double>(element_count(shape));
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    return line_tiling_space(problem, view_of(problem));
  }

 private:
  KernelInfo info_ = describe();
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<RmsNorm>(); }

}  // namespace npusim::rmsnorm
