#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include "base/error.h"
#include "kernels/common/box.h"
#include "kernels/common/vector_planning.h"
#include "kernels/reduce/problem.h"
#include "kernels/tensor_values.h"

namespace npusim::reduce {
namespace {

// Takes a position in x to the element of y that it belongs to.
Axes output_view(const Spec& spec) {
  Shape kept = spec.shape;
  for (std::size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = spec.is_reduced[axis] ? 1 : kept[axis];
  Axes view = dense_axes(kept);
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    if (spec.is_reduced[axis]) view[axis] = {spec.shape[axis], 0};
  }
  return view;
}

template <class Value, class Step>
std::vector<Value> accumulate(const Spec& spec, const std::vector<Value>& x, Value start, Step step) {
  const Axes view = output_view(spec);
  std::vector<Value> y(element_count(spec.output_shape()), start);
  for (std::int64_t i = 0; i < std::ssize(x); ++i) {
    Value& result = y[offset_of(view, i)];
    result = step(result, x[i]);
  }
  return y;
}

__extension__ using Wide = __int128;

std::vector<Wide> exact_sums(const Spec& spec, std::span<const std::uint8_t> bytes) {
  std::vector<Wide> x;
  for (const std::uint64_t bits : decode_integers(spec.type, bytes))
    x.push_back(is_signed_integer(spec.type) ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits});
  return accumulate(spec, x, Wide{0}, std::plus());
}

void expect_integers(const Spec& spec, std::span<const std::uint8_t> bytes, Expectation& expected) {
  const Combine how = spec.combine();
  const DType type = spec.output_type();
  std::vector<std::uint64_t> y;
  if (spec.op == Op::Mean) {
    for (const Wide sum : exact_sums(spec, bytes)) y.push_back(sum / std::max<std::int64_t>(spec.reduced_length(), 1));
  } else {
    y = accumulate(spec, decode_integers(spec.type, bytes), bits_of_value(type, spec.identity()),
                   [&](std::uint64_t result, std::uint64_t x) { return combine_integers(how, type, result, x); });
  }
  expected.exact_bytes = encode_integers(type, y);
}

double step_of(Op op, double result, double x) {
  switch (op) {
    case Op::Max:
      return result > x || std::isnan(result) ? result : x;
    case Op::Min:
      return result < x || std::isnan(result) ? result : x;
    case Op::Prod:
      return result * x;
    case Op::Any:
      return result != 0 || x != 0 ? 1 : 0;
    case Op::All:
      return result != 0 && x != 0 ? 1 : 0;
    default:
      return result + x;
  }
}

void expect_values(const Spec& spec, std::span<const std::uint8_t> bytes, Expectation& expected) {
  const std::vector<double> x = decode_values(spec.type, bytes);
  expected.values = accumulate(spec, x, spec.identity(),
                               [&](double result, double value) { return step_of(spec.op, result, value); });
  const Combine how = spec.combine();
  if (how != Combine::Add && how != Combine::Mul) return;
  const auto length = static_cast<double>(spec.reduced_length());
  const double epsilon = epsilon_of(DType::Fp32);
  expected.relative = epsilon_of(spec.type) + (how == Combine::Mul ? length * epsilon : epsilon);
  expected.absolute = smallest_of(spec.type);
  if (how == Combine::Mul) return;

  // Each level of the tree may round by half a unit of the magnitudes under it.
  const double error_per_magnitude = (std::log2(length + 1) + 8) * epsilon / 2;
  const double divisor = spec.op == Op::Mean ? length : 1;
  expected.absolute_by_element =
      accumulate(spec, x, 0.0, [](double sum, double value) { return sum + std::abs(value); });
  for (double& bound : expected.absolute_by_element) bound = bound * error_per_magnitude / divisor + expected.absolute;
  for (double& sum : expected.values) sum /= divisor;
}

}  // namespace

void generate_input(const Spec& spec, std::span<std::uint8_t> bytes) {
  const bool is_logical = spec.output_type() == DType::Bool;
  if (!is_logical && spec.op != Op::Prod) return fill_random(spec.type, bytes, "x");
  std::vector<std::uint8_t> uniform(bytes.size() / bytes_of(spec.type) * sizeof(float));
  fill_random(DType::Fp32, uniform, "x", 0, 1);
  std::vector<double> values = decode_values(DType::Fp32, uniform);
  const auto length = static_cast<double>(spec.reduced_length());
  const double rare = 1 - std::pow(0.5, 1 / length);  // half of the outputs see one such element
  const double spread = std::max(1 / std::sqrt(length), 4 * epsilon_of(spec.type));
  for (double& value : values) {
    if (is_logical) {
      value = (value < rare) == (spec.combine() == Combine::Max) ? 1 : 0;
    } else if (is_floating(spec.type)) {
      value = std::exp((2 * value - 1) * spread) * (value < rare ? -1 : 1);
    } else {
      value = 2 * std::floor(4 * value) + (is_signed_integer(spec.type) ? -3 : 1);  // odd, so never 0 when it wraps
    }
  }
  encode_values(spec.type, values, bytes);
}

void require_sums_fit(const Spec& spec, std::span<const std::uint8_t> x) {
  if (spec.op != Op::Mean || bits_of(spec.type) != 64 ||
      std::ssize(x) != bytes_of(spec.type, element_count(spec.shape)))
    return;
  const auto fits = [&](Wide sum) {
    return sum == (is_signed_integer(spec.type) ? Wide{static_cast<std::int64_t>(sum)}
                                                : Wide{static_cast<std::uint64_t>(sum)});
  };
  if (!std::ranges::all_of(exact_sums(spec, x), fits))
    throw InputError(
        fmt::format("the sum behind a mean of x is beyond {}, and the chip has no wider type", name_of(spec.type)));
}

Expectation reference(const Spec& spec, const TensorBytes& inputs) {
  Expectation expected{.tensor = "y"};
  const bool is_exact = !is_floating(spec.type) && spec.output_type() != DType::Bool;
  (is_exact ? expect_integers : expect_values)(spec, inputs.at("x"), expected);
  return expected;
}

}  // namespace npusim::reduce
