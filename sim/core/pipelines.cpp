#include "sim/core/pipelines.h"

#include <algorithm>
#include <bit>

#include "sim/config/timing.h"
#include "sim/isa/legality.h"

namespace npusim {
namespace {

using Kind = QueuedInstruction::Kind;

std::int64_t depth_of(CoreKind kind, Pipe pipe, const QueueDepths& depths) {
  if (pipe == Pipe::Mte1) return depths.mte1;
  if (pipe == Pipe::Vector) return depths.vector;
  if (pipe == Pipe::Cube) return depths.cube;
  if (pipe == Pipe::Fixpipe) return depths.fixpipe;
  return kind == CoreKind::Cube ? depths.cube_core_dma : depths.vector_core_dma;
}

isa::UnitFlag unit_flag_of(const isa::Operation& operation) {
  if (const auto* op = std::get_if<isa::Mmad>(&operation)) return op->unit_flag;
  if (const auto* op = std::get_if<isa::Fixpipe>(&operation)) return op->unit_flag;
  return isa::UnitFlag::Off;
}

const isa::Pattern& l0c_of(const isa::Footprint& footprint, Pipe pipe) {
  return footprint[pipe == Pipe::Cube ? 0 : 1].pattern;
}

Cost compute_cost(const isa::Operation& operation, const Machine& machine) {
  if (const auto* op = std::get_if<isa::VectorOp>(&operation)) return cost_of(*op, machine);
  if (const auto* op = std::get_if<isa::Mmad>(&operation)) return cost_of(*op, machine);
  return cost_of(std::get<isa::TransposeBlocks>(operation), machine);
}

const isa::Footprint no_footprint;

}  // namespace

Pipelines::Pipelines(const sc_core::sc_module_name& name, CoreId core, LaunchState& state, DataPath& data,
                     MemorySystem& memory, CrossCoreFlags& cross_core, std::function<void()> moved)
    : sc_module(name),
      core_(core),
      state_(state),
      data_(data),
      cross_core_(cross_core),
      moved_(std::move(moved)),
      unit_flags_(state.machine.l0c_bytes),
      flag_cycles_(state.machine.timing->sync.flag_cycles) {
  for (const Pipe pipe : {Pipe::Mte1, Pipe::Mte2, Pipe::Mte3, Pipe::Vector, Pipe::Cube, Pipe::Fixpipe}) {
    if (!isa::has_pipe(core.kind, pipe)) continue;
    const std::string label(name_of(pipe));
    auto& unit = units_[index_of(pipe)];
    unit =
        std::make_unique<PipeUnit>(label.c_str(), core, pipe, depth_of(core.kind, pipe, state.machine.timing->queues));
    if (pipe != Pipe::Mte2 && pipe != Pipe::Mte3 && pipe != Pipe::Fixpipe) continue;
    unit->engine =
        std::make_unique<DmaEngine>((label + "_engine").c_str(), core, state.machine, state.memory,
                                    [this, &unit](const GmTiming& timing) { finish_transfer(*unit, timing); });
    unit->engine->socket.bind(memory.socket);
  }
}

void Pipelines::advance(Pipe pipe) {
  wake(pipe);
  while (awake_ != 0) {
    PipeUnit* unit = units_[std::countr_zero(awake_)].get();
    awake_ &= awake_ - 1;
    while (unit != nullptr && unit->has_waiting() && !unit->is_transferring() && step(*unit)) {
    }
  }
}

bool Pipelines::step(PipeUnit& unit) {
  QueuedInstruction& next = unit.front();
  if (next.kind >= Kind::Compute) return step_work(unit, next);
  Moment start = unit.reached();
  if (next.kind != Kind::Wait) {
    if (next.kind != Kind::Nothing) unit.await_completion(start, Cause::Drain);
    step_sync(unit, next, nullptr, start);
    return true;
  }
  const auto& wait = *std::get_if<isa::WaitFlag>(&next.instruction.operation);
  Fifo<Signal>& sets = flag(wait.from, wait.to, wait.id);
  if (sets.empty()) return false;
  const Signal signal = sets.pop();
  const StepId set{core_, wait.from, signal.sequence};
  start.not_before(signal.time, Cause::Flag, set);
  step_sync(unit, next, &set, start);
  return true;
}

void Pipelines::step_sync(PipeUnit& unit, QueuedInstruction& next, const StepId* signal, Moment start) {
  const Cycles done = start.time + (next.kind == Kind::Set ? flag_cycles_ : 0);
  for (Observer* observer : state_.step_observers) {
    observer->executed({next.instruction,
                        no_footprint,
                        unit.step(next.sequence),
                        start.dependency,
                        unit.reached().time,
                        start.time,
                        start.time,
                        done,
                        std::nullopt,
                        {},
                        {signal, signal != nullptr ? 1U : 0U}});
  }
  unit.start(start.time);
  const isa::Operation& operation = next.instruction.operation;
  if (const auto* set = std::get_if<isa::SetFlag>(&operation)) {
    flag(set->from, set->to, set->id).push({done, next.sequence});
    wake(set->to);
  } else if (const auto* cross = std::get_if<isa::CrossCoreSet>(&operation)) {
    cross_core_.set(*cross, unit.step(next.sequence), start.time, next.instruction.source);
  } else {
    unit.hold(start.time, start.time);
  }
  unit.retire(done);
}

bool Pipelines::step_work(PipeUnit& unit, QueuedInstruction& next) {
  const Machine& machine = state_.machine;
  const isa::Operation& operation = next.instruction.operation;
  const bool has_unit_flag = unit_flag_of(operation) != isa::UnitFlag::Off;
  const bool needs_footprint =
      next.kind != Kind::Compute || has_unit_flag || data_.is_active() || !state_.step_observers.empty();
  std::optional<isa::Footprint> computed;
  const isa::Footprint& footprint = needs_footprint ? computed.emplace(isa::footprint_of(operation)) : no_footprint;
  if (has_unit_flag && !unit_flags_.is_ready(l0c_of(footprint, unit.pipe()), unit.pipe())) return false;

  Moment start = unit.reached();
  const Cycles reached = start.time;
  if (next.follows_barrier) unit.await_completion(start, Cause::AutoSync);
  // For a transfer to GM this is only the port's time, the least that it can take.
  const bool needs_cost = next.kind == Kind::LocalTransfer || has_unit_flag;
  const Cost cost = next.kind == Kind::Compute ? compute_cost(operation, machine)
                    : needs_cost               ? transfer_cost(operation, footprint, machine)
                                               : Cost{};
  unit.signals.clear();
  if (has_unit_flag)
    unit_flags_.follow(l0c_of(footprint, unit.pipe()), unit.pipe(), cost.occupancy, start, unit.signals);

  if (next.kind == Kind::GmTransfer) {
    // The unit flag lets a step start before the transfer that it follows was timed, which is in SystemC's past.
    unit.start(std::max(start.time, current_cycle()));
    unit.transfer_reached = reached;
    unit.transfer_dependency = start.dependency;
    unit.transfer_footprint = footprint;
    unit.engine->send(operation, footprint, next.start);
    return true;
  }
  unit.start(start.time);
  const Cycles end = start.time + cost.occupancy;
  complete(unit, {next.instruction,
                  footprint,
                  unit.step(next.sequence),
                  start.dependency,
                  reached,
                  start.time,
                  end,
                  end + cost.latency,
                  next.kind == Kind::Compute ? std::nullopt : local_traffic_of(operation, footprint),
                  {.bank_conflicts = cost.bank_conflicts, .padding = cost.padding},
                  unit.signals});
  return true;
}

void Pipelines::finish_transfer(PipeUnit& unit, const GmTiming& timing) {
  if (state_.stopped()) return;
  state_.guarded([&] {
    const QueuedInstruction& transfer = unit.front();
    const Cycles end = transfer.start + timing.occupancy;
    data_.notice(unit.transfer_footprint);
    complete(unit, {transfer.instruction, unit.transfer_footprint, unit.step(transfer.sequence),
                    unit.transfer_dependency, unit.transfer_reached, transfer.start, end, end + timing.latency,
                    timing.traffic, timing.losses, unit.signals});
    advance(unit.pipe());
    moved_();
  });
}

void Pipelines::complete(PipeUnit& unit, const Executed& event) {
  if (data_.is_active()) data_.execute(event.instruction, event.footprint);
  for (Observer* observer : state_.options.observers) observer->executed(event);
  if (unit_flag_of(event.instruction.operation) == isa::UnitFlag::Last) {
    // L0C is free once the fixpipe has read it, but full only when the Mmad's results have landed.
    const bool fills = unit.pipe() == Pipe::Cube;
    unit_flags_.hand_over(l0c_of(event.footprint, unit.pipe()), event.id, event.start, fills ? event.done : event.end);
    wake(fills ? Pipe::Fixpipe : Pipe::Cube);
  }
  unit.hold(event.end, event.done);
  unit.retire(event.done);
}

bool Pipelines::is_settled() const {
  return std::ranges::all_of(units_, [](const auto& unit) { return !unit || unit->is_settled(); });
}

void Pipelines::await_completion(Moment& moment) const {
  for (const auto& unit : units_) {
    if (unit) unit->await_completion(moment, Cause::Drain);
  }
}

}  // namespace npusim
