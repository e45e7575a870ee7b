#pragma once

// The one table of operators. A model's node has attributes. A profile's row has none, but states its outputs, so its
// rule works from the shapes and says what it had to assume. Either kind of name may come up in either place.

#include <functional>
#include <map>
#include <string>

#include "graph/rules/call.h"

namespace npusim::rules {

// Appends the launches, and returns the outputs.
using Rule = std::function<Values(Call&)>;

class Table {
 public:
  // Names are separated by spaces; ONNX's have their domain in front. `from_shapes` is needed only where `exact` needs
  // an attribute or a value, and `exact` only with a name of ONNX's.
  void add(std::string_view onnx_names, std::string_view vendor_names, const Rule& exact, const Rule& from_shapes = {});

  // Null if no rule knows the operator.
  static const Rule* for_node(const model::Node& node);
  static const Rule* for_profile(const std::string& type);

 private:
  static const Table& instance();

  std::map<std::string, Rule> exact_;
  std::map<std::string, Rule> by_vendor_name_;  // these two in lower case
  std::map<std::string, Rule> by_any_name_;
};

void add_elementwise_rules(Table& table);
void add_shape_rules(Table& table);
void add_move_rules(Table& table);
void add_indexing_rules(Table& table);
void add_reduction_rules(Table& table);
void add_fused_rules(Table& table);
void add_product_rules(Table& table);
void add_attention_rules(Table& table);

}  // namespace npusim::rules
