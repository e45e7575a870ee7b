#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "kernels/rmsnorm/norm.h"
#include "kernels/tensor_values.h"

namespace npusim::rmsnorm {
namespace {

KernelInfo describe(bool centres) {
  return {.name = centres ? "layernorm" : "rmsnorm",
          .summary = centres ? "y = gamma * (x - mean(x)) / sqrt(variance(x) + epsilon) + beta along the last axis"
                             : "y = gamma * x / sqrt(mean(x * x) + epsilon) along the last axis",
          .dtypes = {DType::Fp16, DType::Bf16, DType::Fp32},
          .params = {shape_key("shape", "the shape of x and y", "4096x4096"),
                     {.name = "epsilon",
                      .type = KeySpec::Type::Real,
                      .default_value = centres ? "1e-5" : "1e-6",
                      .help = "added to the mean square; not negative"},
                     flag_key("beta", fmt::format("add the tensor beta to the result; default {:d}", centres)),
                     flag_key("residual", "first add the tensor residual to x, and write that as sum; default 0")},
          .tiling_keys = line_tiling_keys()};
}

AroundAxis view_of(const Problem& problem) {
  const Shape shape = shape_of(problem.params, "shape");
  return around_axis(shape, checked_axis(-1, shape, "shape"));
}

std::vector<Expectation> reference(DType type, const Norm& norm, const TensorBytes& inputs) {
  const std::vector<double> gamma = decode_values(type, inputs.at("gamma"));
  const auto beta = norm.has_beta ? decode_values(type, inputs.at("beta")) : std::vector<double>(gamma.size());
  const auto length = static_cast<double>(gamma.size());
  // A long line's sum is rounded after each tile.
  const double rounding = (16 + std::sqrt(length)) * epsilon_of(DType::Fp32);
  Expectation sum{"sum", decode_values(type, inputs.at("x")), epsilon_of(type), smallest_of(type)};
  if (norm.has_residual)
    std::ranges::transform(sum.values, decode_values(type, inputs.at("residual")), sum.values.begin(), std::plus());

  Expectation y{.tensor = "y", .relative = epsilon_of(type) + rounding};
  for (std::size_t first = 0; first < sum.values.size(); first += gamma.size()) {
    const std::span line(&sum.values[first], gamma.size());
    double mean = 0;
    double size = 0;  // the mean's error follows it
    double squares = 0;
    for (const double x : norm.centres ? line : line.first(0)) {
      mean += x / length;
      size += std::abs(x) / length;
    }
    for (const double x : line) squares += (x - mean) * (x - mean);
    const double root = std::sqrt(squares / length + norm.epsilon);
    for (std::size_t i = 0; i < line.size(); ++i) {
      y.values.push_back((line[i] - mean) / root * gamma[i] + beta[i]);
      y.absolute_by_element.push_back(smallest_of(type) +
                                      rounding * (std::abs(size / root * gamma[i]) + std::abs(beta[i])));
    }
  }
  return norm.has_residual ? std::vector{y, sum} : std::vector{y};
}

class NormKernel final : public Kernel {
 public:
  explicit NormKernel(bool centres) : centres_(centres), info_(describe(centres)) {}
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    const DType type = problem.dtype;
    const Shape shape = shape_of(problem.params, "shape");
    const AroundAxis view = view_of(problem);
    const double epsilon = problem.params.real("epsilon");
    if (epsilon < 0 || epsilon > std::numeric_limits<float>::max())
      throw InputError(fmt::format("parameter 'epsilon' is {}; expected 0 to 3.4e38", epsilon));

    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    const Norm norm{centres_, plan.params.integer_or("beta", centres_ ? 1 : 0) != 0,
                    plan.params.integer_or("residual", 0) != 0, epsilon};
    const LineSchedule schedule = plan_lines(plan, problem, view,
                                             {.second_tile = true,
                                              .weights = norm.has_beta ? 2 : 1,
                                              .addend = norm.has_residual,
                                              .long_reads = centres_ ? 3 : 2,
                                              .has_register_form = true});

    const auto add_weights = [&](const char* name, double neutral) {
      TensorSpec& weights = plan.tensors.emplace_back(name, type, Shape{view.length});
      // Whoever brings x and no weights wants x normalised, not scaled at random.
      if (problem.inputs.contains("x"))
        weights.generate = [=](std::span<std::uint8_t> bytes) { fill_random(type, bytes, name, neutral, neutral); };
    };
    plan.tensors = {{"x", type, shape}};
    add_weights("gamma", 1);
    if (norm.has_beta) add_weights("beta", 0);
    if (norm.has_residual) plan.tensors.push_back({"residual", type, shape});
    plan.tensors.push_back({"y", type, shape, TensorRole::Output});
    if (norm.has_residual) plan.tensors.push_back({"sum", type, shape, TensorRole::Output});

    plan.launches = {
        vector_launch(info_.name, plan.tiling.integer("blocks"),
                      [schedule, norm](KernelArguments arguments) { run_block(schedule, norm, arguments); })};
    plan.reference = [type, norm](const TensorBytes& inputs) { return reference(type, norm, inputs); };
    const double flops_per_element = 4 + (centres_ ? 2 : 0) + (norm.has_beta ? 1 : 0) + (norm.has_residual ? 1 : 0);
    plan.flops = flops_per_element * static_cast<double>(element_count(shape));
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    return line_tiling_space(problem, view_of(problem));
  }

 private:
  bool centres_;
  KernelInfo info_;
};

}  // namespace

std::shared_ptr<const Kernel> make_norm_kernel(bool centres) { return std::make_shared<NormKernel>(centres); }
std::shared_ptr<const Kernel> make_kernel() { return make_norm_kernel(false); }

}  // namespace npusim::rmsnorm
