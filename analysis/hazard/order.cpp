#include "analysis/hazard/order.h"

#include <algorithm>

#include "analysis/steps.h"
#include "sim/isa/bells.h"
#include "sim/isa/calls.h"

namespace npusim::hazard {
namespace {

constexpr std::size_t l0c_read = pipe_count;
constexpr std::size_t raw_store = pipe_count + 1;

void join(Progress& into, const Progress& from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

void join(std::vector<Progress>& into, const std::vector<Progress>& from) {
  for (std::size_t slot = 0; slot < into.size(); ++slot) join(into[slot], from[slot]);
}

using News = std::shared_ptr<const std::vector<Progress>>;

News joined(const News& first, const News& second) {
  if (!first || !second || first == second) return first ? first : second;
  std::vector<Progress> both = *first;
  join(both, *second);
  if (both == *first) return first;
  return both == *second ? second : std::make_shared<const std::vector<Progress>>(std::move(both));
}

}  // namespace

void Clock::join(const Clock& other) {
  hazard::join(own, other.own);
  if (has_pipes_news || other.has_pipes_news) {
    has_pipes_news = true;
    others = joined(others, other.others);
    return;
  }
  if (other.others_heard_at <= others_heard_at) return;
  others = other.others;
  others_heard_at = other.others_heard_at;
}

void Clock::complete(Pipe pipe, std::int64_t sequence) {
  own[index_of(pipe)] = std::max(own[index_of(pipe)], sequence);
  if (pipe == Pipe::Fixpipe) own[l0c_read] = std::max(own[l0c_read], sequence);
}

void Order::CoreState::learn(const Clock& clock) {
  scalar().join(clock);
  ++lessons;
}

Clock Order::CoreState::drained(Pipe pipe) const {
  Clock clock = pipes[index_of(pipe)].clock;
  clock.complete(pipe, pipes[index_of(pipe)].last_executed);
  if (pipe == Pipe::Scalar) clock.own[raw_store] = pipes[index_of(pipe)].last_executed;
  return clock;
}

void Order::begin_launch(const LaunchBegan& event) {
  machine_ = &event.machine;
  auto_sync_ = event.launch.auto_sync;
  ++launch_;
  has_waves_ = false;
  cores_.clear();
  releases_.clear();
}

void Order::begin_block(const BlockBegan& event) {
  has_waves_ = has_waves_ || next_step(event.core).sequence > 0;
  cores_[event.core].place = event.place;
}

void Order::issue(const Issued& event) {
  CoreState& core = cores_[event.id.core];
  const isa::Operation& operation = event.instruction.operation;
  core.pipes[index_of(Pipe::Scalar)].last_executed = event.id.sequence;
  core.scalar().complete(Pipe::Scalar, event.id.sequence);
  if (const Pipe pipe = isa::pipe_of(operation); pipe != Pipe::Scalar) {
    PipeState& state = core.pipes[index_of(pipe)];
    if (std::exchange(state.lessons_passed_on, core.lessons) != core.lessons) {
      state.dispatches.push({event.id.sequence, core.scalar()});
    }
  } else if (const auto* set = std::get_if<isa::SetFlag>(&operation)) {
    core.raised_flags[flag_key(*set)].push(core.drained(Pipe::Scalar));
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&operation)) {
    core.learn(core.raised_flags[flag_key(*wait)].pop());
  } else if (std::holds_alternative<isa::Barrier>(operation)) {
    for (std::size_t i = 0; i < pipe_count; ++i) core.learn(core.drained(static_cast<Pipe>(i)));
  } else if (std::holds_alternative<isa::ReadRegister>(operation)) {
    core.learn(core.drained(Pipe::Vector));
  } else if (const auto* cross_wait = std::get_if<isa::CrossCoreWait>(&operation)) {
    core.learn(hear_from_others(*cross_wait, event.id, event.signals, core));
  } else if (std::holds_alternative<isa::CrossCoreSet>(operation)) {
    core.cross_core_sets[event.id.sequence] = core.drained(Pipe::Scalar);
  } else if (const auto* mutex = std::get_if<isa::Mutex>(&operation)) {
    if (!mutex->locks) core.unlocked[mutex->id] = core.drained(Pipe::Scalar);
    if (!event.signals.empty()) core.learn(core.unlocked[mutex->id]);
  }
}

void Order::execute(const Executed& event) {
  CoreState& core = cores_[event.id.core];
  const isa::Operation& operation = event.instruction.operation;
  PipeState& pipe = core.pipes[index_of(event.id.pipe)];
  while (!pipe.dispatches.empty() && pipe.dispatches.items().front().sequence <= event.id.sequence) {
    pipe.clock.join(pipe.dispatches.pop().clock);
  }
  pipe.clock.complete(Pipe::Scalar, event.id.sequence);
  pipe.last_executed = event.id.sequence;
  if (const auto* set = std::get_if<isa::SetFlag>(&operation)) {
    core.raised_flags[flag_key(*set)].push(core.drained(event.id.pipe));
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&operation)) {
    pipe.clock.join(core.raised_flags[flag_key(*wait)].pop());
  } else if (std::holds_alternative<isa::Barrier>(operation)) {
    pipe.clock.complete(event.id.pipe, event.id.sequence);
  } else if (std::holds_alternative<isa::CrossCoreSet>(operation)) {
    core.cross_core_sets[event.id.sequence] = core.drained(event.id.pipe);
  } else if (const auto* cross_wait = std::get_if<isa::CrossCoreWait>(&operation)) {
    pipe.clock.join(hear_from_others(*cross_wait, event.id, event.signals, core));
  } else if (const auto* mutex = std::get_if<isa::Mutex>(&operation)) {
    if (!mutex->locks) core.unlocked[mutex->id] = core.drained(event.id.pipe);
    if (!event.signals.empty()) pipe.clock.join(core.unlocked[mutex->id]);
  } else {
    follow_unit_flag(event, core);
  }
}

