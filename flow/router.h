#pragma once

#include <map>
#include <vector>

#include "flow/message.h"

namespace npusim::flow {

inline constexpr std::size_t remembered_transactions = 1024;

// Dynamic scheduling over the replicas of one node.
class Router {
 public:
  explicit Router(std::size_t replicas) : last_used_(replicas) {}

  // The replica that this transaction and route label already have; else the one with the shortest queue, and of
  // those the one unused longest.
  template <class QueueLength>
  std::size_t choose(const Message& message, QueueLength queue_length) const {
    if (const auto routes = routes_.find(message.transaction); routes != routes_.end()) {
      if (const auto route = routes->second.find(message.route_label); route != routes->second.end()) {
        return route->second;
      }
    }
    std::size_t best = 0;
    for (std::size_t i = 1; i < last_used_.size(); ++i) {
      if (std::pair(queue_length(i), last_used_[i]) < std::pair(queue_length(best), last_used_[best])) best = i;
    }
    return best;
  }

  void commit(const Message& message, std::size_t replica) {
    if (last_used_.size() == 1) return;
    last_used_[replica] = ++uses_;
    const bool is_new = routes_[message.transaction].insert_or_assign(message.route_label, replica).second;
    if (is_new && message.transaction <= last_forgotten_) ++strays_;
    if (routes_.size() <= remembered_transactions) return;
    last_forgotten_ = std::max(last_forgotten_, routes_.begin()->first);
    routes_.erase(routes_.begin());
  }

  // Messages that came after the routes of their transaction, or a later one, had been forgotten.
  std::int64_t strays() const { return strays_; }

 private:
  std::vector<std::int64_t> last_used_;
  std::int64_t uses_ = 0;
  std::int64_t strays_ = 0;
  std::int64_t last_forgotten_ = -1;                                    // transaction
  std::map<std::int64_t, std::map<std::int64_t, std::size_t>> routes_;  // by transaction, then route label
};

}  // namespace npusim::flow
