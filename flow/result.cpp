#include "flow/result.h"

#include <algorithm>
#include <numeric>

namespace npusim::flow {

std::int64_t Result::dropped_total() const { return std::reduce(dropped.begin(), dropped.end()); }

std::optional<double> Result::least_batch_fill() const {
  std::optional<double> least;
  for (const NodeResult& node : nodes) {
    if (node.batch_fill) least = std::min(*node.batch_fill, least.value_or(1));
  }
  return least;
}

double Result::most_device_use() const {
  double most = 0;
  for (const auto& [id, device] : devices) {
    if (id != host) most = std::max(most, share_of_span(device.busy));
  }
  return most;
}

}  // namespace npusim::flow
