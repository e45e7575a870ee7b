#include "flow/graph_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "flow/fields.h"

namespace npusim::flow {
namespace {

Alignment read_alignment(const YamlNode& node, Graph& graph) {
  constexpr std::int64_t max_groups = 1024;
  constexpr double longest_timeout_ms = 600000;
  node.allow_keys({"max_cache_num", "timeout", "dropout"});
  Alignment rule{.max_cache_num = integer_or(node, "max_cache_num", 0, max_groups, 0),
                 .dropout = flag_of(node, "dropout")};
  if (const YamlNode* timeout = node.find("timeout")) {
    const double value = parse_real(timeout->text()).value_or(0);
    if (value != -1 && (value < 1 || value > longest_timeout_ms)) {
      timeout->fail(fmt::format("'timeout' is {}; expected 1 to {} ms, or -1 for never", in_quotes(timeout->text()),
                                longest_timeout_ms));
    }
    if (value > 0) rule.timeout = from_milliseconds(value);
  }
  if (rule.max_cache_num == 0 && (rule.timeout || rule.dropout)) {
    graph.warnings.push_back(
        fmt::format("{}: 'timeout' and 'dropout' have no effect while 'max_cache_num' is 0, which turns alignment off",
                    node.place()));
  }
  return rule;
}

LinkRate read_link(const YamlNode* node, LinkRate rate) {
  if (node == nullptr) return rate;
  node->allow_keys({"latency_us", "bandwidth_gb_per_s"});
  if (const YamlNode* latency = node->find("latency_us")) rate.latency = from_milliseconds(latency->real(0, 1e9) / 1e3);
  if (const YamlNode* bandwidth = node->find("bandwidth_gb_per_s")) rate.gb_per_s = bandwidth->real(1e-3, 1e6);
  rate.is_stated = rate.is_stated || node->entries().size() == 2;
  return rate;
}

void read_attributes(const YamlNode& root, Graph& graph) {
  if (const YamlNode* marker = root.find("is_data_flow_graph"); marker != nullptr && !marker->flag()) {
    marker->fail("'is_data_flow_graph' is false, so this is no DataFlow graph");
  }
  const YamlNode* n_mapping = at_most_one_of(root, {"contains_n-mapping_node", "contains_n_mapping_node"});
  graph.n_mapping = n_mapping != nullptr && n_mapping->flag();
  graph.exception_catch = flag_of(root, "enable_exception_catch");
  if (const YamlNode* alignment = root.find("inputs_align")) graph.alignment = read_alignment(*alignment, graph);
  graph.link = read_link(root.find("link"), {});
  graph.host_link = read_link(root.find("host_link"), graph.link);
  graph.queue_depth = integer_or(root, "queue_depth", 1, max_messages, graph.queue_depth);
  graph.seed = static_cast<std::uint64_t>(integer_or(root, "seed", 0, max_id, 1));
  if (const YamlNode* until = root.find("until_ms")) graph.until = read_milliseconds(*until, 0, max_time_ms);
}

// Inputs and nodes share one set of names.
class Names {
 public:
  explicit Names(const Graph& graph) : graph_(graph) {
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) add({graph.inputs[i].name, graph.inputs[i].place, true, i});
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) add({graph.nodes[i].name, graph.nodes[i].place, false, i});
  }

  // "name", or "name.port" for a node's later outputs.
  void resolve(Producer& from) const {
    from.text = std::string(trimmed(from.text));
    auto found = names_.find(from.text);
    std::int64_t port = 0;
    if (const std::size_t dot = from.text.rfind('.'); found == names_.end() && dot != std::string::npos) {
      port = parse_integer(from.text.substr(dot + 1)).value_or(-1);
      found = names_.find(from.text.substr(0, dot));
    }
    if (found == names_.end() || port < 0) {
      std::vector<std::string> known;
      for (const auto& [name, producer] : names_) known.push_back(name);
      throw InputError(fmt::format("{}: no input or node is named {}; {}", from.place, in_quotes(from.text),
                                   suggestion(from.text, known)));
    }
    from.is_input = found->second.is_input;
    from.index = found->second.index;
    from.port = static_cast<std::size_t>(port);
    const std::size_t ports = from.is_input ? 1 : graph_.nodes[from.index].output_count;
    if (from.port >= ports) {
      throw InputError(
          fmt::format("{}: {} has no output {}; its last is {}", from.place, in_quotes(found->first), port, ports - 1));
    }
  }

