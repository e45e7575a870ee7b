#include "flow/simulate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "flow/worker.h"
#include "sim/core/simulation_context.h"

namespace npusim::flow {
namespace {

// Percentiles by nearest rank.
Distribution distribution_of(std::vector<Nanoseconds> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  const std::int64_t count = std::ssize(values);
  const auto at = [&](std::int64_t per_mille) { return values[ceil_div(count * per_mille, 1000) - 1]; };
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  return {count, mean, values.front(), at(500), at(900), at(950), at(990), at(999), values.back()};
}

// The graph as modules and queues.
class Network {
 public:
  Network(World& world, const ServiceModel& service) : world_(world), graph_(world.graph) {
    input_outlets_.resize(graph_.inputs.size());
    for (const Node& node : graph_.nodes) {
      node_outlets_.emplace_back(node.output_count);
      NodeResult& stats = world.result.nodes.emplace_back(NodeResult{.name = node.name, .devices = node.devices});
      for (const Function& function : node.functions) stats.functions.push_back(function.name);
    }
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) sources_.push_back(&add<Source>(i, input_outlets_[i]));
    for (std::size_t i = 0; i < graph_.nodes.size(); ++i) build_node(i, service);
    reported_queues_ = queues_.size();

    std::vector<Queue*> fetched;
    for (const Producer& output : graph_.outputs) {
      Inlet& inlet = add_inlet(output.text, graph_.queue_depth, {anywhere}, {});
      outlet(output).push_back(&inlet);
      fetched.push_back(inlet.replicas.front().queue);
      world.result.outputs.push_back({output.text});
    }
    add<Sink>(fetched, exceptions_);
  }

  void run() {
    sc_core::sc_start(first_tick(graph_.until + 1), sc_core::SC_EXIT_ON_STARVATION);
    if (world_.failure) std::rethrow_exception(world_.failure);
    close_books();
  }

 private:
  template <class Module, class... Arguments>
  Module& add(Arguments&&... arguments) {
    const std::string name = fmt::format("stage{}", stages_.size());
    stages_.push_back(std::make_unique<Module>(name.c_str(), world_, std::forward<Arguments>(arguments)...));
    return static_cast<Module&>(*stages_.back());
  }

  std::vector<Inlet*>& outlet(const Producer& from) {
    return from.is_input ? input_outlets_[from.index] : node_outlets_[from.index][from.port];
  }

  std::vector<DeviceId> devices_of(const Producer& from) const {
    return from.is_input ? std::vector{graph_.inputs[from.index].device} : graph_.nodes[from.index].devices;
  }

  Inlet& add_inlet(const std::string& name, std::int64_t depth, const std::vector<DeviceId>& devices,
                   const std::vector<DeviceId>& senders) {
    Inlet& inlet = inlets_.emplace_back();
    for (const DeviceId device : devices) {
      const std::string suffix = devices.size() > 1 ? fmt::format("[{}]", inlet.replicas.size()) : "";
      Inlet::Replica& replica = inlet.replicas.emplace_back();
      replica.queue = &queues_.emplace_back(world_, name + suffix, depth, device);
      for (const DeviceId sender : senders) {
        if (sender == device || sender == anywhere) continue;
        Link*& link = links_[{sender, device}];
        if (link == nullptr) link = &add<Link>(sender, device);
        replica.links[sender] = link;
      }
    }
    return inlet;
  }

  // Returns the inlet that the node's functions read.
  Inlet& build_input(std::size_t index, std::size_t port) {
    const Node& node = graph_.nodes[index];
    const NodeInput& input = node.inputs[port];
    const std::string name = fmt::format("{}.{}", node.name, port);
    if (!input.count_batch && !input.time_batch) {
      return *outlet(input.from)
                  .emplace_back(&add_inlet(name, input.queue_depth, node.devices, devices_of(input.from)));
    }
    const std::vector<DeviceId> home = {node.devices.front()};
    Inlet& unbatched = add_inlet(name + ".unbatched", input.queue_depth, home, devices_of(input.from));
    Inlet& batched = add_inlet(name, input.queue_depth, node.devices, home);
    outlet(input.from).push_back(&unbatched);
    batch_stages_.emplace(index,
                          &add<BatchStage>(input, world_.result.nodes[index], *unbatched.replicas[0].queue, batched));
    return batched;
  }

  void build_node(std::size_t index, const ServiceModel& service) {
    const Node& node = graph_.nodes[index];
    Router* router =
        node.devices.size() > 1 ? &routers_.try_emplace(index, node.devices.size()).first->second : nullptr;
    std::vector<Inlet*> inlets;
    for (std::size_t port = 0; port < node.inputs.size(); ++port) {
      inlets.emplace_back(&build_input(index, port))->router = router;
    }
    for (std::size_t i = 0; i < node.functions.size(); ++i) {
      const Function& function = node.functions[i];
      if (router != nullptr && !graph_.n_mapping) inlets[function.inputs.front()]->next_ticket = 0;
      FunctionUnit& unit = units_.emplace_back(world_, index, i, service, node_outlets_[index]);
      for (std::size_t replica = 0; replica < node.devices.size(); ++replica) {
        std::vector<Queue*> queues;
        for (const std::size_t port : function.inputs) queues.push_back(inlets[port]->replicas[replica].queue);
        workers_.push_back(&add<Worker>(unit, replica, std::move(queues), device_clocks_, exceptions_));
      }
    }
  }

