#include "sim/core/pipelines.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/config/timing.h"
#include "sim/isa/legality.h"

namespace npusim {
namespace {

using Kind = Decoded::Kind;

std::int64_t depth_of(CoreKind kind, Pipe pipe, const QueueDepths& depths) {
  if (pipe == Pipe::Mte1) return depths.mte1;
  if (pipe == Pipe::Vector) return depths.vector;
  if (pipe == Pipe::Cube) return depths.cube;
  if (pipe == Pipe::Fixpipe) return depths.fixpipe;
  return kind == CoreKind::Cube ? depths.cube_core_dma : depths.vector_core_dma;
}

const isa::Pattern& l0c_of(const isa::Footprint& footprint, Pipe pipe) {
  return footprint[pipe == Pipe::Cube ? 0 : 1].pattern;
}

bool fills_l1(const isa::Footprint& footprint) { return footprint[0].pattern.base.space == Space::L1; }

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
      l1_fills_(state.machine.timing->memory.l1_bytes_per_cycle),
      mutexes_(state.machine.architecture().mutexes),
      flag_cycles_(state.machine.timing->sync.flag_cycles),
      barrier_cycles_(state.machine.timing->sync.vector_barrier_cycles) {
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
  // A set of this core's may release another core, whose own set comes straight back here.
  if (std::exchange(is_advancing_, true)) return;
  while (awake_ != 0) {
    PipeUnit* unit = units_[std::countr_zero(awake_)].get();
    awake_ &= awake_ - 1;
    while (unit != nullptr && unit->has_waiting() && !unit->is_transferring() && step(*unit)) {
    }
  }
  is_advancing_ = false;
}

void Pipelines::hear_from_others() {
  if (awaiting_others_ == 0) return;
  awake_ |= std::exchange(awaiting_others_, 0);
  advance(Pipe::Scalar);
  moved_();
}

bool Pipelines::step(PipeUnit& unit) {
  const QueuedInstruction& next = unit.front();
  const Kind kind = next.decoded->kind;
  if (kind >= Kind::Compute) return step_work(unit, next);
  if (kind == Kind::Lock) return step_lock(unit, next);
  if (kind == Kind::CrossCoreWait) return step_cross_core_wait(unit, next);
  Moment start = unit.reached();
  if (kind != Kind::Wait) {
    const bool is_vector_barrier = kind == Kind::Barrier && unit.pipe() == Pipe::Vector;
    if (kind != Kind::Nothing) unit.await_completion(start, Cause::Drain, is_vector_barrier ? barrier_cycles_ : 0);
    step_sync(unit, next, {}, start);
    return true;
  }
  const auto& wait = *std::get_if<isa::WaitFlag>(&next.decoded->instruction.operation);
  Flag& awaited = flag(wait.from, wait.to, wait.id);
  if (!awaited.is_set()) return false;
  const Flag::Signal signal = awaited.take();
  const StepId set{core_, wait.from, signal.sequence};
  start.not_before(signal.time, Cause::Flag, set);
  step_sync(unit, next, {&set, 1}, start);
  return true;
}

bool Pipelines::step_lock(PipeUnit& unit, const QueuedInstruction& next) {
  const auto& lock = std::get<isa::Mutex>(next.decoded->instruction.operation);
  if (!mutexes_.can_lock(lock)) return false;
  Moment start = unit.reached();
  const std::optional<Mutexes::Release> release = mutexes_.lock(lock);
  if (release) start.not_before(release->time, Cause::Flag, release->unlock);
  step_sync(unit, next, release ? std::span(&release->unlock, 1) : std::span<const StepId>(), start);
  return true;
}

bool Pipelines::step_cross_core_wait(PipeUnit& unit, const QueuedInstruction& next) {
  const int counter = CrossCoreFlags::counter_of(std::get<isa::CrossCoreWait>(next.decoded->instruction.operation));
  if (!cross_core_.is_set(core_, counter)) {
    awaiting_others_ |= 1U << index_of(unit.pipe());
    return false;
  }
  Moment start = unit.reached();
  const CrossCoreFlags::Release release = cross_core_.take(core_, counter, start.time);
  start.not_before(release.time, Cause::CrossCore, release.last);
  step_sync(unit, next, release.sets, start);
  return true;
}

void Pipelines::step_sync(PipeUnit& unit, const QueuedInstruction& next, std::span<const StepId> signals,
                          const Moment& start) {
  const isa::Instruction& instruction = next.decoded->instruction;
  const Cycles done =
      start.time + (next.decoded->kind == Kind::Set || next.decoded->kind == Kind::Unlock ? flag_cycles_ : 0);
  for (Observer* observer : state_.step_observers) {
    observer->executed({instruction,
                        no_footprint,
                        unit.step(next.sequence),
                        start.dependency,
                        unit.reached().time,
                        start.time,
                        start.time,
                        done,
                        std::nullopt,
                        {},
                        signals});
  }
  unit.start(start.time);
  if (const auto* set = std::get_if<isa::SetFlag>(&instruction.operation)) {
    flag(set->from, set->to, set->id).set({done, next.sequence});
    wake(set->to);
  } else if (const auto* cross = std::get_if<isa::CrossCoreSet>(&instruction.operation)) {
    cross_core_.set(*cross, unit.step(next.sequence), start.time, instruction.source);
  } else if (next.decoded->kind == Kind::Unlock) {
    const auto& unlock = std::get<isa::Mutex>(instruction.operation);
    if (const std::optional<Pipe> turn = mutexes_.unlock(unlock, {done, unit.step(next.sequence)})) wake(*turn);
  } else {
    unit.hold(start.time, start.time);
    const auto* barrier = std::get_if<isa::Barrier>(&instruction.operation);
    if (barrier != nullptr && barrier->clears_unit_flags) {
      unit_flags_.clear(next.sequence);
      wake(Pipe::Cube);
    }
  }
  unit.retire(done);
}

bool Pipelines::step_work(PipeUnit& unit, const QueuedInstruction& next) {
  const Decoded& work = *next.decoded;
  const bool has_unit_flag = work.unit_flag != isa::UnitFlag::Off;
  const isa::Operation& operation = work.instruction.operation;
  const bool needs_footprint =
      work.kind != Kind::Compute || has_unit_flag || data_.is_active() || !state_.step_observers.empty();
  const isa::Footprint footprint = needs_footprint ? isa::footprint_of(operation) : isa::Footprint();
  if (has_unit_flag && !unit_flags_.is_ready(l0c_of(footprint, work.pipe), work.pipe)) return false;

  Moment start = unit.reached();
  const Cycles reached = start.time;
  if (next.follows_barrier) unit.await_completion(start, Cause::AutoSync, barrier_cycles_);
  unit.signals.clear();
  if (has_unit_flag)
    unit_flags_.follow(l0c_of(footprint, work.pipe), work.pipe, work.cost.occupancy, start, unit.signals);

  if (work.kind == Kind::GmTransfer) {
    // The unit flag lets a step start before the transfer that it follows was timed, which is in SystemC's past.
    unit.start(std::max(start.time, current_cycle()));
    unit.transfer_reached = reached;
    unit.transfer_dependency = start.dependency;
    unit.transfer_footprint = footprint;
    if (fills_l1(footprint)) l1_fills_.begin(next.start);
    unit.engine->send(operation, footprint, next.start);
    return true;
  }
  unit.start(start.time);
  const Cycles l1_conflicts = work.pipe == Pipe::Mte1 ? l1_fills_.delay_of(start.time, work.cost.occupancy) : 0;
  const Cycles end = start.time + work.cost.occupancy + l1_conflicts;
  complete(unit, work,
           {work.instruction,
            footprint,
            unit.step(next.sequence),
            start.dependency,
            reached,
            start.time,
            end,
            end + work.cost.latency,
            work.kind == Kind::Compute ? std::nullopt : local_traffic_of(operation, footprint),
            {.bank_conflicts = work.cost.bank_conflicts, .padding = work.cost.padding},
            unit.signals});
  return true;
}

void Pipelines::finish_transfer(PipeUnit& unit, const GmTiming& timing) {
  if (state_.stopped()) return;
  state_.guarded([&] {
    const QueuedInstruction& transfer = unit.front();
    const Decoded& work = *transfer.decoded;
    const Cycles end = transfer.start + timing.occupancy;
    data_.notice(unit.transfer_footprint);
    if (fills_l1(unit.transfer_footprint)) l1_fills_.end(timing.traffic.bytes, transfer.start, end);
    complete(unit, work,
             {work.instruction, unit.transfer_footprint, unit.step(transfer.sequence), unit.transfer_dependency,
              unit.transfer_reached, transfer.start, end, end + timing.latency, timing.traffic, timing.losses,
              unit.signals});
    advance(unit.pipe());
    moved_();
  });
}

void Pipelines::complete(PipeUnit& unit, const Decoded& work, const Executed& event) {
  // What steers a vector function may be overwritten by it, so observers see UB as the function finds it.
  if (data_.is_active() && !work.program) data_.execute(work.instruction, event.footprint);
  for (Observer* observer : state_.options.observers) observer->executed(event);
  if (data_.is_active() && work.program) data_.execute(work.instruction, event.footprint);
  if (work.unit_flag == isa::UnitFlag::Last) {
    // L0C is free once the fixpipe has read it, but full only when the Mmad's results have landed.
    const bool fills = work.pipe == Pipe::Cube;
    unit_flags_.hand_over(l0c_of(event.footprint, work.pipe), event.id, event.start, fills ? event.done : event.end);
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
