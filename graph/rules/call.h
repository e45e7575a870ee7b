#pragma once

#include "graph/mapping/operators.h"
#include "graph/onnx/model_file.h"

namespace npusim::rules {

using mapping::Axes;
using mapping::reshaped;
using mapping::Unsupported;
using mapping::Value;
using model::Attribute;
using model::StoredTensor;
using Values = std::vector<Value>;

// The host works with the values of tensors up to this size: shapes, axes and the like.
inline constexpr std::int64_t max_host_elements = 1024;

// A node of a model or a row of a profile, as the rule for its operator sees it. Accessors throw InputError if it is
// malformed.
struct Call {
  const model::Node& node;
  std::int64_t opset = 0;
  mapping::Operators& operators;
  std::vector<std::optional<Value>> inputs;
  std::vector<std::optional<TensorType>> declared;  // of its outputs, where the file states them
  bool met_double = false;
  std::vector<std::string> assumed;  // what a rule could not know

  // These only a profile has.
  bool is_profiled = false;
  std::vector<std::string> input_formats;  // in lower case
  std::vector<std::string> output_formats;
  bool uses_hf32 = false;
  std::optional<std::int64_t> kv_length;  // of each sequence in a paged cache, if the user says

  bool has(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  const Value& input(std::size_t index) const;
  Values present_inputs() const;
  const TensorType& output(std::size_t index) const;  // as declared; throws Unsupported
  bool wants(std::size_t output) const { return output < node.outputs.size() && !node.outputs[output].empty(); }
  // The values of an input that decides a shape. Throws Unsupported if they are known only at run time.
  Axes integers(std::size_t index) const;
  Shape shape_input(std::size_t index) const;
  double number(std::size_t index) const;
  // From the attribute of this name, or else from the input at `index`, where later opsets have moved it.
  std::optional<Axes> integers(std::string_view name, std::size_t index) const;

  // The last of that name.
  template <class Type>
  const Type* attribute(std::string_view name) const {
    const Attribute* found = find(name);
    if (found != nullptr && !std::holds_alternative<Type>(found->value)) fail_attribute_type(name);
    return found != nullptr ? &std::get<Type>(found->value) : nullptr;
  }
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  double real(std::string_view name, double fallback) const;

  // By the library's shape inference, or else as declared.
  std::vector<std::optional<TensorType>> output_types() const;
  // Leaves the operator untimed, though its tensors pass through L2. Returns those of its outputs that have a type.
  std::vector<std::optional<Value>> skip(const std::vector<std::optional<TensorType>>& types) const;

 private:
  std::vector<double> known_values(std::size_t index) const;
  const Attribute* find(std::string_view name) const;
  [[noreturn]] static void fail_attribute_type(std::string_view name);
};

Axes axes_from(std::int64_t first, std::int64_t rank);
Shape without_ones(Shape shape);
// The axes before `axis` as rows, and the rest as columns.
Value as_matrix(const Value& x, std::int64_t axis);
// In fp32, if it is floating.
Value widened(mapping::Operators& operators, const Value& x);

}  // namespace npusim::rules
