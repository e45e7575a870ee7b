#pragma once

#include <random>

#include "flow/message.h"

namespace npusim::flow {

// The messages of one graph input in order, made as they are needed.
class Arrivals {
 public:
  Arrivals(const Graph& graph, std::size_t input, PayloadTable& payloads);

  bool empty() const { return index_ == input_.count; }
  Nanoseconds next_time() const { return time_; }
  Message take();

 private:
  void find_time();

  const Input& input_;
  bool keeps_own_transactions_;
  PayloadTable& payloads_;
  std::vector<const Payload*> tensors_;
  std::mt19937_64 random_;
  std::int64_t index_ = 0;
  double periods_ = 0;  // since the first arrival
  Nanoseconds time_ = 0;
};

}  // namespace npusim::flow
