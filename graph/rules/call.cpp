#include "graph/rules/call.h"

#include <fmt/format.h>

#include <algorithm>

#include <numeric>
#include "base/text.h"

namespace npusim::rules {

const Value& Call::input(std::size_t index) const {
  if (!has(index)) throw InputError(fmt::format("its input {} is missing", index));
  return *inputs[index];
}

Values Call::present_inputs() const {
  Values present;
  for (const std::optional<Value>& input : inputs) {
    if (input) present.push_back(*input);
  }
  return present;
}

const TensorType& Call::output(std::size_t index) const {
  if (index < declared.size() && declared[index]) return *declared[index];
  throw Unsupported(fmt::format("its output {} has no stated shape, or a type that no kernel takes", index));
}

std::vector<double> Call::known_values(std::size_t index) const {
  if (std::optional<std::vector<double>> values = operators.values_of(input(index))) return std::move(*values);
  throw Unsupported(
      fmt::format("the values of {} are known only at run time; for an input of the model, give --value or --data",
                  in_quotes(node.inputs[index])));
}

double Call::number(std::size_t index) const {
  if (input(index).type.elements() == 1) return known_values(index).front();
  throw InputError(
      fmt::format("input {} is {}; expected one number", in_quotes(node.inputs[index]), input(index).type.text()));
}

Shape Call::shape_input(std::size_t index) const {
  Shape shape = integers(index);
  if (std::ranges::any_of(shape, [](std::int64_t length) { return length < 0; })) {
    throw InputError(fmt::format("the shape {} is negative", shape_text(shape)));
  }
  return shape;
}

Axes Call::integers(std::size_t index) const {
  const Value& value = input(index);
  const std::string name = in_quotes(node.inputs[index]);
  if (is_floating(value.type.dtype) || value.type.elements() > max_host_elements) {
    throw InputError(fmt::format("input {} is {}; expected a few integers", name, value.type.text()));
  }
  if (value.type.elements() == 0) return {};

  constexpr double largest = 0x1p62;  // stands for "to the end" as well as any larger one
  Axes integers;
  for (const double each : known_values(index))
    integers.push_back(static_cast<std::int64_t>(std::clamp(each, -largest, largest)));
  return integers;
}

std::optional<Axes> Call::integers(std::string_view name, std::size_t index) const {
  if (const auto* listed = attribute<Axes>(name)) return *listed;
  return has(index) ? std::optional(integers(index)) : std::nullopt;
}

std::int64_t Call::integer(std::string_view name, std::int64_t fallback) const {
  const auto* value = attribute<std::int64_t>(name);
  return value != nullptr ? *value : fallback;
}

double Call::real(std::string_view name, double fallback) const {
  const auto* value = attribute<double>(name);
  return value != nullptr ? *value : fallback;
}

std::vector<std::optional<TensorType>> Call::output_types() const {
  std::vector<StoredTensor> known(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const TensorType& type = inputs[i]->type;
    known[i].type = type;
    // Of the floating tensors, only scalars and short lists of scales ever decide a shape.
    const bool is_small = type.rank() <= 1 && type.elements() <= (is_floating(type.dtype) ? 8 : max_host_elements);
    const mapping::Tensor& tensor = operators.program().tensors[inputs[i]->tensor];
    if (is_small && !tensor.is_overwritten) known[i].contents = tensor.contents;
  }
  std::vector<std::optional<TensorType>> types = model::infer_outputs(node, opset, known);
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!types[i]) types[i] = declared[i];
  }
  return types;
}

std::vector<std::optional<Value>> Call::skip(const std::vector<std::optional<TensorType>>& types) const {
  mapping::Step step;
  for (const Value& value : present_inputs()) step.operands.push_back({value.tensor, false});
  std::vector<std::optional<Value>> outputs(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i]) step.operands.push_back({outputs[i].emplace(operators.input(*types[i])).tensor, true});
  }
  operators.program().steps.push_back(std::move(step));
  return outputs;
}

const Attribute* Call::find(std::string_view name) const {
  const auto found = std::ranges::find(node.attributes.rbegin(), node.attributes.rend(), name, &Attribute::name);
  return found != node.attributes.rend() ? &*found : nullptr;
}

void Call::fail_attribute_type(std::string_view name) {
  throw InputError(fmt::format("its attribute '{}' has the wrong type", name));
}

Axes axes_from(std::int64_t first, std::int64_t rank) {
  Axes axes(static_cast<std::size_t>(std::max<std::int64_t>(rank - first, 0)));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Value as_matrix(const Value& x, std::int64_t axis) {
  const auto split = x.type.shape.begin() + axis;
  return reshaped(x, {element_count({x.type.shape.begin(), split}), element_count({split, x.type.shape.end()})});
}

Value widened(mapping::Operators& operators, const Value& x) {
  return is_floating(x.type.dtype) ? operators.cast(x, DType::Fp32) : x;
}

}  // namespace npusim::rules
