#pragma once

// The readers that the parts of a graph file share.

#include "base/yaml.h"
#include "flow/graph.h"

namespace npusim::flow {

inline constexpr std::int64_t max_id = std::int64_t{1} << 60;  // of transactions, labels and timestamps
inline constexpr double max_time_ms = 1e12;
inline constexpr double max_timeout_ms = 4294967294;
inline constexpr double max_rate_per_s = 1e9;
inline constexpr double min_rate_per_s = 1e-3;

std::int64_t integer_or(const YamlNode& map, std::string_view key, std::int64_t min, std::int64_t max,
                        std::int64_t fallback);
bool flag_of(const YamlNode& map, std::string_view key);  // false if absent
// A positive time is at least a nanosecond.
Nanoseconds from_milliseconds(double value);
Nanoseconds read_milliseconds(const YamlNode& node, double min, double max);

// A list, or one item in place of a list of one. Fails past `limit`.
std::vector<const YamlNode*> read_list(const YamlNode* node, std::int64_t limit);
// The only one of `keys` that the map has, or null.
const YamlNode* at_most_one_of(const YamlNode& map, const std::vector<std::string>& keys);

std::string read_name(const YamlNode& node);
DType read_dtype(const YamlNode& node);
Shape read_shape(const YamlNode& node);  // [8, 1024] or 8x1024
DeviceId read_device(const YamlNode& node);

// Warns of each of `keys` that the map has.
void warn_of_no_effect(const YamlNode& map, const std::vector<std::string>& keys, Graph& graph);

Input read_input(const YamlNode& node);
// Adds the node's works to the graph. Its producers are left for the caller to resolve.
Node read_node(const YamlNode& node, const std::vector<std::pair<std::string, std::size_t>>& subgraphs, Graph& graph);
// Returns the new work's index, or nothing if the map names no work.
std::optional<std::size_t> read_work(const YamlNode& map, Graph& graph);
extern const std::vector<std::string> work_keys;

}  // namespace npusim::flow
