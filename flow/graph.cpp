#include "flow/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace npusim::flow {
namespace {

[[noreturn]] void fail(const std::string& place, std::string_view message) {
  throw InputError(fmt::format("{}: {}", place, message));
}

void check_batching(const Graph& graph, const NodeInput& input) {
  const std::string& place = input.from.place;
  if (input.count_batch && input.time_batch) fail(place, "an input takes 'count_batch' or 'time_batch', not both");
  if ((input.count_batch || input.time_batch) && graph.exception_catch) {
    fail(place, "batching cannot be used together with 'enable_exception_catch'");
  }
  if (input.count_batch && input.count_batch->slide_stride > input.count_batch->batch_size) {
    fail(place, fmt::format("'slide_stride' is {}; expected 0 to 'batch_size', which is {}",
                            input.count_batch->slide_stride, input.count_batch->batch_size));
  }
}

void check_balance(const Graph& graph, const Node& node) {
  if (node.balance_scatter && node.balance_gather) {
    fail(node.place, "'balance_scatter' and 'balance_gather' exclude each other");
  }
  for (const Function& function : node.functions) {
    if (!function.balance) continue;
    if (!node.balance_scatter && !node.balance_gather) {
      fail(function.place, "'balance' needs 'balance_scatter: true' or 'balance_gather: true' on the node");
    }
    if ((function.balance->policy == Affinity::None) != node.balance_scatter) {
      fail(function.place, node.balance_scatter ? "a scatter node allows only the policy no_affinity"
                                                : "a gather node needs the policy row_affinity or col_affinity");
    }
  }
  const auto is_balanced = [&](const NodeInput& input) {
    return !input.from.is_input &&
           (graph.nodes[input.from.index].balance_scatter || graph.nodes[input.from.index].balance_gather);
  };
  const auto with = std::ranges::find_if(node.inputs, is_balanced);
  const auto without = std::ranges::find_if_not(node.inputs, is_balanced);
  if (with != node.inputs.end() && without != node.inputs.end()) {
    fail(without->from.place,
         fmt::format("{} has a balance flag, so every producer of {} needs one, but {} has none",
                     in_quotes(with->from.text), in_quotes(node.name), in_quotes(without->from.text)));
  }
}

void check_function(const Graph& graph, const Node& node, const Function& function) {
  if (!function.raises.empty() && !graph.exception_catch) {
    fail(function.place, "'raise' needs 'enable_exception_catch: true'; without it the process would end");
  }
  if (!function.raises.empty() && function.stream_input) fail(function.place, "a stream-input function cannot raise");
  const bool has_many_cells = function.balance && (node.balance_scatter || !function.balance->cells.empty());
  const std::int64_t results =
      function.emit * std::ssize(function.outputs) * (has_many_cells ? function.balance->cell_count() : 1);
  if (results > max_call_results) {
    fail(function.place,
         fmt::format("each call of {} gives {} results ('emit' times its outputs and cells); the limit is {}",
                     in_quotes(function.name), results, max_call_results));
  }
  if (std::ranges::find(node.devices, host) == node.devices.end()) return;
  for (const std::size_t work : function.works) {
    if (graph.works[work].kind != Work::Kind::Fixed) {
      fail(graph.works[work].place,
           fmt::format("node {} is on the host, which runs no kernel; give it 'service_ms'", in_quotes(node.name)));
    }
  }
}

void check_everything_is_read(const Graph& graph) {
  std::set<std::size_t> inputs;
  std::set<std::pair<std::size_t, std::size_t>> ports;
  const auto note = [&](const Producer& from) {
    if (from.is_input) inputs.insert(from.index);
    if (!from.is_input) ports.emplace(from.index, from.port);
  };
  std::ranges::for_each(graph.outputs, note);
  for (const Node& node : graph.nodes) {
    for (const NodeInput& input : node.inputs) note(input.from);
  }
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (inputs.contains(i)) continue;
    fail(graph.inputs[i].place, fmt::format("nothing reads input {}", in_quotes(graph.inputs[i].name)));
  }
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const Function& function : graph.nodes[i].functions) {
      if (std::ranges::any_of(function.outputs, [&](std::size_t port) { return ports.contains({i, port}); })) continue;
      fail(function.place, fmt::format("nothing reads the output of {}; list it under 'outputs' or feed it to a node",
                                       in_quotes(function.name)));
    }
  }
}

