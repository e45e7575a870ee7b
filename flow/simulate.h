#pragma once

#include <functional>

#include "flow/result.h"

namespace npusim::flow {

struct Service {
  Nanoseconds time = 0;
  std::vector<TensorType> outputs;
};

// What a kernel, model or case costs on these inputs. It is called from within the simulation, when a function first
// meets them.
using ServiceModel = std::function<Service(const Work& work, const std::vector<TensorType>& inputs)>;

inline constexpr std::int64_t default_kept_records = 100'000;

// Each list of calls, transfers, deliveries and exceptions stops after `kept_records`; the figures cover everything.
Result simulate(const Graph& graph, const ServiceModel& service, std::int64_t kept_records = default_kept_records);

}  // namespace npusim::flow
