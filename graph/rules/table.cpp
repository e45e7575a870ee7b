#include "graph/rules/table.h"

#include "base/text.h"

namespace npusim::rules {
namespace {

const Rule* find_in(const std::map<std::string, Rule>& rules, const std::string& name) {
  const auto found = rules.find(name);
  return found != rules.end() ? &found->second : nullptr;
}

}  // namespace

void Table::add(std::string_view onnx_names, std::string_view vendor_names, const Rule& exact,
                const Rule& from_shapes) {
  const Rule& general = from_shapes ? from_shapes : exact;
  for (const std::string& name : split(onnx_names, ' ')) {
    exact_[name] = exact;
    by_any_name_.try_emplace(lower_case(name.substr(name.rfind('.') + 1)), general);
  }
  for (const std::string& name : split(lower_case(vendor_names), ' '))
    by_any_name_[name] = by_vendor_name_[name] = general;
}

const Table& Table::instance() {
  static const Table table = [] {
    Table all;
    for (const auto add_rules : {add_elementwise_rules, add_shape_rules, add_move_rules, add_indexing_rules,
                                 add_reduction_rules, add_fused_rules, add_product_rules, add_attention_rules})
      add_rules(all);
    return all;
  }();
  return table;
}

const Rule* Table::for_node(const model::Node& node) {
  const Rule* exact = find_in(instance().exact_, node.domain.empty() ? node.op : node.domain + "." + node.op);
  if (exact != nullptr) return exact;
  // torch_npu exports the vendor's operators with a prefix.
  return find_in(instance().by_vendor_name_, lower_case(node.op.starts_with("NPU") ? node.op.substr(3) : node.op));
}

const Rule* Table::for_profile(const std::string& type) { return find_in(instance().by_any_name_, lower_case(type)); }

}  // namespace npusim::rules
