#include "flow/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "study/workload.h"

namespace npusim::flow {

std::int64_t integer_or(const YamlNode& map, std::string_view key, std::int64_t min, std::int64_t max,
                        std::int64_t fallback) {
  const YamlNode* value = map.find(key);
  return value != nullptr ? value->integer(min, max) : fallback;
}

bool flag_of(const YamlNode& map, std::string_view key) {
  const YamlNode* value = map.find(key);
  return value != nullptr && value->flag();
}

Nanoseconds from_milliseconds(double value) { return std::max<Nanoseconds>(std::llround(value * 1e6), value > 0); }

Nanoseconds read_milliseconds(const YamlNode& node, double min, double max) {
  return from_milliseconds(node.real(min, max));
}

std::vector<const YamlNode*> read_list(const YamlNode* node, std::int64_t limit) {
  if (node == nullptr || node->is_null()) return {};
  if (!node->is_list()) return {node};
  if (std::ssize(node->items()) > limit) {
    node->fail(fmt::format("{} has {} items; the limit is {}", in_quotes(node->key()), node->items().size(), limit));
  }
  std::vector<const YamlNode*> items;
  for (const YamlNode& item : node->items()) items.push_back(&item);
  return items;
}

const YamlNode* at_most_one_of(const YamlNode& map, const std::vector<std::string>& keys) {
  const YamlNode* found = nullptr;
  for (const std::string& key : keys) {
    const YamlNode* value = map.find(key);
    if (value == nullptr) continue;
    if (found != nullptr) value->fail(fmt::format("{} and '{}' exclude each other", in_quotes(found->key()), key));
    found = value;
  }
  return found;
}

std::string read_name(const YamlNode& node) {
  constexpr std::size_t longest = 200;
  const std::string name(trimmed(node.text()));
  if (name.empty() || name.size() > longest) {
    node.fail(fmt::format("the name {} must have 1 to {} characters", in_quotes(name), longest));
  }
  return name;
}

DType read_dtype(const YamlNode& node) { return dtype_at(node.text(), node.place()); }

Shape read_shape(const YamlNode& node) {
  Shape shape;
  if (node.is_scalar()) {
    for (const std::string& piece : split(lower_case(node.text()), 'x')) {
      const std::int64_t size = parse_integer(piece).value_or(-1);
      if (size < 0) node.fail(fmt::format("the shape is {}; expected one like [8, 1024]", in_quotes(node.text())));
      shape.push_back(size);
    }
  } else {
    if (node.is_null()) node.fail("the shape is empty; expected one like [8, 1024], or [] for a scalar");
    for (const YamlNode& size : node.items()) shape.push_back(size.integer(0, max_elements));
  }
  if (shape.size() > max_rank) node.fail(fmt::format("the shape has {} axes; the limit is {}", shape.size(), max_rank));
  double elements = 1;
  for (const std::int64_t size : shape) elements *= static_cast<double>(std::max<std::int64_t>(size, 1));
  if (elements > max_elements) {
    node.fail(fmt::format("shape {} is past the limit of {} elements", shape_text(shape), max_elements));
  }
  return shape;
}

DeviceId read_device(const YamlNode& node) {
  if (lower_case(trimmed(node.text())) == "host") return host;
  const std::int64_t id = parse_integer(node.text()).value_or(-1);
  if (id < 0 || id >= max_devices) {
    node.fail(fmt::format("the device is {}; expected host or a number from 0 to {}", in_quotes(node.text()),
                          max_devices - 1));
  }
  return static_cast<DeviceId>(id);
}

void warn_of_no_effect(const YamlNode& map, const std::vector<std::string>& keys, Graph& graph) {
  for (const std::string& key : keys) {
    if (const YamlNode* value = map.find(key)) {
      graph.warnings.push_back(fmt::format("{}: '{}' has no effect here, as in the original", value->place(), key));
    }
  }
}

}  // namespace npusim::flow
