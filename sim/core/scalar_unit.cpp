#include "sim/core/scalar_unit.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "sim/isa/bells.h"
#include "sim/isa/calls.h"
#include "sim/isa/legality.h"

namespace npusim {
namespace {

using Kind = Decoded::Kind;

// Other cores' kernels run while this one is suspended.
template <class... Until>
void suspend(const Until&... until) {
  isa::Core* const running = isa::running_core;
  const isa::Activation* const activation = isa::npusim_activation;
  sc_core::wait(until...);
  isa::npusim_activation = activation;
  isa::running_core = running;
  if (running != nullptr && running->resident) running->resident->move_in();
}

}  // namespace

ScalarUnit::ScalarUnit(CoreId core, LaunchState& state, MemorySystem& memory, CrossCoreFlags& cross_core)
    : core_(core),
      state_(state),
      timing_(state.machine.timing->scalar),
      memory_(memory),
      cross_core_(cross_core),
      decoder_(state.decoder(core.kind)),
      data_(state, core),
      pipes_("pipes", core, state, data_, memory, cross_core, [this] { resume_if_able(Awaited::Pipes); }),
      cache_(timing_, core.kind),
      has_vector_barriers_(!state.machine.architecture().has_vector_functions) {
  cross_core.listen(core, [this] {
    pipes_.hear_from_others();
    resume_if_able(Awaited::OtherCores);
  });
}

template <class Condition>
void ScalarUnit::stall_until(const isa::Instruction* instruction, Condition holds, Awaited awaited) {
  if (holds()) return;
  stalled_at_ = instruction;
  awaited_ = awaited;
  resume_condition_ = std::ref(holds);
  suspend(resume_);
  stalled_at_ = nullptr;
  halt_if_stopped();
}

void ScalarUnit::resume_if_able(Awaited moved) {
  if (moved != awaited_ || !resume_condition_ || !resume_condition_()) return;
  resume_condition_ = nullptr;
  resume_.notify();
}

void ScalarUnit::catch_up() {
  if (now_ > current_cycle()) suspend(as_time(now_ - current_cycle()));
  halt_if_stopped();
}

// A pipe may be waiting for an instruction that is still to be issued, so this gives up in the end.
void ScalarUnit::settle() {
  constexpr Cycles longest_wait = 1 << 20;
  for (Cycles wait = 64; wait <= longest_wait && !pipes_.is_settled(); wait *= 2) {
    now_ = std::max(now_, current_cycle()) + wait;
    catch_up();
  }
}

void ScalarUnit::halt_if_stopped() {
  while (state_.stopped()) suspend(resume_);
}

void ScalarUnit::begin_block(Cycles time) {
  now_ = time;
  busy_ = 0;
  block_first_sequence_ = sequence_;
  work_steps_ = 0;
  auto_sync_.saw_barrier();
  state_.watchdog.saw_block();
  // A planner on the host may have called counted code.
  isa::npusim_trail.size = 0;
}

BlockEnded ScalarUnit::end_block() {
  if (const std::int64_t dirty = cache_.drop_all(); dirty > 0) {
    work({last_gm_store_, ScalarClass::Memory, dirty * timing_.write_back_cycles * ScalarPrices::ticks_per_cycle});
  }
  stall_until(nullptr, [&] { return pipes_.is_settled(); });
  for (Diagnostic& fault : pipes_.mutexes().end_block()) state_.report(std::move(fault));
  Moment end = next_moment();
  pipes_.await_completion(end);
  now_ = end.time;
  return {core_, now_, end.dependency.after, sequence_ - block_first_sequence_ - work_steps_, busy_};
}

Moment ScalarUnit::next_moment() const {
  if (sequence_ == block_first_sequence_) return {now_, {Cause::Launch, {.core = core_}}};
  return {now_, {Cause::InOrder, {core_, Pipe::Scalar, sequence_ - 1}}};
}

[[gnu::always_inline]] inline std::int64_t ScalarUnit::take_step(const isa::Instruction& instruction,
                                                                 const Moment& start, Cycles cycles,
                                                                 std::span<const StepId> signals) {
  for (Observer* observer : state_.step_observers) {
    observer->issued({instruction,
                      {core_, Pipe::Scalar, sequence_},
                      start.dependency,
                      now_,
                      start.time,
                      start.time + cycles,
                      signals});
  }
  now_ = start.time + cycles;
  busy_ += cycles;
  return sequence_++;
}

[[gnu::always_inline]] inline void ScalarUnit::work(const ScalarPrices::Share& share) {
  const std::uint64_t ticks = spare_ticks_ + share.ticks;
  const Cycles cycles = ticks / ScalarPrices::ticks_per_cycle;
  spare_ticks_ = ticks % ScalarPrices::ticks_per_cycle;
  if (state_.shows_scalar_work && cycles > 0) {
    take_step({isa::ScalarWork{share.costliest, cycles}, share.source}, next_moment(), cycles);
    ++work_steps_;
  } else {
    now_ += cycles;
    busy_ += cycles;
  }
}

void ScalarUnit::run_trail(SourceLine next) {
  const ScalarPrices::Stretches stretches(isa::npusim_trail.stretches.data(), std::exchange(isa::npusim_trail.size, 0));
  state_.watchdog.spend(std::ssize(stretches));
  if (state_.shows_scalar_work) {
    for (ScalarPrices::Share share : state_.prices.shares(stretches)) {
      if (share.source.line == 0) share.source = next;
      work(share);
    }
  } else {
    work({.ticks = state_.prices.ticks(stretches)});
  }
  if (std::ssize(stretches) < isa::Trail::capacity) return;
  // A loop without instructions.
  state_.count_instruction();
  const SourceLine last = stretches.back()->lines[stretches.back()->line_count - 1].source;
  if (state_.watchdog.has_expired()) give_up(last.line != 0 ? last : next);
}

void ScalarUnit::spend(ScalarClass kind, SourceLine source) { work({source, kind, state_.prices.ticks(kind)}); }

void ScalarUnit::give_up(SourceLine source) {
  const bool polls = isa::calls_of(source).polls;
  state_.report(
      {polls ? FaultKind::Deadlock : FaultKind::Crash,
       fmt::format("{} (on {})",
                   polls ? "this loop waits for a value in GM that no core stores" : state_.watchdog.complaint(),
                   name_of(core_)),
       {Location::of(source)}});
  state_.stop();
}

std::uint64_t ScalarUnit::issue(const isa::Instruction& instruction) {
  if (isa::npusim_trail.size > 0) run_trail(instruction.source);
  state_.count_instruction();
  if (state_.watchdog.has_expired()) give_up(instruction.source);
  Decoded* known = decoder_.find(instruction);
  if (known == nullptr) return check_and_issue(instruction);
  dispatch(*known);
  return 0;
}

std::uint64_t ScalarUnit::check_and_issue(const isa::Instruction& instruction) {
  const isa::Operation& operation = instruction.operation;
  if (std::optional<Diagnostic> fault = isa::check_fields(operation, core_.kind, state_.machine.architecture())) {
    reject(instruction, std::move(*fault));
  } else if (const auto* set = std::get_if<isa::SetFlag>(&operation)) {
    set_flag(instruction, *set);
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&operation)) {
    wait_flag(instruction, *wait);
  } else if (const auto* drain = std::get_if<isa::Barrier>(&operation)) {
    barrier(instruction, *drain);
  } else if (const auto* cross_set = std::get_if<isa::CrossCoreSet>(&operation)) {
    set_cross_core(instruction, *cross_set);
  } else if (const auto* mutex = std::get_if<isa::Mutex>(&operation)) {
    use_mutex(instruction, *mutex);
  } else if (std::holds_alternative<isa::VectorFunction>(operation)) {
    call_function(instruction);
  } else if (const auto* cross_wait = std::get_if<isa::CrossCoreWait>(&operation)) {
    return wait_cross_core(instruction, *cross_wait);
  } else if (const auto* registers = std::get_if<isa::SetRegisters>(&operation)) {
    take_step(instruction, next_moment(), registers->count * timing_.register_cycles);
  } else if (const auto* replayed = std::get_if<isa::ScalarWork>(&operation)) {
    work({instruction.source, replayed->costliest, replayed->cycles * ScalarPrices::ticks_per_cycle});
  } else if (const auto* read = std::get_if<isa::ReadRegister>(&operation)) {
    return read_register(instruction, *read);
  } else if (const auto* clean = std::get_if<isa::CacheFlush>(&operation)) {
    flush(instruction, *clean);
  } else {
    const isa::Footprint footprint = isa::footprint_of(operation);
    if (!is_in_bounds(instruction, footprint)) return 0;
    if (const auto* scalar = std::get_if<isa::ScalarAccess>(&operation)) return access(instruction, *scalar, footprint);
    for (Diagnostic& misuse : isa::check_use(operation, footprint, state_.machine.architecture())) {
      misuse.message += fmt::format(" (on {})", name_of(core_));
      misuse.locations = {Location::of(instruction.source)};
      state_.report(std::move(misuse));
    }
    dispatch(decoder_.decode(instruction, footprint));
  }
  return 0;
}

