#pragma once

#include "base/yaml.h"
#include "flow/graph.h"

namespace npusim::flow {

inline constexpr std::int64_t graph_format_version = 1;

// Paths in the file are relative to `file`'s folder. Throws InputError.
Graph load_graph(const std::string& file);

}  // namespace npusim::flow