// Bounds the messages on each edge from above. The walk also finds cycles.
class TrafficBound {
 public:
  explicit TrafficBound(const Graph& graph) : graph_(graph), ports_(graph.nodes.size()), open_(graph.nodes.size()) {}

  double of(const Producer& from) {
    if (from.is_input) return static_cast<double>(graph_.inputs[from.index].count);
    if (ports_[from.index].empty()) visit(from);
    return ports_[from.index][from.port];
  }

 private:
  void visit(const Producer& from) {
    const Node& node = graph_.nodes[from.index];
    if (open_[from.index]) fail(from.place, fmt::format("node {} feeds itself through a cycle", in_quotes(node.name)));
    open_[from.index] = true;
    std::vector<double> ports(node.output_count);
    for (const Function& function : node.functions) {
      double calls = 0;
      for (const std::size_t port : function.inputs) {
        const double messages = of(node.inputs[port].from);
        calls = function.stream_input ? calls + messages : std::max(calls, messages);
      }
      for (const std::size_t port : function.outputs) ports[port] += calls * gain(node, function);
    }
    ports_[from.index] = std::move(ports);
  }

  static double gain(const Node& node, const Function& function) {
    auto pieces = static_cast<double>(function.emit);
    if (function.balance && !function.balance->cells.empty()) {
      pieces *= static_cast<double>(function.balance->cells.size());
    } else if (function.balance && node.balance_scatter) {
      pieces *= static_cast<double>(function.balance->rows * function.balance->cols);
    }
    return pieces / static_cast<double>(function.collect);
  }

  const Graph& graph_;
  std::vector<std::vector<double>> ports_;
  std::vector<bool> open_;
};

void check_size(const Graph& graph) {
  const auto check = [&](double value, std::int64_t limit, std::string_view what) {
    if (value <= static_cast<double>(limit)) return;
    fail(graph.file, fmt::format("the graph has {:.10g} {}; the limit is {}", value, what, limit));
  };
  TrafficBound traffic(graph);
  double messages = 0;
  double hops = 0;
  double functions = 0;
  double queues = 0;
  for (const Input& input : graph.inputs) messages += static_cast<double>(input.count);
  for (const Producer& output : graph.outputs) hops += traffic.of(output);
  for (const Node& node : graph.nodes) {
    for (const NodeInput& input : node.inputs) hops += traffic.of(input.from);
    functions += static_cast<double>(node.functions.size() * node.devices.size());
    queues += static_cast<double>(node.inputs.size() * node.devices.size());
  }
  check(messages, max_messages, "input messages");
  check(hops, max_hops, "messages to pass along its edges");
  check(functions, max_functions, "functions, replicas included");
  check(queues, max_queues, "queues");
}

}  // namespace

void Node::set_replicas(std::int64_t count) {
  const DeviceId first = devices.front();
  devices.clear();
  for (int i = 0; i < count; ++i) {
    devices.push_back(!listed_devices.empty() ? listed_devices[i % listed_devices.size()]
                      : first == host         ? host
                                              : first + i);
  }
}

void check_graph(const Graph& graph) {
  if (graph.exception_catch && graph.alignment.max_cache_num == 0) {
    fail(graph.file, "'enable_exception_catch' needs alignment; set 'inputs_align: {max_cache_num: N}' above 0");
  }
  for (const Node& node : graph.nodes) {
    for (const NodeInput& input : node.inputs) check_batching(graph, input);
    for (const Function& function : node.functions) check_function(graph, node, function);
    check_balance(graph, node);
  }
  check_everything_is_read(graph);
  check_size(graph);
}

}  // namespace npusim::flow