bool ScalarUnit::is_in_bounds(const isa::Instruction& instruction, const isa::Footprint& footprint) {
  const GlobalMemory& tensors = state_.memory;
  for (const isa::Access& access : footprint) {
    const Address& base = access.pattern.base;
    const bool is_global = base.space == Space::Gm;
    if (is_global && !tensors.contains(base.tensor)) {
      reject(instruction,
             {FaultKind::Bounds,
              fmt::format("{} is given a GM address that lies in no tensor: it is null, freed, or the host's",
                          isa::name_of(instruction.operation))});
      return false;
    }
    if (holder_of(core_, base) != core_ && base.space != Space::Ssb &&
        !cross_core_.is_running(holder_of(core_, base))) {
      reject(instruction,
             {FaultKind::Range,
              fmt::format("{} reaches the {} of {}, which is not part of this launch; make the kernel a mixed one",
                          isa::name_of(instruction.operation), name_of(base.space), name_of(holder_of(core_, base)))});
      return false;
    }
    const Bytes capacity = is_global ? tensors.size(base.tensor) : data_.memory().capacity(base.space);
    if (access.pattern.begin() >= 0 && access.pattern.end() <= capacity) {
      if (is_global) state_.watchdog.saw_access(tensors.physical(base), access.pattern.bytes());
      continue;
    }
    const bool rounds_up = is_global && std::holds_alternative<isa::BlockCopy>(instruction.operation) &&
                           access.pattern.begin() >= 0 && access.pattern.end() <= capacity + readable_tail_bytes;
    if (rounds_up && !access.writes) continue;
    const std::string name =
        is_global ? "tensor " + in_quotes(tensors.name(base.tensor)) : std::string(name_of(base.space));
    Diagnostic fault = isa::bounds_fault(instruction.operation, access, name, capacity);
    if (rounds_up && state_.has_padded_tensors) {
      state_.report({fault.kind,
                     fault.message + "; it relies on the padding of the framework's allocator",
                     {Location::of(instruction.source)},
                     Severity::Warning});
      continue;
    }
    reject(instruction, std::move(fault));
    return false;
  }
  return true;
}

