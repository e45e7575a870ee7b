#pragma once

#include "flow/simulate.h"

namespace npusim::flow {

inline constexpr std::size_t max_sweep_points = 10'000;

// The graph with some of its settings changed.
struct SweepPoint {
  std::vector<std::pair<std::string, double>> settings;
  Result result;  // without its lists of calls, transfers and deliveries
};

// Each of `sweeps` is "[NAME.]KEY=V,V...". Returns every combination, to be simulated. Throws InputError.
std::vector<SweepPoint> sweep_points(const Graph& graph, const std::vector<std::string>& sweeps);
Graph changed_graph(Graph graph, const SweepPoint& point);

}  // namespace npusim::flow