void Order::follow_unit_flag(const Executed& event, CoreState& core) const {
  Clock& clock = core.pipes[index_of(event.id.pipe)].clock;
  auto& givers = core.unit_flag_givers;
  for (const StepId& giver : event.signals) {
    const auto found = std::find_if(givers.rbegin(), givers.rend(),
                                    [&](const Stamp& known) { return known.sequence == giver.sequence; });
    if (found != givers.rend()) clock.join(found->clock);
    std::int64_t& entry = clock.own[giver.pipe == Pipe::Fixpipe ? l0c_read : index_of(giver.pipe)];
    entry = std::max(entry, giver.sequence);
  }
  if (!hands_over_l0c(event.instruction.operation)) return;
  givers.push_back({event.id.sequence, clock});
  // Two for each tile of L0C.
  if (std::ssize(givers) > machine_->l0c_bytes / fractal_bytes) givers.pop_front();
}

Order::Release Order::gather(std::span<const StepId> sets, CoreId waiter) {
  Release release{std::vector(core_count(*machine_), no_progress), std::ssize(sets)};
  if (waiter.kind != sets.front().core.kind) {
    release.waiters = waiter.kind == CoreKind::Cube ? 1 : cores_[waiter].place.vectors_per_cube;
  }
  for (const StepId& set : sets) {
    const auto sent = cores_[set.core].cross_core_sets.extract(set.sequence);
    if (sent.mapped().others) join(release.progress, *sent.mapped().others);
    join(release.progress[set.core.slot(*machine_)], sent.mapped().own);
  }
  return release;
}

Clock Order::hear_from_others(const isa::CrossCoreWait& wait, const StepId& id, std::span<const StepId> sets,
                              CoreState& core) {
  const auto [found, is_new] = releases_.try_emplace({sets.front().core.slot(*machine_), sets.front().sequence});
  if (is_new) found->second = gather(sets, id.core);
  if (wait.is_paired || isa::is_bell(wait.id)) found->second.waiters = 1;
  auto others = std::make_shared<std::vector<Progress>>(found->second.progress);
  const Progress& of_self = (*others)[id.core.slot(*machine_)];
  core.known_to_releasers = of_self[index_of(wait.pipe)];
  if (--found->second.waiters == 0) releases_.erase(found);
  if (const Clock& known = core.pipes[index_of(wait.pipe)].clock; known.others) join(*others, *known.others);
  return {of_self, others, id.sequence, wait.pipe != Pipe::Scalar};
}