void ScalarUnit::reject(const isa::Instruction& instruction, Diagnostic fault) {
  fault.message += fmt::format(" (on {})", name_of(core_));
  fault.locations = {Location::of(instruction.source)};
  state_.report(std::move(fault));
  for (Observer* observer : state_.options.observers) observer->rejected(core_, instruction);
}

void ScalarUnit::dispatch(Decoded& next) {
  Decoder::hold(next);
  if (next.kind == Kind::Compute) state_.watchdog.spend(next.cost.occupancy);
  PipeUnit& unit = *pipes_.unit(next.pipe);
  stall_until(&next.instruction, [&] { return unit.has_room(); });
  Moment start = next_moment();
  const QueuedInstruction& leaver = unit.room_maker();
  start.not_before(leaver.start, Cause::QueueFull, unit.step(leaver.sequence));
  const std::int64_t sequence = take_step(next.instruction, start, next.issue_cycles);

  if (next.pipe == Pipe::Vector && next.kind == Kind::Barrier) auto_sync_.saw_barrier();
  const bool was_idle = unit.is_settled();
  QueuedInstruction& queued = unit.push();
  decoder_.release(std::exchange(queued.decoded, &next));
  queued.follows_barrier = next.pipe == Pipe::Vector && has_vector_barriers_ &&
                           auto_sync_.needs_barrier(next.operands) &&
                           isa::is_auto_synced(state_.auto_sync, next.instruction.source);
  queued.sequence = sequence;
  queued.start = now_;
  // Otherwise an earlier instruction is waiting for something that this one cannot bring.
  if (was_idle) pipes_.advance(next.pipe);
}

void ScalarUnit::set_flag(const isa::Instruction& instruction, const isa::SetFlag& op) {
  if (op.from != Pipe::Scalar) return dispatch(decoder_.decode(instruction));
  const std::int64_t sequence = take_step(instruction, next_moment(), timing_.sync_issue_cycles);
  pipes_.flag(op.from, op.to, op.id).set({now_, sequence});
  pipes_.advance(op.to);
}

