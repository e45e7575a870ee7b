#include "flow/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "flow/fields.h"

namespace npusim::flow {
namespace {

struct SweptKey {
  std::string name;
  double min;
  double max;
  bool is_whole;
  std::string_view needs;
};

const std::vector<SweptKey> swept_keys = {{"batch_size", 1, max_batch_size, true, "node with a count_batch"},
                                          {"timeout", 0, max_timeout_ms, false, "node with a count_batch"},
                                          {"replicas", 1, max_devices, true, "node"},
                                          {"rate_per_s", min_rate_per_s, max_rate_per_s, false, "input with a rate"}};

// The name of the input or node, which is empty for all of them, and the key.
std::pair<std::string, const SweptKey*> split_key(const std::string& text) {
  const std::size_t dot = text.rfind('.');
  const std::string key = lower_case(text.substr(dot + 1));
  std::vector<std::string> known;
  for (const SweptKey& swept : swept_keys) {
    if (swept.name == key) return {dot == std::string::npos ? "" : text.substr(0, dot), &swept};
    known.push_back(swept.name);
  }
  throw InputError(fmt::format("--sweep: unknown key {}; {}", in_quotes(key), suggestion(key, known)));
}

// Returns whether the node has the key.
bool change_node(Node& node, const std::string& key, double value) {
  if (key == "replicas") {
    node.set_replicas(std::llround(value));
    return true;
  }
  bool has_key = false;
  for (NodeInput& input : node.inputs) {
    if (!input.count_batch || key == "rate_per_s") continue;
    has_key = true;
    if (key == "batch_size") input.count_batch->batch_size = std::llround(value);
    if (key == "timeout") input.count_batch->timeout = from_milliseconds(value);
  }
  return has_key;
}

std::vector<double> read_values(const std::string& list, const SweptKey& key) {
  std::vector<double> values;
  for (const std::string& text : split(list, ',')) {
    const double value = parse_real(text).value_or(-1);
    if (value < key.min || value > key.max || (key.is_whole && value != std::floor(value))) {
      throw InputError(fmt::format("--sweep: {} is {}; expected a {}number from {} to {}", key.name, in_quotes(text),
                                   key.is_whole ? "whole " : "", key.min, key.max));
    }
    values.push_back(value);
  }
  if (values.empty()) throw InputError(fmt::format("--sweep: {} has no values", key.name));
  return values;
}

}  // namespace

Graph changed_graph(Graph graph, const SweepPoint& point) {
  for (const auto& [text, value] : point.settings) {
    const auto [name, key] = split_key(text);
    bool is_used = false;
    for (Node& node : graph.nodes) {
      if (name.empty() || name == node.name) is_used = change_node(node, key->name, value) || is_used;
    }
    for (Input& input : graph.inputs) {
      if (key->name != "rate_per_s" || input.rate_per_s == 0 || (!name.empty() && name != input.name)) continue;
      input.rate_per_s = value;
      is_used = true;
    }
    if (!is_used) {
      throw InputError(fmt::format("--sweep {}: the graph has no {}{}", text, key->needs,
                                   name.empty() ? "" : " named " + in_quotes(name)));
    }
  }
  check_graph(graph);
  return graph;
}

std::vector<SweepPoint> sweep_points(const Graph& graph, const std::vector<std::string>& sweeps) {
  std::vector<SweepPoint> points(sweeps.empty() ? 0 : 1);
  for (const std::string& sweep : sweeps) {
    const std::size_t equals = sweep.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("--sweep is {}; expected one like batch_size=1,4,16", in_quotes(sweep)));
    }
    const std::string key(trimmed(sweep.substr(0, equals)));
    if (std::ranges::count(points.front().settings, key, &std::pair<std::string, double>::first) > 0) {
      throw InputError(fmt::format("--sweep has {} twice", in_quotes(key)));
    }
    const std::vector<double> values = read_values(sweep.substr(equals + 1), *split_key(key).second);
    if (points.size() * values.size() > max_sweep_points) {
      throw InputError(fmt::format("--sweep has more than {} combinations", max_sweep_points));
    }
    std::vector<SweepPoint> product;
    for (const SweepPoint& point : points) {
      for (const double value : values) product.emplace_back(point).settings.emplace_back(key, value);
    }
    points = std::move(product);
  }
  for (const SweepPoint& point : points) changed_graph(graph, point);
  return points;
}

}  // namespace npusim::flow