StepId Order::next_step(CoreId core) const {
  return {core, Pipe::Scalar, cores_[core].pipes[index_of(Pipe::Scalar)].last_executed + 1};
}

StepRef Order::step_of(const isa::Instruction& instruction, const StepId& id) const {
  const CoreState& core = cores_[id.core];
  const auto* mmad = std::get_if<isa::Mmad>(&instruction.operation);
  const auto* scalar = std::get_if<isa::ScalarAccess>(&instruction.operation);
  const bool bypasses_cache = scalar != nullptr && scalar->bypasses_cache;
  const bool runs_alone = id.pipe == Pipe::Vector && machine_->architecture().has_vector_functions;
  const bool is_raw = (scalar != nullptr && scalar->is_raw) || bypasses_cache ||
                      (!runs_alone && !isa::is_auto_synced(auto_sync_, instruction.source));
  return std::make_shared<Step>(Step{
      .id = id,
      .block = core.place.block,
      .launch = launch_,
      .name = isa::name_of(instruction.operation),
      .source = instruction.source,
      .clock = core.pipes[index_of(id.pipe)].clock,
      .visible_at = id.sequence,
      .is_short_mmad = mmad != nullptr &&
                       ceil_div(mmad->m, fractal_rows) * ceil_div(mmad->n, fractal_rows) < isa::self_ordering_fractals,
      .is_raw = is_raw,
      .is_raw_store = is_raw && scalar != nullptr && scalar->is_write,
      .bypasses_cache = bypasses_cache,
      .polls = isa::calls_of(instruction.source).polls});
}

void Order::await(const Step& earlier, Step& scalar) {
  CoreState& core = cores_[scalar.id.core];
  core.learn(earlier.clock);
  core.scalar().complete(earlier.id.pipe, earlier.id.sequence);
  scalar.clock = core.scalar();
}

void Order::observe(const StepRef& store, const Step& poll) {
  std::vector<StepRef>& observed = cores_[poll.id.core].observed;
  if (std::ranges::find(observed, store) == observed.end()) observed.push_back(store);
}

void Order::settle_polls(const Step& look) {
  CoreState& core = cores_[look.id.core];
  if (core.observed.empty()) return;
  auto others = core.scalar().others ? std::make_shared<std::vector<Progress>>(*core.scalar().others)
                                     : std::make_shared<std::vector<Progress>>(core_count(*machine_), no_progress);
  for (const StepRef& store : std::exchange(core.observed, {})) {
    // Only the store itself is known to have landed: its pipe's earlier ones may still be on their way.
    store->witnesses.push_back(look.id);
    if (store->clock.others) join(*others, *store->clock.others);
    join((*others)[store->id.core.slot(*machine_)], store->clock.own);
  }
  core.learn({(*others)[look.id.core.slot(*machine_)], others, look.id.sequence});
}

bool Order::was_signalled(const StepId& earlier, const Step& later) const {
  return later.clock.others &&
         (*later.clock.others)[earlier.core.slot(*machine_)][index_of(Pipe::Scalar)] >= earlier.sequence;
}

bool Order::precedes(const Step& earlier, const Step& later, Space space) const {
  if (earlier.launch != later.launch) return earlier.launch < later.launch;
  // Which blocks share a core, and so follow one another, is up to the scheduler.
  if (earlier.block != later.block && (has_waves_ || earlier.id.core == later.id.core)) return false;
  const auto comes_before = [&](const StepId& poll) {
    return poll.core == later.id.core ? later.clock.own[index_of(Pipe::Scalar)] >= poll.sequence
                                      : was_signalled(poll, later);
  };
  if (std::ranges::any_of(earlier.witnesses, comes_before)) return true;
  std::size_t entry = index_of(earlier.id.pipe);
  if (space == Space::L0c && earlier.id.pipe == Pipe::Fixpipe) entry = l0c_read;
  if (space == Space::Ub && earlier.is_raw_store) entry = raw_store;
  if (earlier.id.core == later.id.core) return later.clock.own[entry] >= earlier.visible_at;
  return later.clock.others && (*later.clock.others)[earlier.id.core.slot(*machine_)][entry] >= earlier.visible_at;
}

}  // namespace npusim::hazard
