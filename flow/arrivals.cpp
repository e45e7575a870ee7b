#include "flow/arrivals.h"

#include <algorithm>
#include <cmath>

namespace npusim::flow {

Arrivals::Arrivals(const Graph& graph, std::size_t input, PayloadTable& payloads)
    : input_(graph.inputs[input]),
      keeps_own_transactions_(graph.n_mapping),
      payloads_(payloads),
      random_(graph.seed * max_nodes + input) {
  for (const TensorType& type : input_.types) tensors_.push_back(payloads.intern(type));
  find_time();
}

Message Arrivals::take() {
  Message message{.transaction = index_ + 1};
  if (input_.listed.empty()) {
    message.tensor = tensors_[index_ % std::ssize(tensors_)];
    message.start = index_ * input_.span;
    message.end = message.start + input_.span;
    message.flags = {.eos = input_.ends_with_eos && index_ + 1 == input_.count,
                     .seg = input_.seg_every > 0 && (index_ + 1) % input_.seg_every == 0};
  } else {
    const Arrival& arrival = input_.listed[index_];
    if (arrival.tensor) message.tensor = payloads_.intern(*arrival.tensor);
    if (arrival.transaction && keeps_own_transactions_) message.transaction = *arrival.transaction;
    message.data_label = arrival.data_label;
    message.start = arrival.start;
    message.end = arrival.end;
    message.flags = arrival.flags;
    message.return_code = arrival.return_code;
  }
  ++index_;
  // The standard fixes the generator's output but not its distributions', so the gap is worked out here.
  periods_ += input_.is_poisson ? -std::log1p(-std::ldexp(static_cast<double>(random_() >> 11), -53)) : 1;
  find_time();
  return message;
}

void Arrivals::find_time() {
  if (empty()) return;
  if (!input_.listed.empty()) {
    time_ = input_.listed[index_].at;
  } else if (!input_.times.empty()) {
    time_ = input_.times[index_];
  } else {
    time_ = input_.first_at + std::llround(std::min<double>(periods_ * 1e9 / input_.rate_per_s, end_of_time));
  }
}

}  // namespace npusim::flow
