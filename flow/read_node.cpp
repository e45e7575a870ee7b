#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "flow/fields.h"
#include "study/assignments.h"

namespace npusim::flow {

const std::vector<std::string> work_keys = {"kernel",
                                            "onnx",
                                            "case",
                                            "dtype",
                                            "params",
                                            "tiling",
                                            "dims",
                                            "skip_unsupported",
                                            "l2",
                                            "service_ms",
                                            "service_ms_per_message"};

namespace {

using Keys = std::vector<std::string>;
using Ports = std::vector<std::size_t>;
using Subgraphs = std::vector<std::pair<std::string, std::size_t>>;

constexpr double max_service_ms = 1e7;

Keys operator+(Keys first, const Keys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Keys port_keys = {"inputs_index", "outputs_index"};
const Keys behaviour_keys = work_keys + Keys{"stream_input", "invoke", "output", "collect", "emit", "balance", "raise"};
const Keys point_keys = {"func_list", "invoke_keys", "bin_path"};
const Keys unread_keys = {"dynamic_balanced_distribution_hcom", "dynamic_balanced_distribution_hcom_group",
                          "dynamic_balanced_distribution_hcom_tag", "dynamic_balanced_distribution_hcom_is_recv"};

CountBatch read_count_batch(const YamlNode& node, Graph& graph) {
  const Keys unread = {"dim", "flag", "drop_remainder"};
  node.allow_keys(Keys{"batch_size", "slide_stride", "timeout", "padding"} + unread);
  warn_of_no_effect(node, unread, graph);
  CountBatch rule{.batch_size = node.at("batch_size").integer(1, max_batch_size), .padding = flag_of(node, "padding")};
  rule.slide_stride = integer_or(node, "slide_stride", 0, rule.batch_size, 0);
  if (const YamlNode* timeout = node.find("timeout")) rule.timeout = read_milliseconds(*timeout, 0, max_timeout_ms);
  return rule;
}

TimeBatch read_time_batch(const YamlNode& node, Graph& graph) {
  const Keys unread = {"time_interval", "timeout", "flag", "padding"};
  node.allow_keys(Keys{"window", "dim", "drop_remainder"} + unread);
  warn_of_no_effect(node, unread, graph);
  const YamlNode& window = node.at("window");
  const std::int64_t span = parse_integer(window.text()).value_or(0);
  if (span != -1 && span < 1) {
    window.fail(fmt::format("'window' is {}; expected a positive whole number, or -1 to close only on a flag",
                            in_quotes(window.text())));
  }
  return {span, integer_or(node, "dim", -1, max_rank - 1, -1), flag_of(node, "drop_remainder")};
}

NodeInput read_node_input(const YamlNode& node, Graph& graph) {
  if (node.is_scalar()) return {Producer{node.text(), node.place()}, graph.queue_depth};
  node.allow_keys({"from", "queue_depth", "count_batch", "time_batch"});
  if (node.find("from") == nullptr) node.fail("this input is not connected; give it 'from'");
  NodeInput input{Producer{node.at("from").text(), node.place()},
                  integer_or(node, "queue_depth", 1, max_messages, graph.queue_depth)};
  if (const YamlNode* rule = node.find("count_batch")) input.count_batch = read_count_batch(*rule, graph);
  if (const YamlNode* rule = node.find("time_batch")) input.time_batch = read_time_batch(*rule, graph);
  return input;
}

void read_placement(const YamlNode& yaml, Node& node) {
  at_most_one_of(yaml, {"device", "devices"});
  for (const YamlNode* device : read_list(yaml.find("devices"), max_devices))
    node.listed_devices.push_back(read_device(*device));
  const DeviceId first = yaml.find("device") != nullptr ? read_device(yaml.at("device")) : 0;
  node.devices = {first};
  node.set_replicas(integer_or(yaml, "replicas", 1, max_devices - std::max(first, 0),
                               std::max<std::int64_t>(1, std::ssize(node.listed_devices))));
}

Balance read_balance(const YamlNode& node) {
  node.allow_keys({"rows", "cols", "policy", "cells", "weights"});
  Balance balance{integer_or(node, "rows", 1, max_balance_cells, 1), integer_or(node, "cols", 1, max_balance_cells, 1)};
  if (balance.rows * balance.cols > max_balance_cells) {
    node.fail(fmt::format("the matrix is {}x{}; the limit is {} cells", balance.rows, balance.cols, max_balance_cells));
  }
  if (const YamlNode* policy = node.find("policy")) {
    const std::size_t choice = policy->choice({"no_affinity", "row_affinity", "col_affinity", "0", "1", "2"});
    balance.policy = static_cast<Affinity>(choice % 3);
  }
  for (const YamlNode* cell : read_list(node.find("cells"), max_balance_cells)) {
    if (!cell->is_list() || cell->items().size() != 2) cell->fail("each of 'cells' is a pair, [row, col]");
    const std::int64_t row = cell->items()[0].integer(0, balance.rows - 1);
    balance.cells.push_back(row * balance.cols + cell->items()[1].integer(0, balance.cols - 1));
  }
  return balance;
}

Raise read_raise(const YamlNode& node) {
  node.allow_keys({"transaction", "every", "code", "context"});
  if (at_most_one_of(node, {"transaction", "every"}) == nullptr) node.fail("'raise' needs 'transaction' or 'every'");
  return {integer_or(node, "transaction", 1, max_id, 0), integer_or(node, "every", 1, max_id, 0),
          integer_or(node, "code", -max_id, max_id, -1), integer_or(node, "context", 0, max_id, 0)};
}

// The ports that `key` picks among `ports`; all of them if it is absent.
Ports read_ports(const YamlNode& node, std::string_view key, const Ports& ports) {
  if (node.find(key) == nullptr) return ports;
  Ports picked;
  for (const YamlNode* index : read_list(node.find(key), max_ports)) {
    const std::size_t port = ports[index->integer(0, std::ssize(ports) - 1)];
    if (std::ranges::count(picked, port) > 0) index->fail(fmt::format("'{}' has {} twice", key, index->text()));
    picked.push_back(port);
  }
  if (picked.empty()) node.at(key).fail(fmt::format("'{}' is empty; list at least one port", key));
  return picked;
}

Subgraphs pick_subgraphs(const YamlNode* list, const Subgraphs& among, std::string_view where) {
  Subgraphs picked;
  for (const YamlNode* key : read_list(list, max_ports)) {
    const auto found = std::ranges::find(among, key->text(), &Subgraphs::value_type::first);
    if (found == among.end()) key->fail(fmt::format("{} is not listed under '{}'", in_quotes(key->text()), where));
    picked.push_back(*found);
  }
  return picked;
}

// `scope` has the name and the ports that the function gets if it states none.
Function read_function(const YamlNode& node, Function scope, const Subgraphs& callable, Graph& graph) {
  Function function = std::move(scope);
  function.place = node.place();
  function.stream_input = flag_of(node, "stream_input");
  if (const auto work = read_work(node, graph)) function.works.push_back(*work);
  const YamlNode* invoke = node.find("invoke");
  for (const auto& [key, work] : invoke != nullptr ? pick_subgraphs(invoke, callable, "invoke_keys") : callable) {
    function.works.push_back(work);
  }
  if (function.works.empty()) {
    node.fail(fmt::format("{} does nothing; give it 'kernel', 'onnx', 'case' or 'service_ms', or a subgraph to invoke",
                          in_quotes(function.name)));
  }
  if (const YamlNode* output = node.find("output")) {
    output->allow_keys({"dtype", "shape"});
    function.output = {read_dtype(output->at("dtype")), read_shape(output->at("shape"))};
  }
  function.collect = integer_or(node, "collect", 1, max_batch_size, 1);
  function.emit = integer_or(node, "emit", 1, max_batch_size, 1);
  if (const YamlNode* balance = node.find("balance")) {
    function.balance = read_balance(*balance);
    warn_of_no_effect(*balance, {"weights"}, graph);
  }
  for (const YamlNode* raise : read_list(node.find("raise"), max_batch_size)) {
    function.raises.push_back(read_raise(*raise));
  }
  return function;
}

// Narrows `scope` to one of `count` siblings.
Function narrowed(const YamlNode& node, const Function& scope, std::size_t index, std::size_t count) {
  if (count > 1 && node.find("inputs_index") == nullptr) {
    node.fail("with several functions or process points, each must list its 'inputs_index'");
  }
  const YamlNode* name = node.find("name");
  const std::string suffix = name != nullptr ? read_name(*name) : count > 1 ? std::to_string(index) : "";
  return {.name = suffix.empty() ? scope.name : scope.name + "/" + suffix,
          .inputs = read_ports(node, "inputs_index", scope.inputs),
          .outputs = read_ports(node, "outputs_index", scope.outputs)};
}

void refuse_beside(const YamlNode& node, const std::string& list, const Keys& keys) {
  for (const std::string& key : keys) {
    if (const YamlNode* value = node.find(key)) value->fail(fmt::format("'{}' belongs in an item of '{}'", key, list));
  }
}

void read_point(const YamlNode& node, const Function& scope, const Subgraphs& subgraphs, Node& owner, Graph& graph) {
  warn_of_no_effect(node, {"bin_path"}, graph);
  const Subgraphs callable = pick_subgraphs(node.find("invoke_keys"), subgraphs, "subgraphs");
  const auto functions = read_list(node.find("func_list"), max_ports);
  if (functions.empty()) return owner.functions.push_back(read_function(node, scope, callable, graph));
  refuse_beside(node, "func_list", behaviour_keys);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    functions[i]->allow_keys(Keys{"name"} + port_keys + behaviour_keys);
    owner.functions.push_back(
        read_function(*functions[i], narrowed(*functions[i], scope, i, functions.size()), callable, graph));
  }
}

void check_ports(const YamlNode& yaml, const Node& node) {
  std::vector<int> readers(node.inputs.size());
  std::vector<int> writers(node.output_count);
  for (const Function& function : node.functions) {
    for (const std::size_t port : function.inputs) ++readers[port];
    for (const std::size_t port : function.outputs) ++writers[port];
  }
  for (std::size_t port = 0; port < readers.size(); ++port) {
    if (readers[port] == 1) continue;
    yaml.fail(fmt::format("input {} of node {} is read by {} functions; each input needs exactly one", port,
                          in_quotes(node.name), readers[port]));
  }
  if (const auto unwritten = std::ranges::find(writers, 0); unwritten != writers.end()) {
    yaml.fail(
        fmt::format("no function writes output {} of node {}", unwritten - writers.begin(), in_quotes(node.name)));
  }
}

Ports first_ports(std::size_t count) {
  Ports ports(count);
  std::iota(ports.begin(), ports.end(), 0);
  return ports;
}

}  // namespace

std::optional<std::size_t> read_work(const YamlNode& map, Graph& graph) {
  Work work{.place = map.place()};
  const YamlNode* target = at_most_one_of(map, {"kernel", "onnx", "case"});
  if (target != nullptr) {
    work.kind = target == map.find("kernel") ? Work::Kind::Kernel
                : target == map.find("onnx") ? Work::Kind::Onnx
                                             : Work::Kind::Case;
    const std::filesystem::path folder = std::filesystem::path(graph.file).parent_path();
    work.target = work.kind == Work::Kind::Kernel ? target->text() : (folder / target->text()).string();
  }
  const auto applies = [&](std::string_view key, bool holds, std::string_view needs) {
    const YamlNode* value = map.find(key);
    if (value != nullptr && !holds) value->fail(fmt::format("'{}' goes with {}", key, needs));
    return value;
  };
  const bool is_kernel = work.kind == Work::Kind::Kernel;
  const bool is_onnx = work.kind == Work::Kind::Onnx;
  if (const YamlNode* dtype = applies("dtype", is_kernel, "'kernel'")) work.dtype = read_dtype(*dtype);
  work.params = read_assignments(applies("params", target != nullptr && !is_onnx, "'kernel' or 'case'"));
  work.tiling = read_assignments(applies("tiling", target != nullptr && !is_onnx, "'kernel' or 'case'"));
  work.dims = read_assignments(applies("dims", is_onnx, "'onnx'"));
  if (const YamlNode* skip = applies("skip_unsupported", is_onnx, "'onnx'")) work.skip_unsupported = skip->flag();
  if (const YamlNode* l2 = applies("l2", target != nullptr, "'kernel', 'onnx' or 'case'")) {
    work.is_warm = l2->choice({"cold", "warm"}) == 1;
  }

  const YamlNode* fixed = map.find("service_ms");
  const YamlNode* per_message = map.find("service_ms_per_message");
  if (target == nullptr && fixed == nullptr && per_message == nullptr) return std::nullopt;
  if (fixed != nullptr) work.fixed = read_milliseconds(*fixed, 0, max_service_ms);
  if (per_message != nullptr) work.per_message = read_milliseconds(*per_message, 0, max_service_ms / 100);
  graph.works.push_back(std::move(work));
  return graph.works.size() - 1;
}

Node read_node(const YamlNode& yaml, const Subgraphs& subgraphs, Graph& graph) {
  yaml.allow_keys(Keys{"name", "inputs", "outputs", "device", "devices", "replicas", "balance_scatter",
                       "balance_gather", "process_points"} +
                  point_keys + behaviour_keys + unread_keys);
  warn_of_no_effect(yaml, unread_keys, graph);
  Node node{.name = read_name(yaml.at("name")),
            .place = yaml.place(),
            .output_count = static_cast<std::size_t>(integer_or(yaml, "outputs", 1, max_ports, 1)),
            .balance_scatter = flag_of(yaml, "balance_scatter"),
            .balance_gather = flag_of(yaml, "balance_gather")};
  read_placement(yaml, node);
  for (const YamlNode* input : read_list(&yaml.at("inputs"), max_ports)) {
    node.inputs.push_back(read_node_input(*input, graph));
  }
  if (node.inputs.empty()) yaml.fail(fmt::format("node {} has no inputs", in_quotes(node.name)));

  const Function scope{
      .name = node.name, .inputs = first_ports(node.inputs.size()), .outputs = first_ports(node.output_count)};
  const auto points = read_list(yaml.find("process_points"), max_ports);
  if (points.empty()) read_point(yaml, scope, subgraphs, node, graph);
  if (!points.empty()) refuse_beside(yaml, "process_points", point_keys + behaviour_keys);
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i]->allow_keys(Keys{"name"} + port_keys + point_keys + behaviour_keys);
    read_point(*points[i], narrowed(*points[i], scope, i, points.size()), subgraphs, node, graph);
  }
  check_ports(yaml, node);
  return node;
}

}  // namespace npusim::flow