void ScalarUnit::wait_flag(const isa::Instruction& instruction, const isa::WaitFlag& op) {
  if (op.to != Pipe::Scalar) return dispatch(decoder_.decode(instruction));
  Flag& awaited = pipes_.flag(op.from, op.to, op.id);
  stall_until(&instruction, [&] { return awaited.is_set(); });
  const Flag::Signal signal = awaited.take();
  const StepId set{core_, op.from, signal.sequence};
  Moment start = next_moment();
  start.not_before(signal.time, Cause::Flag, set);
  take_step(instruction, start, timing_.sync_issue_cycles, {&set, 1});
}

void ScalarUnit::barrier(const isa::Instruction& instruction, const isa::Barrier& op) {
  if (isa::has_pipe(core_.kind, op.pipe)) return dispatch(decoder_.decode(instruction));
  // The compiler drops a barrier on a pipe that this kind of core lacks.
  if (op.pipe != Pipe::All) return;
  auto_sync_.saw_barrier();
  stall_until(&instruction, [&] { return pipes_.is_settled(); });
  Moment start = next_moment();
  pipes_.await_completion(start);
  take_step(instruction, start, timing_.sync_issue_cycles);
}

// Its addresses were judged as it was recorded.
void ScalarUnit::call_function(const isa::Instruction& instruction) {
  Decoded& decoded = decoder_.decode(instruction, isa::footprint_of(instruction.operation));
  if (decoded.spills) {
    state_.report(
        {FaultKind::Unmodelled,
         fmt::format(
             "this vector function keeps more than {} registers alive at once, so its compiler spills some to UB, "
             "which takes no time here; split the function or its loop",
             vector_registers),
         {Location::of(instruction.source)},
         Severity::Warning});
  }
  dispatch(decoded);
}

void ScalarUnit::use_mutex(const isa::Instruction& instruction, const isa::Mutex& op) {
  Mutexes& mutexes = pipes_.mutexes();
  if (std::optional<Diagnostic> fault = mutexes.issue(op, instruction.source))
    return reject(instruction, std::move(*fault));
  if (op.pipe != Pipe::Scalar) return dispatch(decoder_.decode(instruction));
  if (!op.locks) {
    const std::int64_t sequence = take_step(instruction, next_moment(), timing_.sync_issue_cycles);
    if (const std::optional<Pipe> turn = mutexes.unlock(op, {now_, {core_, Pipe::Scalar, sequence}}))
      pipes_.advance(*turn);
    return;
  }
  stall_until(&instruction, [&] { return mutexes.can_lock(op); });
  Moment start = next_moment();
  const std::optional<Mutexes::Release> release = mutexes.lock(op);
  if (release) start.not_before(release->time, Cause::Flag, release->unlock);
  take_step(instruction, start, timing_.sync_issue_cycles,
            release ? std::span(&release->unlock, 1) : std::span<const StepId>());
}

void ScalarUnit::set_cross_core(const isa::Instruction& instruction, const isa::CrossCoreSet& op) {
  if (op.pipe != Pipe::Scalar) return dispatch(decoder_.decode(instruction));
  const std::int64_t sequence = take_step(instruction, next_moment(), timing_.sync_issue_cycles);
  cross_core_.set(op, {core_, Pipe::Scalar, sequence}, now_, instruction.source);
}

// Cores run ahead of the clock, so a bell is known to be the first only once the clock has reached it.
int ScalarUnit::first_bell(const isa::Instruction& instruction, int id) {
  const auto rings_at = [&](int bell) { return cross_core_.next_release(core_, CrossCoreFlags::counter_of({bell})); };
  const auto rings = [&](int bell) { return cross_core_.is_set(core_, CrossCoreFlags::counter_of({bell})); };
  stall_until(&instruction, [&] { return rings(id) || rings(id + 1); }, Awaited::OtherCores);
  const auto both_ring = [&] { return rings(id) && rings(id + 1); };
  if (const Cycles first = std::min(rings_at(id), rings_at(id + 1)); first > current_cycle() && !both_ring()) {
    resume_condition_ = std::ref(both_ring);
    awaited_ = Awaited::OtherCores;
    suspend(as_time(first - current_cycle()), resume_);
    resume_condition_ = nullptr;
    halt_if_stopped();
  }
  return rings_at(id + 1) < rings_at(id) ? id + 1 : id;
}

