#include "analysis/queue_occupancy.h"

#include <fmt/format.h>

#include <utility>

#include "sim/isa/calls.h"

namespace npusim {

void FilledBuffers::allocated(const isa::Allocation& allocation) {
  if (!std::string_view(allocation.label).ends_with("queue")) return;
  buffers_[{allocation.space, allocation.offset}] = {allocation.label, allocation.source};
}

void FilledBuffers::queue_called(const isa::QueueCall& call) {
  using enum isa::QueueCall::Kind;
  Buffer& buffer = buffers_[{call.buffer.space, call.buffer.offset}];
  if (call.kind == Alloc && buffer.queue == nullptr) {
    buffer.queue = &queues_[{call.buffer.space, call.first}];
    const std::string_view variable = isa::calls_of(buffer.source).variable;
    buffer.queue->name =
        fmt::format("{} at {} {}", variable.empty() ? buffer.label : variable, name_of(call.buffer.space), call.first);
  }
  const bool fills = call.kind == Enqueue;
  if (call.kind == Alloc || !call.has_flag || std::exchange(buffer.is_filled, fills) == fills) return;
  next_ = {buffer.queue, fills};
}

void FilledBuffers::set_issued(const Issued& event) {
  if (next_.queue != nullptr) under_way_[event.id.sequence] = std::exchange(next_, {});
}

void FilledBuffers::set_executed(const Executed& event, const Listener& changed) {
  const auto handover = under_way_.extract(event.id.sequence);
  if (!handover) return;
  Queue& queue = *handover.mapped().queue;
  (handover.mapped().fills ? queue.fills : queue.frees).push(event.start);
  while (!queue.fills.empty() && !queue.frees.empty()) queue.take_next(changed);
}

void FilledBuffers::block_ended(const Listener& changed) {
  for (auto& [place, queue] : queues_) {
    while (!queue.fills.empty() || !queue.frees.empty()) queue.take_next(changed);
  }
  *this = {};
}

void FilledBuffers::Queue::take_next(const Listener& changed) {
  const bool is_fill = frees.empty() || (!fills.empty() && fills.items().front() <= frees.items().front());
  filled += is_fill ? 1 : -1;
  changed(name, (is_fill ? fills : frees).pop(), filled);
}

}  // namespace npusim