  void close_books() {
    Result& result = world_.result;
    bool holds_messages = false;
    const MessageVisitor leave_queued = [&](const Message& message) {
      holds_messages = true;
      if (message.lineage) message.lineage->leave_queued();
    };
    const std::int64_t fed = world_.ledger.fed;
    for (Source* source : sources_) source->book_backlog(graph_.until);
    for (const auto& stage : stages_) stage->visit(leave_queued);
    for (const FunctionUnit& unit : units_) unit.visit(leave_queued);
    for (const Queue& queue : queues_) std::ranges::for_each(queue.messages(), leave_queued);

    // An empty batcher's timer is no reason to go on.
    if (sc_core::sc_pending_activity() && (holds_messages || std::ranges::any_of(sources_, &Source::has_more))) {
      result.end = graph_.until;
    } else if (world_.ledger.fed > fed) {
      result.warnings.push_back(fmt::format(
          "the graph stalled at {} ms with full queues, and {} messages were never taken; a function waits for an "
          "input that cannot come, so deepen the queues or even out the rates of its inputs",
          milliseconds(static_cast<double>(result.end)), world_.ledger.fed - fed));
    } else {
      warn_of_stranded_messages();
    }
    warn_of_forgetting();
    result.first_arrival = std::min(result.first_arrival, result.end);
    for (std::size_t i = 0; i < reported_queues_; ++i) result.queues.push_back(queues_[i].statistics());
    std::erase_if(result.links, [](const auto& link) { return link.second.transfer_count == 0; });
    for (std::size_t i = 0; i < result.nodes.size(); ++i) {
      std::ranges::stable_sort(result.nodes[i].calls, {}, &Call::start);
      result.nodes[i].batch_fill = batch_fill(i);
    }
  }

  void warn_of_forgetting() {
    for (const auto& [node, router] : routers_) {
      if (router.strays() == 0) continue;
      world_.result.warnings.push_back(fmt::format(
          "{} keeps the routes of 1,024 transactions, as the original does, and {} messages came later than that; they "
          "may have gone to another replica than their partners, so keep its inputs closer in step",
          in_quotes(graph_.nodes[node].name), router.strays()));
    }
    static_assert(remembered_transactions == 1024 && remembered_exceptions == 1024);
    if (exceptions_.has_forgotten()) {
      world_.result.warnings.emplace_back(
          "only the last 1,024 exceptions are remembered, as in the original, so a late message of an earlier one is "
          "not dropped");
    }
  }

  void warn_of_stranded_messages() {
    std::map<std::string, std::int64_t> held;
    for (const Worker* worker : workers_)
      worker->visit([&](const Message&) { ++held[worker->unit().function().name]; });
    for (const auto& [function, count] : held) {
      world_.result.warnings.push_back(
          fmt::format("{} ends with {} messages that wait for a partner on another input, or for 'collect' to fill",
                      in_quotes(function), count));
    }
  }

  std::optional<double> batch_fill(std::size_t node) const {
    double slots = 0;
    double filled = 0;
    for (auto [stage, end] = batch_stages_.equal_range(node); stage != end; ++stage) {
      slots += static_cast<double>(stage->second->slots());
      filled += static_cast<double>(stage->second->filled_slots());
    }
    return slots > 0 ? std::optional(filled / slots) : std::nullopt;
  }

  World& world_;
  const Graph& graph_;
  std::vector<std::vector<Inlet*>> input_outlets_;
  std::vector<std::vector<std::vector<Inlet*>>> node_outlets_;
  std::deque<Queue> queues_;
  std::size_t reported_queues_ = 0;
  std::deque<Inlet> inlets_;
  std::map<std::size_t, Router> routers_;  // by node
  std::deque<FunctionUnit> units_;
  DeviceClocks device_clocks_;
  ExceptionBoard exceptions_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<Source*> sources_;
  std::vector<const Worker*> workers_;
  std::multimap<std::size_t, const BatchStage*> batch_stages_;  // by node
  std::map<std::pair<DeviceId, DeviceId>, Link*> links_;
};

}  // namespace

Result simulate(const Graph& graph, const ServiceModel& service, std::int64_t kept_records) {
  World world{graph, kept_records, {.first_arrival = end_of_time, .n_mapping = graph.n_mapping}};
  world.result.warnings = graph.warnings;
  {
    // The ledger is complete only when the last message has been destroyed.
    const SimulationContext context;
    Network(world, service).run();
  }
  Result result = std::move(world.result);
  result.fed = world.ledger.fed;
  result.delivered = world.ledger.delivered;
  result.queued = world.ledger.queued;
  result.dropped = world.ledger.dropped;
  result.latency = distribution_of(std::move(world.ledger.latencies));
  return result;
}

}  // namespace npusim::flow
