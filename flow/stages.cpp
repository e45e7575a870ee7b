#include "flow/stages.h"

#include <algorithm>

namespace npusim::flow {

void drop(const Message& message, DropReason reason, DropCounts& counts) {
  if (message.tensor != nullptr) ++counts[index_of(reason)];
  if (message.lineage) message.lineage->drop(reason);
}

Source::Source(const sc_core::sc_module_name& name, World& world, std::size_t input, const std::vector<Inlet*>& inlets)
    : Stage(name, world),
      input_(world.graph.inputs[input]),
      inlets_(inlets),
      arrivals_(world.graph, input, world.payloads) {
  if (!arrivals_.empty()) world.result.first_arrival = std::min(world.result.first_arrival, arrivals_.next_time());
}

void Source::step() {
  while (outbox_.flush(*this) && !arrivals_.empty()) {
    const Nanoseconds due = arrivals_.next_time();
    if (due > now()) return wake_at(first_tick(due));
    Message message = arrivals_.take();
    message.lineage = std::make_shared<Lineage>(world_.ledger, due);
    world_.result.end = now();
    const auto has_room = [&](const Inlet* inlet) { return inlet->has_room(message); };
    if (input_.drops_when_full && !std::ranges::all_of(inlets_, has_room)) {
      message.lineage->drop(DropReason::QueueFull);
    } else {
      outbox_.post(inlets_, message, input_.device);
    }
  }
}

void Source::book_backlog(Nanoseconds time) {
  for (; !arrivals_.empty() && arrivals_.next_time() <= time; arrivals_.take()) {
    Lineage(world_.ledger, arrivals_.next_time()).leave_queued();
  }
}

BatchStage::BatchStage(const sc_core::sc_module_name& name, World& world, const NodeInput& input, NodeResult& stats,
                       Queue& queue, Inlet& consumer)
    : Stage(name, world), input_(input), stats_(stats), queue_(queue), consumer_{&consumer} {
  const DropHandler on_drop = [&stats](const Message& message, DropReason reason) {
    drop(message, reason, stats.drops);
  };
  if (input.count_batch) {
    batcher_ = std::make_unique<CountBatcher>(*input.count_batch, world.payloads, on_drop);
  } else {
    batcher_ = std::make_unique<TimeBatcher>(*input.time_batch, world.payloads, on_drop);
  }
  queue.set_reader(*this);
}

void BatchStage::step() {
  while (outbox_.flush(*this)) {
    if (!queue_.empty()) {
      post(batcher_->add(queue_.pop(), now()));
    } else if (has_timed_out(batcher_->deadline())) {
      const std::optional<Message> batch = batcher_->expire(now());
      if (batch) ++stats_.timed_out_batches;
      post(batch);
    } else {
      if (const auto deadline = batcher_->deadline()) wake_at(second_tick(*deadline));
      return;
    }
  }
}

void BatchStage::post(const std::optional<Message>& message) {
  if (!message) return;
  if (input_.count_batch && message->tensor != nullptr) {
    slots_ += input_.count_batch->batch_size;
    filled_slots_ += message->batch;
  }
  outbox_.post(consumer_, *message, queue_.device());
}

void BatchStage::visit(const MessageVisitor& visitor) const {
  std::ranges::for_each(batcher_->cache(), visitor);
  outbox_.visit(visitor);
}

bool ExceptionBoard::raise(std::int64_t transaction) {
  if (!raised_.insert(transaction).second) return false;
  if (raised_.size() > remembered_exceptions) {
    raised_.erase(raised_.begin());
    has_forgotten_ = true;
  }
  for (Reader* reader : readers_) reader->purge(transaction);
  return true;
}

Reader::Reader(Stage& owner, std::vector<Queue*> queues, bool is_stream, const Alignment& alignment,
               ExceptionBoard& exceptions, DropHandler drop)
    : owner_(owner),
      queues_(std::move(queues)),
      is_stream_(is_stream),
      exceptions_(exceptions),
      drop_(std::move(drop)),
      aligner_(alignment, queues_.size(), drop_) {
  for (Queue* queue : queues_) queue->set_reader(owner);
  if (!is_stream) exceptions.subscribe(*this);
}

std::optional<Group> Reader::read() {
  if (is_stream_) return read_oldest();
  while (true) {
    if (auto group = aligner_.take()) return group;
    aligner_.evict(has_timed_out(now()) ? now() : now() - 1, now());
    if (auto group = aligner_.take()) return group;

    const std::size_t input = aligner_.next_input();
    if (queues_[input]->empty()) return std::nullopt;
    Message message = queues_[input]->pop();
    if (exceptions_.is_raised(message.transaction)) {
      drop_(message, DropReason::Exception);
    } else {
      aligner_.add(input, std::move(message), now());
    }
  }
}

std::optional<Group> Reader::read_oldest() {
  const auto head_time = [](const Queue* queue) {
    return queue->empty() ? end_of_time + 1 : queue->messages().front().queued_at;
  };
  const auto oldest = std::ranges::min_element(queues_, {}, head_time);
  if ((*oldest)->empty()) return std::nullopt;
  last_queue_ = static_cast<std::size_t>(oldest - queues_.begin());
  return Group{(*oldest)->pop()};
}

void Reader::purge(std::int64_t transaction) {
  const std::size_t before = aligner_.group_count();
  aligner_.purge(transaction);
  if (aligner_.group_count() < before) owner_.wake();
}

// Without alignment the caller fetches each output on its own, so outputs may have different rates.
Sink::Sink(const sc_core::sc_module_name& name, World& world, const std::vector<Queue*>& queues,
           ExceptionBoard& exceptions)
    : Stage(name, world),
      reader_(*this, queues, world.graph.alignment.max_cache_num == 0, world.graph.alignment, exceptions,
              [&world](const Message& message, DropReason reason) {
                world.result.end = now();
                if (message.lineage) message.lineage->drop(reason);
              }),
      latest_transactions_(queues.size()) {}

void Sink::step() {
  const bool is_aligned = world_.graph.alignment.max_cache_num > 0;
  while (const std::optional<Group> group = reader_.read()) {
    for (std::size_t i = 0; i < group->size(); ++i) {
      if (!(*group)[i].is_placeholder) deliver(is_aligned ? i : reader_.last_queue(), (*group)[i]);
    }
  }
  if (const auto deadline = reader_.aligner().deadline()) wake_at(second_tick(*deadline));
}

void Sink::deliver(std::size_t output, const Message& message) {
  OutputResult& stats = world_.result.outputs[output];
  world_.result.end = now();
  ++stats.results;
  if (message.return_code != 0) ++stats.errors;
  if (message.transaction < latest_transactions_[output]) ++stats.out_of_order;
  latest_transactions_[output] = std::max(latest_transactions_[output], message.transaction);
  if (world_.keeps(stats.deliveries)) {
    stats.deliveries.push_back({now(), message.transaction, message.data_label, message.route_label, message.start,
                                message.end, message.return_code, message.flags,
                                message.tensor != nullptr ? std::optional(message.tensor->type) : std::nullopt});
  }
  if (!message.lineage) return;
  if (message.return_code != 0) {
    message.lineage->drop(DropReason::Error);
  } else {
    message.lineage->deliver(now());
  }
}

}  // namespace npusim::flow
