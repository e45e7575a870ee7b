#include "flow/worker.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace npusim::flow {
namespace {

Lineage::Ptr joint_lineage(const std::vector<Message>& messages) {
  if (messages.size() == 1) return messages.front().lineage;
  std::vector<Lineage::Ptr> parents;
  parents.reserve(messages.size());
  for (const Message& message : messages) parents.push_back(message.lineage);
  return Lineage::join(std::move(parents));
}

const Message& fullest(const Group& inputs) {
  return *std::ranges::max_element(inputs, {}, [](const Message& input) { return input.batch + input.padding; });
}

}  // namespace

FunctionUnit::FunctionUnit(World& world, std::size_t node, std::size_t function, const ServiceModel& service,
                           const std::vector<std::vector<Inlet*>>& outlets)
    : world_(world), node_(node), function_(function), service_(service), outlets_(outlets) {}

const FunctionUnit::Cost& FunctionUnit::cost_of(const Group& inputs) {
  decltype(costs_)::key_type key{{}, fullest(inputs).batch + fullest(inputs).padding};
  for (const Message& input : inputs) key.first.push_back(input.tensor);
  if (const auto found = costs_.find(key); found != costs_.end()) return found->second;

  std::vector<TensorType> types;
  for (const Message& input : inputs) types.push_back(input.tensor->type);
  Cost cost = work_out_cost(types, key.second);
  cost.shape = stats().shapes.size();
  stats().shapes.push_back({function_, std::move(types), cost.time});
  return costs_.emplace(std::move(key), std::move(cost)).first->second;
}

FunctionUnit::Cost FunctionUnit::work_out_cost(std::vector<TensorType> types, std::int64_t rows) const {
  Cost cost;
  for (const std::size_t index : function().works) {
    const Work& work = world_.graph.works[index];
    Nanoseconds time = work.fixed + work.per_message * rows;
    if (work.kind != Work::Kind::Fixed) {
      Service service = service_(work, types);
      time += service.time;
      if (!service.outputs.empty()) types = std::move(service.outputs);
    }
    cost.time = std::min(cost.time + time, end_of_time);
  }
  for (std::size_t i = 0; i < function().outputs.size(); ++i) {
    TensorType type = function().output.value_or(types[i < types.size() ? i : 0]);
    if (node().balance_scatter && function().balance && !function().output && type.rank() > 0) {
      type.shape[0] = ceil_div(type.shape[0], function().balance->cell_count());
    }
    cost.outputs.push_back(world_.payloads.intern(type));
  }
  return cost;
}

void FunctionUnit::release(std::int64_t ticket, Results results, DeviceId from) {
  if (ticket < 0) return post(results, from);
  early_.emplace(ticket, std::pair(std::move(results), from));
  for (auto first = early_.begin(); first != early_.end() && first->first == next_ticket_; ++next_ticket_) {
    post(first->second.first, first->second.second);
    first = early_.erase(first);
  }
}

void FunctionUnit::post(const Results& results, DeviceId from) {
  for (const auto& [port, message] : results) outbox_.post(outlets_[port], message, from);
}

void FunctionUnit::drop(const Message& message, DropReason reason) {
  flow::drop(message, reason, stats().drops);
  world_.result.end = now();
  if (message.ticket >= 0) release(message.ticket, {}, anywhere);
}

void FunctionUnit::visit(const MessageVisitor& visitor) const {
  outbox_.visit(visitor);
  for (const auto& [ticket, waiting] : early_) {
    for (const auto& [port, message] : waiting.first) visitor(message);
  }
}

Worker::Worker(const sc_core::sc_module_name& name, World& world, FunctionUnit& unit, std::size_t replica,
               std::vector<Queue*> queues, DeviceClocks& devices, ExceptionBoard& exceptions)
    : Stage(name, world),
      unit_(unit),
      replica_(replica),
      device_(unit.node().devices[replica]),
      device_free_at_(devices[device_]),
      exceptions_(exceptions),
      reader_(*this, std::move(queues), unit.function().stream_input, world.graph.alignment, exceptions,
              [&unit](const Message& message, DropReason reason) { unit.drop(message, reason); }) {
  world.result.devices.try_emplace(device_);
}

void Worker::step() {
  while (true) {
    if (!running_.empty() && ends_at_ <= now()) finish();
    const bool has_room = unit_.outbox().flush(*this);
    if (!running_.empty()) return wake_at(first_tick(ends_at_));
    if (!has_room) return;
    std::optional<Group> inputs = reader_.read();
    if (!inputs) break;
    begin(std::move(*inputs));
  }
  // A message that the reader dropped may have let later results go.
  unit_.outbox().flush(*this);
  if (const auto deadline = reader_.aligner().deadline()) wake_at(second_tick(*deadline));
}

