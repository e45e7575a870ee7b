#include "sim/core/ai_core.h"

#include <fmt/format.h>

namespace npusim {
namespace {

// Far more than the device gives a kernel, as observers and the data's effects run on it too. Untouched pages are free.
constexpr std::size_t stack_bytes = mebibyte;

}  // namespace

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
  SC_THREAD(run);
  set_stack_size(stack_bytes);
}

template <class Tell>
void AiCore::tell_observers(Tell tell) {
  scalar_.halt_if_stopped();
  state_.guarded([&] {
    for (Observer* observer : state_.options.observers) tell(*observer);
  });
  scalar_.halt_if_stopped();
}

void AiCore::run() {
  std::span<const std::uint8_t> ub;
  if (id_.kind == CoreKind::Vector && state_.options.data == DataMode::Full) {
    ub = {scalar_.data().memory().at(Space::Ub, 0), static_cast<std::size_t>(capacity(Space::Ub))};
  }
  std::optional assignment = wiring_.scheduler.first(seat_);
  while (assignment) {
    place.block = assignment->block;
    scalar_.begin_block(assignment->start);
    tell_observers(
        [&](Observer& observer) { observer.block_began({id_, place, assignment->start, assignment->after, ub}); });
    run_kernel();
    const BlockEnded ended = scalar_.end_block();
    tell_observers([&](Observer& observer) { observer.block_ended(ended); });
    assignment = wiring_.scheduler.next(seat_, ended);
  }
  is_finished_ = true;
}

void AiCore::run_kernel() {
  api_state = nullptr;
  isa::running_core = this;
  state_.guarded(
      [&] { (id_.kind == CoreKind::Cube ? wiring_.launch.cube : wiring_.launch.vector)(wiring_.arguments); });
  scalar_.halt_if_stopped();
}

std::uint64_t AiCore::fetch(const isa::Instruction& instruction) {
  std::uint64_t bits = 0;
  state_.guarded([&] { bits = scalar_.issue(instruction); });
  if (state_.stopped()) scalar_.halt_if_stopped();
  return bits;
}

Address AiCore::locate(const void* pointer) const { return state_.memory.locate(pointer, state_.tensors); }

void* AiCore::local_data(Space space) {
  tell_observers([&](Observer& observer) { observer.exposed(id_, space); });
  return scalar_.data().memory().at(space, 0);
}

Bytes AiCore::capacity(Space space) const { return isa::capacity_of(state_.machine, space); }

void AiCore::declare(const isa::Allocation& allocation) {
  tell_observers([&](Observer& observer) { observer.allocated(id_, allocation); });
}

void AiCore::release_allocations() {
  tell_observers([&](Observer& observer) { observer.allocations_released(id_); });
}

void AiCore::report(FaultKind kind, const char* message, SourceLine source) {
  state_.report({kind, fmt::format("{} (on {})", message, name_of(id_)), {Location::of(source)}});
  scalar_.halt_if_stopped();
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
