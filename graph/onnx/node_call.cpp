#include "graph/onnx/node_call.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace npusim::model {

const Value& NodeCall::input(std::size_t index) const {
  if (!has(index)) throw InputError(fmt::format("its input {} is missing", index));
  return *inputs[index];
}

Axes NodeCall::integers(std::size_t index) const {
  const Value& value = input(index);
  const std::string name = in_quotes(node.inputs[index]);
  if (is_floating(value.type.dtype) || value.type.elements() > max_host_elements) {
    throw InputError(fmt::format("input {} is {}; expected a few integers", name, value.type.text()));
  }
  if (value.type.elements() == 0) return {};
  const std::optional<std::vector<double>> values = operators.values_of(value);
  if (!values) {
    throw Unsupported(fmt::format(
        "the values of {} are known only at run time; for an input of the model, give --value or --data", name));
  }
  constexpr double largest = 0x1p62;  // stands for "to the end" as well as any larger one
  Axes integers;
  for (const double each : *values) integers.push_back(static_cast<std::int64_t>(std::clamp(each, -largest, largest)));
  return integers;
}

std::optional<Axes> NodeCall::integers(std::string_view name, std::size_t index) const {
  if (const auto* listed = attribute<Axes>(name)) return *listed;
  return has(index) ? std::optional(integers(index)) : std::nullopt;
}

std::int64_t NodeCall::integer(std::string_view name, std::int64_t fallback) const {
  const auto* value = attribute<std::int64_t>(name);
  return value != nullptr ? *value : fallback;
}

double NodeCall::real(std::string_view name, double fallback) const {
  const auto* value = attribute<double>(name);
  return value != nullptr ? *value : fallback;
}

std::vector<std::optional<TensorType>> NodeCall::output_types() const {
  std::vector<StoredTensor> known(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const TensorType& type = inputs[i]->type;
    known[i].type = type;
    // Of the floating tensors, only scalars and short lists of scales ever decide a shape.
    const bool is_small = type.rank() <= 1 && type.elements() <= (is_floating(type.dtype) ? 8 : max_host_elements);
    if (is_small) known[i].contents = operators.program().tensors[inputs[i]->tensor].contents;
  }
  std::vector<std::optional<TensorType>> types = infer_outputs(node, opset, known);
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!types[i]) types[i] = declared[i];
  }
  return types;
}

const Attribute* NodeCall::find(std::string_view name) const {
  const auto found = std::ranges::find(node.attributes.rbegin(), node.attributes.rend(), name, &Attribute::name);
  return found != node.attributes.rend() ? &*found : nullptr;
}

void NodeCall::fail_attribute_type(std::string_view name) {
  throw InputError(fmt::format("its attribute '{}' has the wrong type", name));
}

}  // namespace npusim::model