void Worker::begin(Group inputs) {
  auto empty = std::ranges::find_if(inputs, [](const Message& input) { return input.return_code != 0; });
  if (empty == inputs.end()) empty = std::ranges::find(inputs, nullptr, &Message::tensor);
  if (empty != inputs.end()) return pass_on(inputs, *empty);

  cost_ = &unit_.cost_of(inputs);
  const Nanoseconds start = device_ == host ? now() : std::max(now(), device_free_at_);
  ends_at_ = device_free_at_ = std::min(start + cost_->time, end_of_time + 1);
  running_ = std::move(inputs);
  if (start > world_.graph.until) return;

  const Call call{.ready = std::ranges::max_element(running_, {}, &Message::queued_at)->queued_at,
                  .start = start,
                  .end = ends_at_,
                  .batch = fullest(running_).batch,
                  .padding = fullest(running_).padding,
                  .function = static_cast<std::int32_t>(unit_.index()),
                  .replica = static_cast<std::int32_t>(replica_),
                  .transaction = running_.front().transaction,
                  .shape = static_cast<std::int32_t>(cost_->shape)};
  const auto busy = static_cast<double>(std::min(ends_at_, world_.graph.until) - start);
  NodeResult& stats = unit_.stats();
  if (world_.keeps(stats.calls)) stats.calls.push_back(call);
  ++stats.call_count;
  ++stats.shapes[cost_->shape].calls;
  stats.messages += call.batch;
  stats.padding += call.padding;
  stats.busy += busy;
  stats.waiting += static_cast<double>(start - call.ready);
  DeviceResult& device = world_.result.devices[device_];
  device.busy += busy;
  ++device.calls;
}

// A call that lacks a tensor launches nothing. It hands the error or the empty message to every output.
void Worker::pass_on(const Group& inputs, const Message& empty) {
  Message result = empty.error(empty.return_code);
  result.flags = empty.flags;
  const bool is_error = empty.return_code != 0;
  if (is_error) ++unit_.stats().errors;
  for (const Message& input : inputs) {
    if (!is_error && input.tensor == nullptr) continue;
    flow::drop(input, is_error && !empty.is_placeholder ? DropReason::Error : DropReason::Incomplete,
               unit_.stats().drops);
  }
  if (!is_error) result.lineage = joint_lineage(inputs);

  FunctionUnit::Results results;
  for (const std::size_t port : unit_.function().outputs) results.emplace_back(port, result);
  unit_.release(inputs.front().ticket, std::move(results), device_);
}

void Worker::finish() {
  const Group inputs = std::exchange(running_, {});
  world_.result.end = now();
  Message result = inputs.front();
  if (raise(result.transaction)) {
    for (const Message& input : inputs) unit_.drop(input, DropReason::Exception);
    return;
  }
  result.batch = 1;
  result.padding = 0;
  result.lineage = joint_lineage(inputs);
  for (const Message& input : inputs) {
    result.flags = {result.flags.eos || input.flags.eos, result.flags.seg || input.flags.seg};
  }
  FunctionUnit::Results results;
  if (collect(result)) add_results(std::move(result), results);
  unit_.release(inputs.front().ticket, std::move(results), device_);
}

bool Worker::raise(std::int64_t transaction) {
  const std::vector<Raise>& raises = unit_.function().raises;
  const auto found = std::ranges::find_if(raises, [&](const Raise& rule) {
    return rule.every > 0 ? transaction % rule.every == 0 : transaction == rule.transaction;
  });
  if (found == raises.end()) return false;
  if (!exceptions_.raise(transaction)) return true;

  Result& result = world_.result;
  ++result.exception_count;
  if (world_.keeps(result.exceptions)) {
    result.exceptions.push_back({unit_.function().name, now(), transaction, found->code, found->context});
  }
  for (NodeResult& node : result.nodes) {
    if (&node != &unit_.stats() || node.functions.size() > 1) ++node.exceptions_told;
  }
  return true;
}

// Returns whether the call completes a collection, which `result` then stands for.
bool Worker::collect(Message& result) {
  const Function& function = unit_.function();
  if (function.collect == 1) return true;
  const std::int64_t key = function.stream_input ? 0 : result.transaction;
  std::vector<Message>& held = collected_[key];
  held.push_back(result);
  if (std::ssize(held) < function.collect) return false;
  result.lineage = joint_lineage(held);
  result.start = held.front().start;
  collected_.erase(key);
  return true;
}

void Worker::add_results(Message result, FunctionUnit::Results& results) const {
  const Function& function = unit_.function();
  const auto add = [&] {
    for (std::size_t i = 0; i < function.outputs.size(); ++i) {
      result.tensor = cost_->outputs[i];
      results.insert(results.end(), static_cast<std::size_t>(function.emit), {function.outputs[i], result});
    }
  };
  if (!function.balance) return add();

  const Balance& balance = *function.balance;
  const auto add_at = [&](std::int64_t cell) {
    result.data_label = balance.data_label(cell);
    result.route_label = balance.route_label(cell);
    add();
  };
  if (!balance.cells.empty()) {
    std::ranges::for_each(balance.cells, add_at);
  } else if (unit_.node().balance_scatter) {
    for (std::int64_t cell = 0; cell < balance.cell_count(); ++cell) add_at(cell);
  } else if (result.data_label >= 1 && result.data_label <= balance.cell_count()) {
    add_at(result.data_label - 1);
  } else {
    throw InputError(fmt::format(
        "{}: {} got a message with data label {}, which is no cell of its {}x{} matrix; list its 'cells', or scatter "
        "over the same matrix first",
        function.place, in_quotes(function.name), result.data_label, balance.rows, balance.cols));
  }
}

void Worker::visit(const MessageVisitor& visitor) const {
  reader_.aligner().visit(visitor);
  std::ranges::for_each(running_, visitor);
  for (const auto& [transaction, held] : collected_) std::ranges::for_each(held, visitor);
}

}  // namespace npusim::flow
