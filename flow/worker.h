#pragma once

#include "flow/simulate.h"
#include "flow/stages.h"

namespace npusim::flow {

// What the replicas of one function share: the cost of its calls, and the way out for its results.
class FunctionUnit {
 public:
  struct Cost {
    Nanoseconds time = 0;
    std::vector<const Payload*> outputs;  // one for each of the function's
    std::size_t shape = 0;                // among NodeResult::shapes
  };
  using Results = std::vector<std::pair<std::size_t, Message>>;  // by the node's output port

  // `outlets` has the consumers of each of the node's output ports.
  FunctionUnit(World& world, std::size_t node, std::size_t function, const ServiceModel& service,
               const std::vector<std::vector<Inlet*>>& outlets);

  const Node& node() const { return world_.graph.nodes[node_]; }
  std::size_t index() const { return function_; }
  const Function& function() const { return node().functions[function_]; }
  NodeResult& stats() const { return world_.result.nodes[node_]; }

  const Cost& cost_of(const Group& inputs);
  // Results with a ticket wait for those with earlier ones.
  void release(std::int64_t ticket, Results results, DeviceId from);
  void drop(const Message& message, DropReason reason);

  Outbox& outbox() { return outbox_; }
  void visit(const MessageVisitor& visitor) const;

 private:
  Cost work_out_cost(std::vector<TensorType> types, std::int64_t rows) const;
  void post(const Results& results, DeviceId from);

  World& world_;
  std::size_t node_;
  std::size_t function_;
  const ServiceModel& service_;
  const std::vector<std::vector<Inlet*>>& outlets_;
  std::map<std::pair<std::vector<const Payload*>, std::int64_t>, Cost> costs_;
  std::int64_t next_ticket_ = 0;
  std::map<std::int64_t, std::pair<Results, DeviceId>> early_;
  Outbox outbox_;
};

// When each device is next free. A device runs one call at a time, in the order that they became runnable.
using DeviceClocks = std::map<DeviceId, Nanoseconds>;

// One replica of one function.
class Worker final : public Stage {
 public:
  Worker(const sc_core::sc_module_name& name, World& world, FunctionUnit& unit, std::size_t replica,
         std::vector<Queue*> queues, DeviceClocks& devices, ExceptionBoard& exceptions);

  const FunctionUnit& unit() const { return unit_; }
  void visit(const MessageVisitor& visitor) const override;

 private:
  void step() override;
  void begin(Group inputs);
  void pass_on(const Group& inputs, const Message& empty);
  void finish();
  bool raise(std::int64_t transaction);
  bool collect(Message& result);
  void add_results(Message result, FunctionUnit::Results& results) const;

  FunctionUnit& unit_;
  std::size_t replica_;
  DeviceId device_;
  Nanoseconds& device_free_at_;
  ExceptionBoard& exceptions_;
  Reader reader_;

  Group running_;
  const FunctionUnit::Cost* cost_ = nullptr;
  Nanoseconds ends_at_ = 0;
  std::map<std::int64_t, std::vector<Message>> collected_;  // by transaction
};

}  // namespace npusim::flow
