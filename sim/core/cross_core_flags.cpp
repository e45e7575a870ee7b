#include "sim/core/cross_core_flags.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/timing.h"

namespace npusim {

using isa::CrossCoreMode;

namespace {

int id_of(int counter) { return counter < isa::cross_core_ids ? counter : counter - isa::cross_core_ids; }

}  // namespace

CrossCoreFlags::CrossCoreFlags(LaunchState& state, std::vector<std::vector<CoreId>> blocks,
                               std::int64_t launched_blocks)
    : state_(state),
      blocks_(std::move(blocks)),
      launched_blocks_(launched_blocks),
      endpoints_(core_count(state.machine)) {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    for (const CoreId core : blocks_[block]) endpoint(core).block = block;
  }
}

void CrossCoreFlags::listen(CoreId core, std::function<void()> released) {
  endpoint(core).released = std::move(released);
}

CrossCoreFlags::Meeting& CrossCoreFlags::meeting_of(const isa::CrossCoreSet& op, CoreId sender) {
  const bool is_chip_wide = op.mode == CrossCoreMode::AllOfKind;
  const std::size_t block = is_chip_wide ? 0 : endpoint(sender).block;
  // A meeting is of one block, or of so many cores.
  const std::size_t key =
      (((is_chip_wide ? op.cores : block) * 3 + index_of(op.mode)) * 2 + index_of(sender.kind)) * isa::cross_core_ids +
      op.id;
  const auto [found, is_new] = meetings_.try_emplace(key);
  Meeting& meeting = found->second;
  if (!is_new) return meeting;
  for (const auto& cores : is_chip_wide ? std::span(blocks_) : std::span(blocks_).subspan(block, 1)) {
    for (const CoreId core : cores) {
      if (op.cores != 0 && std::ssize(meeting.senders) == op.cores) break;
      if (core.kind == sender.kind) meeting.senders.push_back(core);
      if ((core.kind == sender.kind) != (op.mode == CrossCoreMode::CubeVectors)) meeting.receivers.push_back(core);
    }
  }
  meeting.id = op.id;
  meeting.arrivals.resize(meeting.senders.size());
  return meeting;
}

void CrossCoreFlags::set(const isa::CrossCoreSet& op, const StepId& step, Cycles time, SourceLine source) {
  if (isa::is_bell(op.id) || op.mode == CrossCoreMode::Pair) return signal_partner(op, step, time, source);
  if (op.mode == CrossCoreMode::AllOfKind && launched_blocks_ > std::ssize(blocks_)) {
    state_.report({FaultKind::Deadlock,
                   fmt::format("a barrier over all cores would hang: only {} of the launch's {} blocks run at once; "
                               "launch at most {} blocks",
                               blocks_.size(), launched_blocks_, blocks_.size()),
                   {Location::of(source)}});
    return state_.stop();
  }
  Meeting& meeting = meeting_of(op, step.core);
  Fifo<Arrival>& arrivals = meeting.arrivals[std::ranges::find(meeting.senders, step.core) - meeting.senders.begin()];
  if (arrivals.empty()) ++meeting.arrived;
  arrivals.push({time, step, source});
  if (meeting.arrived == meeting.senders.size()) release(meeting);
}

std::optional<CoreId> CrossCoreFlags::partner_of(CoreId core, int vector) const {
  const std::vector<CoreId>& block = blocks_[endpoint(core).block];
  const std::size_t place = core.kind == CoreKind::Cube ? 1 + vector : 0;
  if (place >= block.size() || block[place].kind == core.kind) return std::nullopt;
  return block[place];
}

void CrossCoreFlags::signal_partner(const isa::CrossCoreSet& op, const StepId& step, Cycles time, SourceLine source) {
  const bool is_bell = isa::is_bell(op.id);
  const std::optional<CoreId> other =
      partner_of(step.core, is_bell ? isa::vector_of_bell(op.id) : op.id / isa::cross_core_ids);
  if (!other) return;
  const int sender = step.core.kind == CoreKind::Vector ? step.core.index % 2 : 0;
  const int counter = counter_of(
      {.id = is_bell ? op.id : op.id % isa::cross_core_ids + sender * isa::cross_core_ids, .is_paired = true});
  const SyncTiming& sync = state_.machine.timing->sync;
  const Cycles delay = state_.machine.architecture().has_pair_flags ? sync.pair_cycles : sync.cross_core_cycles;
  endpoint(*other).counters[counter].push({time + delay, step, source, {step}});
  endpoint(*other).released();
}

