#include <algorithm>
#include <cmath>

#include "kernels/softmax/device.h"
#include "kernels/tensor_values.h"

namespace npusim::softmax {
namespace {

KernelInfo describe() {
  return {.name = "softmax",
          .summary = "y = exp(x) / sum(exp(x)) along one axis",
          .dtypes = {DType::Fp16, DType::Bf16, DType::Fp32},
          .params = {shape_key("shape", "the shape of x and y", "4096x4096"), axis_key("axis", "the axis", "-1"),
                     flag_key("log", "give the logarithm of y; default 0")},
          .tiling_keys = line_tiling_keys()};
}

AroundAxis view_of(const Problem& problem) {
  const Shape shape = shape_of(problem.params, "shape");
  return around_axis(shape, checked_axis(problem.params.integer("axis"), shape, "axis"));
}

Expectation reference(DType type, const AroundAxis& view, bool takes_log, const TensorBytes& inputs) {
  // An exponential magnifies the rounding of its argument, and a long line's sum is rounded after each tile.
  const double roundings = 128 + 4 * std::sqrt(static_cast<double>(view.length));
  Expectation expected{.tensor = "y",
                       .values = decode_values(type, inputs.at("x")),
                       .relative = epsilon_of(type) + roundings * epsilon_of(DType::Fp32),
                       .absolute = takes_log ? roundings * epsilon_of(DType::Fp32) / 8 : smallest_of(type)};
  for (std::int64_t line = 0; view.length > 0 && line < view.outer * view.inner; ++line) {
    const std::int64_t first = line / view.inner * view.length * view.inner + line % view.inner;
    const auto at = [&](std::int64_t i) -> double& { return expected.values[first + i * view.inner]; };
    double maximum = -HUGE_VAL;
    double sum = 0;
    for (std::int64_t i = 0; i < view.length; ++i) maximum = std::max(maximum, at(i));
    for (std::int64_t i = 0; i < view.length; ++i) sum += std::exp(at(i) -= maximum);
    for (std::int64_t i = 0; i < view.length; ++i) at(i) = takes_log ? at(i) - std::log(sum) : std::exp(at(i)) / sum;
  }
  return expected;
}

class Softmax final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    constexpr double flops_per_element = 5;
    constexpr double logit_range = 6;  // wide enough for the maximum to matter
    const DType type = problem.dtype;
    const Shape shape = shape_of(problem.params, "shape");
    const AroundAxis view = view_of(problem);
    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    const bool takes_log = problem.params.integer_or("log", 0) != 0;
    const LineSchedule schedule = plan_lines(plan, problem, view, {.always_reads_twice = takes_log});
    plan.tensors = {{"x", type, shape}, {"y", type, shape, TensorRole::Output}};
    plan.tensors.front().generate = [type](std::span<std::uint8_t> bytes) {
      fill_random(type, bytes, "x", -logit_range, logit_range);
    };
    plan.launches = {vector_launch("softmax", plan.tiling.integer("blocks"),
                                   [=](KernelArguments arguments) { run_block(schedule, takes_log, arguments); })};
    plan.reference = [=](const TensorBytes& inputs) { return std::vector{reference(type, view, takes_log, inputs)}; };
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

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<Softmax>(); }

}  // namespace npusim::softmax
