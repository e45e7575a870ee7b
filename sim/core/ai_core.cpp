#include "sim/core/ai_core.h"

#include <fmt/format.h>

#include "sim/isa/calls.h"

namespace npusim {

AiCore::AiCore(const sc_core::sc_module_name& name, CoreId id, std::size_t seat, const Wiring& wiring)
    : sc_module(name),
      id_(id),
      seat_(seat),
      wiring_(wiring),
      state_(wiring.state),
      scalar_(id, wiring.state, wiring.memory, wiring.cross_core) {
  const bool is_mixed = wiring.launch.cube && wiring.launch.vector;
  place = {.kind = id.kind,
           .blocks = wiring.launch.blocks,
           .sub_block = is_mixed && id.kind == CoreKind::Vector ? id.index % 2 : 0,
           .vectors_per_cube = is_mixed ? wiring.launch.vectors_per_cube : 0};
  is_checked = state_.options.keep_going;
  architecture = &state_.machine.architecture();
  launch_state = &state_.api_state;
  is_watched = state_.shows_scalar_work;
  SC_THREAD(run);
  set_stack_size(isa::core_stack_bytes);
}

template <class Action>
void AiCore::act(Action action) {
  state_.guarded(action);
  if (state_.stopped()) scalar_.halt_if_stopped();
}

template <class Tell>
void AiCore::tell_observers(Tell tell) {
  scalar_.halt_if_stopped();
  act([&] {
    for (Observer* observer : state_.options.observers) tell(*observer);
  });
}

void AiCore::run() {
  std::span<const std::uint8_t> ub;
  if (id_.kind == CoreKind::Vector && state_.options.data == DataMode::Full) {
    ub = {scalar_.data().memory().at(Space::Ub, 0),
          static_cast<std::size_t>(scalar_.data().memory().capacity(Space::Ub))};
  }
  std::optional assignment = wiring_.scheduler.first(seat_);
  while (assignment) {
    place.block = assignment->block;
    scalar_.begin_block(assignment->start);
    tell_observers(
        [&](Observer& observer) { observer.block_began({id_, place, assignment->start, assignment->after, ub}); });
    run_kernel();
    BlockEnded ended;
    act([&] { ended = scalar_.end_block(); });
    tell_observers([&](Observer& observer) { observer.block_ended(ended); });
    assignment = wiring_.scheduler.next(seat_, ended);
  }
  is_finished_ = true;
}

void AiCore::run_kernel() {
  api_state = nullptr;
  isa::running_core = this;
  isa::npusim_activation = nullptr;
  act([&] { (id_.kind == CoreKind::Cube ? wiring_.launch.cube : wiring_.launch.vector)(wiring_.arguments); });
  run_trail({});
}

std::uint64_t AiCore::fetch(const isa::Instruction& instruction) {
  std::uint64_t bits = 0;
  act([&] { bits = scalar_.issue(instruction); });
  return bits;
}

void AiCore::run_trail(SourceLine next) {
  act([&] { scalar_.run_trail(isa::with_calls(next)); });
}

void AiCore::spend(ScalarClass work, SourceLine source) {
  act([&] { scalar_.spend(work, state_.shows_scalar_work ? isa::with_calls(source) : source); });
}

Address AiCore::locate(const void* pointer) const { return state_.memory.locate(pointer); }

std::uint8_t* AiCore::data(const Address& address) {
  if (address.space == Space::Gm && state_.memory.storage(address.tensor) == Storage::None) return nullptr;
  return scalar_.data().memory().at(address);
}

void AiCore::expose(Space space) {
  tell_observers([&](Observer& observer) { observer.exposed(id_, space); });
}

Bytes AiCore::capacity(Space space) const { return isa::capacity_of(state_.machine, space); }

Bytes AiCore::tensor_bytes(TensorId tensor) const {
  return state_.memory.contains(tensor) ? state_.memory.size(tensor) : 0;
}

void AiCore::declare(const isa::Allocation& allocation) {
  isa::Allocation placed = allocation;
  placed.source = isa::with_calls(allocation.source);
  tell_observers([&](Observer& observer) { observer.allocated(id_, placed); });
}

void AiCore::release_allocations() {
  tell_observers([&](Observer& observer) { observer.allocations_released(id_); });
}

void AiCore::note_queue_call(const isa::QueueCall& call) {
  tell_observers([&](Observer& observer) { observer.queue_called(id_, call); });
}

void AiCore::note(FaultKind kind, const char* message, SourceLine source, Severity severity) {
  const std::string text = kind == FaultKind::Unmodelled ? message : fmt::format("{} (on {})", message, name_of(id_));
  state_.report({kind, text, {Location::of(isa::with_calls(source))}, severity});
}

void AiCore::report(FaultKind kind, const char* message, SourceLine source) {
  note(kind, message, source, Severity::Error);
  scalar_.halt_if_stopped();
}

void AiCore::warn(FaultKind kind, const char* message, SourceLine source) {
  note(kind, message, source, Severity::Warning);
}

void AiCore::abort(FaultKind kind, const char* message, SourceLine source) {
  report(kind, message, source);
  state_.stop();
  while (true) scalar_.halt_if_stopped();
}

void AiCore::print(const char* text) {
  tell_observers([&](Observer& observer) { observer.printed(id_, text); });
}

}  // namespace npusim