std::uint64_t ScalarUnit::wait_cross_core(const isa::Instruction& instruction, const isa::CrossCoreWait& op) {
  if (op.pipe != Pipe::Scalar) return dispatch(decoder_.decode(instruction)), op.id;
  const int id = isa::is_bell(op.id) && isa::vector_of_bell(op.id) == isa::either_vector
                     ? first_bell(instruction, op.id - isa::either_vector)
                     : op.id;
  const int counter = CrossCoreFlags::counter_of({.id = id, .is_paired = op.is_paired});
  stall_until(&instruction, [&] { return cross_core_.is_set(core_, counter); }, Awaited::OtherCores);
  const CrossCoreFlags::Release release = cross_core_.take(core_, counter, now_);
  Moment start = next_moment();
  start.not_before(release.time, Cause::CrossCore, release.last);
  take_step(instruction, start, timing_.sync_issue_cycles, release.sets);
  return id;
}

std::uint64_t ScalarUnit::access(const isa::Instruction& instruction, const isa::ScalarAccess& op,
                                 const isa::Footprint& footprint) {
  Moment start = next_moment();
  if (core_.kind == CoreKind::Vector && !op.is_raw && !op.bypasses_cache &&
      isa::is_auto_synced(state_.auto_sync, instruction.source)) {
    for (const Pipe pipe : {Pipe::Mte2, Pipe::Vector, Pipe::Mte3}) {
      await_conflicts(instruction, footprint, *pipes_.unit(pipe), start);
    }
  }
  const Cycles ub_cycles = op.is_write ? timing_.ub_write_cycles : timing_.ub_read_cycles;
  take_step(instruction, start, op.address.space == Space::Gm ? access_cache(instruction, op) : ub_cycles);
  const std::uint64_t bits = data_.access(op, instruction.source);
  return op.is_raw ? 1 : bits;
}

Cycles ScalarUnit::access_cache(const isa::Instruction& instruction, const isa::ScalarAccess& op) {
  // A kernel may be polling for another core's store, so that core must get to run.
  catch_up();
  if (op.is_write) last_gm_store_ = instruction.source;
  const Bytes physical = state_.memory.physical(op.address);
  if (!op.bypasses_cache && cache_.touch(physical, op.is_write)) return timing_.cache_hit_cycles;
  const Cycles latency = memory_.fetch_scalar_line(physical, now_);
  return timing_.cache_hit_cycles + (op.is_write ? cache_.buffer_store(now_, latency) : latency);
}

// The compiler's flags between the scalar unit and a pipe: wait for the pipe's last instruction that conflicts.
void ScalarUnit::await_conflicts(const isa::Instruction& instruction, const isa::Footprint& footprint, PipeUnit& unit,
                                 Moment& start) {
  if (unit.is_settled() && unit.drained_at() <= start.time) return;
  for (std::int64_t age = 0; age < unit.remembered(); ++age) {
    const QueuedInstruction& earlier = unit.recent(age);
    const std::int64_t position = unit.pushed() - age;
    if (earlier.decoded->kind < Kind::Compute) continue;
    if (position <= unit.retired() && earlier.done <= start.time) return;
    if (!may_conflict(footprint, isa::footprint_of(earlier.decoded->instruction.operation))) continue;
    stall_until(&instruction, [&] { return unit.retired() >= position; });
    return start.not_before(earlier.done, Cause::AutoSync, unit.step(earlier.sequence));
  }
}

void ScalarUnit::flush(const isa::Instruction& instruction, const isa::CacheFlush& op) {
  std::int64_t dirty = 0;
  if (op.entire_cache) {
    dirty = cache_.drop_all();
  } else if (op.address.space == Space::Gm && state_.memory.contains(op.address.tensor)) {
    dirty = cache_.drop(state_.memory.physical(op.address));
  }
  take_step(instruction, next_moment(),
            state_.machine.timing->memory.l2_write_latency_cycles + dirty * timing_.write_back_cycles);
}

std::uint64_t ScalarUnit::read_register(const isa::Instruction& instruction, const isa::ReadRegister& op) {
  Moment start = next_moment();
  if (const PipeUnit* vector = pipes_.unit(Pipe::Vector)) {
    stall_until(&instruction, [&] { return vector->is_settled(); });
    vector->await_completion(start, Cause::AutoSync);
  }
  take_step(instruction, start, timing_.register_cycles);
  return data_.read_register(op.which, instruction.source);
}

}  // namespace npusim
