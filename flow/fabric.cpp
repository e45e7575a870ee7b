#include "flow/fabric.h"

#include <algorithm>
#include <cmath>

#include "base/interrupt.h"

namespace npusim::flow {

sc_core::sc_time first_tick(Nanoseconds time) { return sc_core::sc_time::from_value(2 * time); }
sc_core::sc_time second_tick(Nanoseconds time) { return sc_core::sc_time::from_value(2 * time + 1); }
Nanoseconds now() { return static_cast<Nanoseconds>(sc_core::sc_time_stamp().value() / 2); }

bool has_timed_out(std::optional<Nanoseconds> deadline) {
  return deadline && sc_core::sc_time_stamp() >= second_tick(*deadline);
}

Stage::Stage(const sc_core::sc_module_name& name, World& world) : sc_module(name), world_(world) {
  SC_METHOD(run);
  sensitive << wake_ << alarm_;
}

void Stage::wake_at(const sc_core::sc_time& time) {
  alarm_.notify(std::max(time, sc_core::sc_time_stamp()) - sc_core::sc_time_stamp());
}

void Stage::run() {
  if (world_.failure) return;
  try {
    if (++world_.steps % 4096 == 0) throw_if_interrupted();
    step();
  } catch (...) {
    world_.failure = std::current_exception();
    sc_core::sc_pause();
  }
}

Queue::Queue(World& world, std::string name, std::int64_t capacity, DeviceId device)
    : world_(world), device_(device), stats_{.name = std::move(name), .capacity = capacity} {}

void Queue::push_reserved(Message message) {
  message.queued_at = now();
  integrate(message.queued_at);
  --reserved_;
  messages_.push_back(std::move(message));
  stats_.max_depth = std::max(stats_.max_depth, std::ssize(messages_));
  record_depth();
  reader_->wake();
}

// Only the last depth of each instant is kept, and only if it is a change.
void Queue::record_depth() {
  auto& depths = stats_.depths;
  if (!depths.empty() && depths.back().first == changed_at_) depths.pop_back();
  const std::int64_t depth = std::ssize(messages_);
  if (depth != (depths.empty() ? 0 : depths.back().second) && world_.keeps(depths))
    depths.emplace_back(changed_at_, depth);
}

void Queue::wake_on_room(Stage& writer) {
  if (std::ranges::find(blocked_, &writer) == blocked_.end()) blocked_.push_back(&writer);
}

Message Queue::pop() {
  integrate(now());
  Message message = std::move(messages_.front());
  messages_.pop_front();
  ++stats_.passed;
  record_depth();
  for (Stage* writer : blocked_) writer->wake();
  blocked_.clear();
  return message;
}

QueueResult Queue::statistics() {
  integrate(world_.result.end);
  stats_.mean_depth = world_.result.share_of_span(depth_time_);
  stats_.left = std::ssize(messages_);
  return stats_;
}

void Queue::integrate(Nanoseconds time) {
  depth_time_ += static_cast<double>(messages_.size()) * static_cast<double>(time - changed_at_);
  changed_at_ = world_.result.end = time;
}

Link::Link(const sc_core::sc_module_name& name, World& world, DeviceId from, DeviceId to)
    : Stage(name, world),
      rate_(from == host || to == host ? world.graph.host_link : world.graph.link),
      stats_(world.result.links[{from, to}]) {
  stats_.is_guessed = !rate_.is_stated;
}

void Link::send(Message message, Queue& queue) {
  const Bytes bytes = message.tensor != nullptr ? message.tensor->bytes : 0;
  const Nanoseconds start = std::max(now(), free_at_);
  free_at_ = std::min<Nanoseconds>(start + std::llround(static_cast<double>(bytes) / rate_.gb_per_s), end_of_time + 1);
  stats_.busy += static_cast<double>(std::min(free_at_, world_.graph.until) - std::min(start, world_.graph.until));
  stats_.bytes += static_cast<double>(bytes);
  ++stats_.transfer_count;
  if (world_.keeps(stats_.transfers)) stats_.transfers.push_back({start, free_at_, bytes});
  in_flight_.push_back({free_at_ + rate_.latency, std::move(message), &queue});
  wake_at(first_tick(in_flight_.front().arrival));
}

void Link::step() {
  for (; !in_flight_.empty() && in_flight_.front().arrival <= now(); in_flight_.pop_front()) {
    in_flight_.front().queue->push_reserved(std::move(in_flight_.front().message));
  }
  if (!in_flight_.empty()) wake_at(first_tick(in_flight_.front().arrival));
}

void Link::visit(const MessageVisitor& visitor) const {
  for (const InFlight& entry : in_flight_) visitor(entry.message);
}

std::size_t Inlet::choose(const Message& message) const {
  if (router == nullptr) return 0;
  return router->choose(message, [this](std::size_t replica) { return replicas[replica].queue->length(); });
}

bool Inlet::offer(Message& message, DeviceId from, Stage& sender) {
  const std::size_t chosen = choose(message);
  const auto& [queue, links] = replicas[chosen];
  if (queue->is_full()) {
    for (const Replica& replica : replicas) replica.queue->wake_on_room(sender);
    return false;
  }
  if (router != nullptr) router->commit(message, chosen);
  message.ticket = next_ticket ? (*next_ticket)++ : -1;
  queue->reserve();
  if (const auto link = links.find(from); link != links.end()) {
    link->second->send(std::move(message), *queue);
  } else {
    queue->push_reserved(std::move(message));
  }
  return true;
}

void Outbox::post(const std::vector<Inlet*>& inlets, const Message& message, DeviceId from) {
  for (Inlet* inlet : inlets) parcels_.push_back({inlet, message, from});
}

bool Outbox::flush(Stage& sender) {
  for (; !parcels_.empty(); parcels_.pop_front()) {
    Parcel& parcel = parcels_.front();
    if (!parcel.inlet->offer(parcel.message, parcel.from, sender)) return false;
  }
  return true;
}

void Outbox::visit(const MessageVisitor& visitor) const {
  for (const Parcel& parcel : parcels_) visitor(parcel.message);
}

}  // namespace npusim::flow
