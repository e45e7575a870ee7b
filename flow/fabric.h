#pragma once

// What carries messages between the stages of a graph: queues, links and back pressure.

#include <deque>
#include <systemc>

#include "flow/result.h"
#include "flow/router.h"

namespace npusim::flow {

// What the stages of one simulation share.
struct World {
  const Graph& graph;
  std::int64_t kept_records = 0;
  Result result;
  Ledger ledger;
  PayloadTable payloads;
  std::exception_ptr failure;  // SystemC would turn an exception that leaves a process into its own report
  std::int64_t steps = 0;

  bool keeps(const auto& records) {
    const bool has_room = std::ssize(records) < kept_records;
    result.has_cut_records = result.has_cut_records || !has_room;
    return has_room;
  }
};

// A nanosecond has two SystemC ticks. Timeouts take the second, so they see every message of that instant.
sc_core::sc_time first_tick(Nanoseconds time);
sc_core::sc_time second_tick(Nanoseconds time);
Nanoseconds now();
bool has_timed_out(std::optional<Nanoseconds> deadline);

// A module with one method process, which does all that it can whenever something it waits for changes.
class Stage : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Stage);
  Stage(const sc_core::sc_module_name& name, World& world);

  void wake() { wake_.notify(sc_core::SC_ZERO_TIME); }
  // Every message that it still holds.
  virtual void visit(const MessageVisitor& visitor) const = 0;

 protected:
  virtual void step() = 0;
  void wake_at(const sc_core::sc_time& time);

  World& world_;

 private:
  void run();

  sc_core::sc_event wake_;
  sc_core::sc_event alarm_;
};

class Queue {
 public:
  Queue(World& world, std::string name, std::int64_t capacity, DeviceId device);

  DeviceId device() const { return device_; }
  void set_reader(Stage& reader) { reader_ = &reader; }

  // A message on a link already has its slot.
  std::int64_t length() const { return std::ssize(messages_) + reserved_; }
  bool is_full() const { return length() >= stats_.capacity; }
  void reserve() { ++reserved_; }
  void push_reserved(Message message);
  void wake_on_room(Stage& writer);

  bool empty() const { return messages_.empty(); }
  const std::deque<Message>& messages() const { return messages_; }
  Message pop();

  QueueResult statistics();

 private:
  void integrate(Nanoseconds time);
  void record_depth();

  World& world_;
  DeviceId device_;
  Stage* reader_ = nullptr;
  std::vector<Stage*> blocked_;
  std::deque<Message> messages_;
  std::int64_t reserved_ = 0;
  QueueResult stats_;
  double depth_time_ = 0;
  Nanoseconds changed_at_ = 0;
};

// One direction between two devices. It sends one message at a time; their latencies overlap.
class Link final : public Stage {
 public:
  Link(const sc_core::sc_module_name& name, World& world, DeviceId from, DeviceId to);

  void send(Message message, Queue& queue);
  void visit(const MessageVisitor& visitor) const override;

 private:
  struct InFlight {
    Nanoseconds arrival;
    Message message;
    Queue* queue;
  };

  void step() override;

  LinkRate rate_;
  LinkResult& stats_;
  Nanoseconds free_at_ = 0;
  std::deque<InFlight> in_flight_;
};

// Where messages enter a consumer: a queue for each of its replicas.
struct Inlet {
  struct Replica {
    Queue* queue = nullptr;
    std::map<DeviceId, Link*> links;  // by the sender's device; none if the transfer is free
  };

  Router* router = nullptr;  // null with one replica
  std::vector<Replica> replicas;
  std::optional<std::int64_t> next_ticket;  // set if the consumer puts its results back in this order

  // The replica that the message would go to now.
  std::size_t choose(const Message& message) const;
  bool has_room(const Message& message) const { return !replicas[choose(message)].queue->is_full(); }
  // False if the queue is full; `sender` is then woken when that may have changed.
  bool offer(Message& message, DeviceId from, Stage& sender);
};

// Messages that a stage has made but not yet placed. They leave in order, so one full queue holds up the rest.
class Outbox {
 public:
  void post(const std::vector<Inlet*>& inlets, const Message& message, DeviceId from);
  // Returns whether all have left.
  bool flush(Stage& sender);
  void visit(const MessageVisitor& visitor) const;

 private:
  struct Parcel {
    Inlet* inlet;
    Message message;
    DeviceId from;
  };

  std::deque<Parcel> parcels_;
};

}  // namespace npusim::flow