Cycles CrossCoreFlags::next_release(CoreId core, int counter) const {
  return is_set(core, counter) ? endpoint(core).counters[counter].items().front().time
                               : std::numeric_limits<Cycles>::max();
}

void CrossCoreFlags::release(Meeting& meeting) {
  Release release;
  for (Fifo<Arrival>& arrivals : meeting.arrivals) {
    const Arrival arrival = arrivals.pop();
    if (arrivals.empty()) --meeting.arrived;
    if (!state_.step_observers.empty()) release.sets.push_back(arrival.step);
    if (arrival.time < release.time) continue;
    release.time = arrival.time;
    release.last = arrival.step;
    release.source = arrival.source;
  }
  release.time += state_.machine.timing->sync.cross_core_cycles;
  // A released pipe may set this flag again at once.
  for (const CoreId core : meeting.receivers) endpoint(core).counters[meeting.id].push(release);
  for (const CoreId core : meeting.receivers) endpoint(core).released();
}

CrossCoreFlags::Release CrossCoreFlags::take(CoreId core, int counter, Cycles time) {
  if (counter < flag_counters) check_counter(core, counter, time);
  return endpoint(core).counters[counter].pop();
}

void CrossCoreFlags::check_counter(CoreId core, int counter, Cycles time) {
  const std::span<const Release> counted = endpoint(core).counters[counter].items();
  if (counted.size() <= isa::cross_core_counter_limit || counted[isa::cross_core_counter_limit].time > time) return;
  state_.report({FaultKind::Flag,
                 fmt::format("cross-core flag {} of {} is set more than {} times without a wait, which overflows its "
                             "counter; make the setter wait for the waiter",
                             id_of(counter), name_of(core), isa::cross_core_counter_limit),
                 {Location::of(counted[isa::cross_core_counter_limit].source)}});
}

void CrossCoreFlags::check_leftovers() {
  for (const auto& cores : blocks_) {
    for (const CoreId core : cores) {
      for (int counter = 0; counter < flag_counters; ++counter) {
        check_counter(core, counter, std::numeric_limits<Cycles>::max());
        if (is_set(core, counter))
          report_leftover(counter, core, endpoint(core).counters[counter].items().back().source);
      }
    }
  }
  for (const auto& [key, meeting] : meetings_) {
    for (const Fifo<Arrival>& arrivals : meeting.arrivals) {
      if (!arrivals.empty() && !meeting.receivers.empty())
        report_leftover(meeting.id, meeting.receivers.front(), arrivals.items().back().source);
    }
  }
}

void CrossCoreFlags::report_leftover(int counter, CoreId receiver, SourceLine set) {
  const int id = id_of(counter);
  if (!state_.options.keep_going) return;
  state_.report({FaultKind::State,
                 fmt::format("cross-core flag {} is set more often than {} waits for it, and would let a wait of the "
                             "next kernel pass too early; add the missing CrossCoreWaitFlag({})",
                             id, name_of(receiver), id),
                 {Location::of(set)}});
}

std::vector<CoreId> CrossCoreFlags::missing_setters(CoreId core, const isa::CrossCoreWait& wait) const {
  std::vector<CoreId> missing;
  if (wait.is_paired) {
    if (const std::optional<CoreId> other = partner_of(core, wait.id / isa::cross_core_ids)) missing.push_back(*other);
    return missing;
  }
  for (const auto& [key, meeting] : meetings_) {
    if (meeting.id != wait.id || std::ranges::find(meeting.receivers, core) == meeting.receivers.end()) continue;
    for (std::size_t i = 0; i < meeting.senders.size(); ++i) {
      if (meeting.arrivals[i].empty()) missing.push_back(meeting.senders[i]);
    }
  }
  return missing;
}

}  // namespace npusim