 private:
  void add(const Producer& named) {
    const auto [first, is_new] = names_.emplace(named.text, named);
    if (is_new) return;
    throw InputError(
        fmt::format("{}: the name {} is taken at {}", named.place, in_quotes(named.text), first->second.place));
  }

  const Graph& graph_;
  std::map<std::string, Producer> names_;
};

bool implies_n_mapping(const Node& node) {
  const auto batches = [](const NodeInput& input) { return input.count_batch || input.time_batch; };
  const auto is_uneven = [](const Function& function) {
    return function.stream_input || function.collect > 1 || function.emit > 1;
  };
  return std::ranges::any_of(node.inputs, batches) || std::ranges::any_of(node.functions, is_uneven);
}

void warn_of_ignored_transactions(Graph& graph) {
  for (const Input& input : graph.inputs) {
    if (std::ranges::none_of(input.listed, [](const Arrival& one) { return one.transaction.has_value(); })) continue;
    graph.warnings.push_back(
        fmt::format("{}: the transaction ids of {} are ignored, as in the original; set 'contains_n-mapping_node: "
                    "true' to use them",
                    input.place, in_quotes(input.name)));
  }
}

}  // namespace

Graph load_graph(const std::string& file) {
  const YamlNode root = YamlNode::load(file);
  root.format_version(graph_format_version);
  root.allow_keys({"version", "inputs", "nodes", "outputs", "subgraphs", "is_data_flow_graph",
                   "contains_n-mapping_node", "contains_n_mapping_node", "enable_exception_catch", "inputs_align",
                   "link", "host_link", "queue_depth", "seed", "until_ms"});
  Graph graph{.file = file};
  read_attributes(root, graph);

  std::vector<std::pair<std::string, std::size_t>> subgraphs;
  if (const YamlNode* map = root.find("subgraphs")) {
    if (std::ssize(map->entries()) > max_nodes) map->fail(fmt::format("more than {} subgraphs", max_nodes));
    for (const YamlNode& entry : map->entries()) {
      entry.allow_keys(work_keys);
      const std::optional<std::size_t> work = read_work(entry, graph);
      if (!work) entry.fail("a subgraph needs 'kernel', 'onnx', 'case' or 'service_ms'");
      subgraphs.emplace_back(entry.key(), *work);
    }
  }
  for (const YamlNode* input : read_list(&root.at("inputs"), max_nodes)) graph.inputs.push_back(read_input(*input));
  for (const YamlNode* node : read_list(&root.at("nodes"), max_nodes)) {
    graph.nodes.push_back(read_node(*node, subgraphs, graph));
  }
  for (const YamlNode* output : read_list(&root.at("outputs"), max_ports)) {
    graph.outputs.push_back({output->text(), output->place()});
  }
  if (graph.outputs.empty()) root.at("outputs").fail("'outputs' is empty; list at least one node");

  const Names names(graph);
  for (Node& node : graph.nodes) {
    for (NodeInput& input : node.inputs) names.resolve(input.from);
  }
  for (Producer& output : graph.outputs) names.resolve(output);

  graph.n_mapping = graph.n_mapping || graph.exception_catch || std::ranges::any_of(graph.nodes, implies_n_mapping);
  if (!graph.n_mapping) warn_of_ignored_transactions(graph);
  check_graph(graph);
  return graph;
}

}  // namespace npusim::flow
