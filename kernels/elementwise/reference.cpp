#include <algorithm>
#include <cmath>

#include "kernels/common/vector_planning.h"
#include "kernels/elementwise/problem.h"
#include "kernels/tensor_values.h"

namespace npusim::elementwise {
namespace {

// Input number `which`, with a value for each element of the output.
template <class Decode>
auto broadcast(const Spec& spec, const TensorBytes& inputs, std::size_t which, Decode decode) {
  auto values = decode(spec.inputs[which].dtype, inputs.at(spec.inputs[which].name));
  const std::int64_t count = element_count(spec.output_shape);
  if (std::ssize(values) == count) return values;
  const Axes view = broadcast_view(spec.inputs[which].shape, spec.output_shape);
  decltype(values) repeated(count);
  for (std::int64_t i = 0; i < count; ++i) repeated[i] = values[offset_of(view, i)];
  return repeated;
}

std::uint64_t integer_result(const Spec& spec, std::uint64_t x, std::uint64_t y) {
  if (const auto simple = combine_of(spec.op)) return combine_integers(*simple, spec.common_type, x, y);
  const bool is_negative = is_signed_integer(spec.common_type) && static_cast<std::int64_t>(x) < 0;
  if (spec.op == Op::Relu && is_negative) return 0;
  if (spec.op == Op::Neg || (spec.op == Op::Abs && is_negative)) return 0 - x;
  return spec.output_type == DType::Bool && x != 0 ? 1 : x;
}

void expect_integers(const Spec& spec, const TensorBytes& inputs, Expectation& expected) {
  std::vector<std::uint64_t> z = broadcast(spec, inputs, 0, decode_integers);
  const auto y = spec.inputs.size() > 1 ? broadcast(spec, inputs, 1, decode_integers) : z;
  const auto condition = spec.op == Op::Where ? broadcast(spec, inputs, 2, decode_integers) : decltype(z){};
  for (std::size_t i = 0; i < z.size(); ++i)
    z[i] = spec.op != Op::Where ? integer_result(spec, z[i], y[i]) : condition[i] != 0 ? z[i] : y[i];
  expected = exactly("z", spec.output_type, encode_integers(spec.output_type, z));
}

void expect_rotation(const Spec& spec, const TensorBytes& inputs, Expectation& expected) {
  const std::vector<double> x = broadcast(spec, inputs, 0, decode_values);
  const std::vector<double> cos = broadcast(spec, inputs, 1, decode_values);
  const std::vector<double> sin = broadcast(spec, inputs, 2, decode_values);
  const std::int64_t half = spec.rotation_period() / 2;
  expected.relative = epsilon_of(spec.output_type);
  for (std::int64_t i = 0; i < std::ssize(x); ++i) {
    const double across = sin[i] * (i / half % 2 == 0 ? -x[i + half] : x[i - half]);
    expected.values.push_back(x[i] * cos[i] + across);
    expected.absolute_by_element.push_back(smallest_of(spec.output_type) +
                                           2 * epsilon_of(DType::Fp32) * std::abs(across));
  }
}

void expect_values(const Spec& spec, const TensorBytes& inputs, Expectation& expected) {
  std::vector<double>& z = expected.values = broadcast(spec, inputs, 0, decode_values);
  const auto y = spec.inputs.size() > 1 ? broadcast(spec, inputs, 1, decode_values) : z;
  const auto exact = operation_of(spec.op).exact;
  for (std::size_t i = 0; i < z.size(); ++i) {
    z[i] = exact(z[i], y[i]);
    if (spec.output_type == DType::Bool) z[i] = z[i] != 0 ? 1 : 0;
    if (!is_floating(spec.output_type)) z[i] = std::trunc(z[i]);
  }
}

void set_tolerance(const Spec& spec, const TensorBytes& inputs, Expectation& expected) {
  if (!is_floating(spec.output_type) || (spec.op >= Op::Cast && bits_of(spec.common_type) < 64)) return;
  expected.relative = epsilon_of(spec.output_type);
  expected.absolute = smallest_of(spec.output_type);
  const double epsilon = epsilon_of(DType::Fp32);
  if (operation_of(spec.op).precision != Precision::Fp32) return;
  // An exponential magnifies the rounding of its argument, which fp32 lets reach 88.
  expected.relative += (spec.op == Op::Pow ? 128 : 8) * epsilon;
  // Beyond that it overflows, and what is divided by it is lost.
  if (spec.op == Op::Silu || spec.op == Op::Swiglu) expected.absolute += 0x1p-112;
  if (spec.op != Op::Gelu && spec.op != Op::GeluTanh) return;
  // These are x times a probability, which is right to within fp32's precision of 1.
  for (const double x : broadcast(spec, inputs, 0, decode_values))
    expected.absolute_by_element.push_back(expected.absolute + 4 * epsilon * std::min(std::abs(x), 1.0));
}

}  // namespace

Axes broadcast_view(const Shape& input, const Shape& output) {
  Shape padded(output.size() - input.size(), 1);
  padded.insert(padded.end(), input.begin(), input.end());
  Axes view = dense_axes(padded);
  for (std::size_t i = 0; i < view.size(); ++i) {
    if (padded[i] == 1) view[i] = {output[i], 0};
  }
  return view;
}

Expectation reference(const Spec& spec, const TensorBytes& inputs) {
  Expectation expected{.tensor = "z"};
  if (spec.op == Op::Fill) {
    expected.values.assign(element_count(spec.output_shape), spec.fill_value);
  } else if (rotates(spec.op)) {
    expect_rotation(spec, inputs, expected);
  } else if (spec.op == Op::Where || (!is_floating(spec.common_type) && !is_floating(spec.output_type))) {
    expect_integers(spec, inputs, expected);
  } else {
    expect_values(spec, inputs, expected);
    set_tolerance(spec, inputs, expected);
  }
  return expected;
}

}  // namespace npusim::elementwise
