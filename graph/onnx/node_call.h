#pragma once

#include "graph/mapping/operators.h"
#include "graph/onnx/model_file.h"

namespace npusim::model {

using mapping::Axes;
using mapping::Unsupported;
using mapping::Value;

// The host works with the values of tensors up to this size: shapes, axes and the like.
inline constexpr std::int64_t max_host_elements = 1024;

// One node with its operands, as the rule for its operator sees it. Accessors throw InputError if the node is
// malformed.
struct NodeCall {
  const Node& node;
  std::int64_t opset = 0;
  mapping::Operators& operators;
  std::vector<std::optional<Value>> inputs;
  std::vector<std::optional<TensorType>> declared;  // of its outputs, where the file states them
  bool met_double = false;

  bool has(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  const Value& input(std::size_t index) const;
  bool wants(std::size_t output) const { return output < node.outputs.size() && !node.outputs[output].empty(); }
  // The values of an input that decides a shape. Throws Unsupported if they are known only at run time.
  Axes integers(std::size_t index) const;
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

 private:
  const Attribute* find(std::string_view name) const;
  [[noreturn]] static void fail_attribute_type(std::string_view name);
};

using Values = std::vector<Value>;

// Works out a node that only computes shapes from constants. Unset if it is not such a node.
std::optional<Value> fold(const NodeCall& call);

// Maps a node onto kernels, and returns its outputs.
using Rule = std::function<Values(NodeCall&)>;
const Rule* find_rule(const std::string& op);  // null if no rule knows the operator
void add_elementwise_rules(std::map<std::string, Rule>& rules);

}  // namespace npusim::model
