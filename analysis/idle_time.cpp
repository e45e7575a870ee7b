#include "analysis/idle_time.h"

#include <fmt/format.h>

#include "sim/isa/bells.h"

#include <limits>
#include <utility>

#include "analysis/merge_callers.h"
#include "analysis/steps.h"

namespace npusim {
namespace {

// Stalls pile up only behind a pipe that is stuck on one wait, which then outlasts them and hides them anyway.
constexpr std::size_t max_deferred_stalls = 1024;
constexpr std::int64_t all_stalls = std::numeric_limits<std::int64_t>::max();

}  // namespace

void IdleTime::Lane::idle_until(Cycles time, const Reason& reason) {
  if (time <= accounted) return;
  (reason.cause == IdleCause::QueueFull ? behind_queues[index_of(reason.from)] : (*totals)[reason]) += time - accounted;
  accounted = time;
}

void IdleTime::Lane::blame_queue_time(const std::optional<Reason>& instead) {
  for (std::size_t pipe = 0; pipe < pipe_count; ++pipe) {
    if (behind_queues[pipe] == 0) continue;
    const Reason full_queue{IdleCause::QueueFull, static_cast<Pipe>(pipe)};
    (*totals)[instead.value_or(full_queue)] += std::exchange(behind_queues[pipe], 0);
  }
}

void IdleTime::Lane::settle_stalls(std::int64_t up_to_sequence) {
  for (; !stalls.empty() && stalls.front().sequence <= up_to_sequence; stalls.pop_front()) {
    idle_until(stalls.front().from, {IdleCause::Issue});
    idle_until(stalls.front().to, stalls.front().reason);
  }
}

IdleTime::Reason IdleTime::reason_for(const isa::Instruction& instruction, const StepId& id,
                                      const Dependency& dependency) {
  const SiteId site = sites_.find(id, instruction);
  if (dependency.cause == Cause::QueueFull) return {.cause = IdleCause::QueueFull, .from = dependency.after.pipe};
  if (dependency.cause == Cause::UnitFlag) return {.cause = IdleCause::UnitFlag, .site = site};
  if (ends_pipe(sites_[site].call)) return {IdleCause::Finished};
  if (const auto* wait = std::get_if<isa::WaitFlag>(&instruction.operation))
    return {.cause = IdleCause::Flag, .from = wait->from, .to = wait->to, .site = site};
  if (const auto* lock = std::get_if<isa::Mutex>(&instruction.operation);
      lock != nullptr && dependency.cause == Cause::Flag)
    return {.cause = IdleCause::Flag, .from = dependency.after.pipe, .to = lock->pipe, .site = site};
  if (const auto* wait = std::get_if<isa::CrossCoreWait>(&instruction.operation))
    return {.cause = IdleCause::OtherCore, .id = wait->id, .site = site};
  if (const auto* barrier = std::get_if<isa::Barrier>(&instruction.operation))
    return {.cause = IdleCause::Barrier, .from = barrier->pipe, .site = site};
  if (dependency.cause != Cause::AutoSync) return {IdleCause::Issue};
  return {.cause = IdleCause::Barrier, .from = dependency.after.pipe, .is_implied = true, .site = site};
}

std::string IdleTime::text_of(const Reason& reason) {
  switch (reason.cause) {
    case IdleCause::Flag:
      return fmt::format("flag {}_{}", name_of(reason.from), name_of(reason.to));
    case IdleCause::UnitFlag:
      return "the unit flag";
    case IdleCause::Barrier:
      return fmt::format("{} on PIPE_{}", reason.is_implied ? "an implied wait" : "a barrier", name_of(reason.from));
    case IdleCause::QueueFull:
      return fmt::format("a full {} queue", name_of(reason.from));
    case IdleCause::OtherCore:
      if (isa::is_bell(reason.id)) return "another core (a Matmul message)";
      return fmt::format("another core (flag {})", reason.id);
    case IdleCause::Issue:
      return "the scalar unit's issue";
    case IdleCause::Finished:
      return "the rest of its block";
    case IdleCause::NoBlock:
      break;
  }
  return "the launch, or other blocks";
}

void IdleTime::launch_began(const LaunchBegan& event) {
  machine_ = &event.machine;
  cores_.assign(core_count(*machine_), {});
}

void IdleTime::block_began(const BlockBegan& event) {
  for (std::size_t pipe = 0; pipe < pipe_count; ++pipe)
    lanes_of(event.core)[pipe] = {.accounted = event.time, .totals = &totals_[index_of(event.core.kind)][pipe]};
}

void IdleTime::issued(const Issued& event) {
  auto& lanes = lanes_of(event.id.core);
  if (event.start > event.reached) {
    const Reason reason = reason_for(event.instruction, event.id, event.dependency);
    for (const PipeName& name : all_pipes) {
      if (name.kind != event.id.core.kind) continue;
      Lane& lane = lanes[index_of(name.pipe)];
      if (lane.stalls.size() == max_deferred_stalls) lane.stalls.pop_front();
      lane.stalls.push_back({event.id.sequence, event.reached, event.start, reason});
      if (lane.queued == 0) lane.settle_stalls(all_stalls);
    }
  }
  lanes[index_of(Pipe::Scalar)].accounted = event.end;
  if (const auto pipe = executing_pipe(event)) ++lanes[index_of(*pipe)].queued;
}

void IdleTime::executed(const Executed& event) {
  Lane& lane = lanes_of(event.id.core)[index_of(event.id.pipe)];
  lane.settle_stalls(event.id.sequence);
  if (!is_set(event.instruction.operation)) {
    lane.idle_until(event.reached, {IdleCause::Issue});
    if (event.start > lane.accounted) {
      const Reason reason = reason_for(event.instruction, event.id, event.dependency);
      lane.blame_queue_time(reason);
      lane.idle_until(event.start, reason);
    }
    if (event.done > event.start) lane.blame_queue_time();
    lane.accounted = std::max(lane.accounted, event.done);
  }
  if (--lane.queued == 0) lane.settle_stalls(all_stalls);
}

void IdleTime::block_ended(const BlockEnded& event) {
  lanes_of(event.core)[index_of(Pipe::Scalar)].blame_queue_time();
  for (Lane& lane : lanes_of(event.core)) {
    lane.blame_queue_time(Reason{IdleCause::Finished});
    lane.idle_until(event.time, {IdleCause::Finished});
  }
}

std::vector<PipeIdleTime> IdleTime::pipes(const Statistics& statistics) const {
  std::vector<PipeIdleTime> pipes;
  for (const PipeName& name : all_pipes) {
    PipeIdleTime pipe{name, statistics.mean_busy_cycles(name.kind, name.pipe)};
    if (pipe.busy_cycles == 0) continue;
    const auto cores = static_cast<double>(statistics.cores_used(name.kind));
    const auto add = [&](const Reason& reason, Cycles cycles) {
      const Location location = reason.site ? sites_[*reason.site].location : Location{};
      pipe.shares.push_back({reason.cause, text_of(reason), location, static_cast<double>(cycles) / cores});
    };
    for (const auto& [reason, cycles] : totals_[index_of(name.kind)][index_of(name.pipe)]) add(reason, cycles);
    Cycles without_block = 0;
    for (const auto& [core, activity] : statistics.cores)
      without_block += core.kind == name.kind ? statistics.cycles - activity.active_cycles : 0;
    add({IdleCause::NoBlock}, without_block);
    merge_callers(pipe.shares, &IdleShare::reason);
    pipes.push_back(std::move(pipe));
  }
  return pipes;
}

}  // namespace npusim
