#pragma once

// What observers that follow single steps have in common.

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "sim/events/events.h"

namespace npusim {

inline bool is_set(const isa::Operation& operation) {
  if (const auto* mutex = std::get_if<isa::Mutex>(&operation)) return !mutex->locks;
  return std::holds_alternative<isa::SetFlag>(operation) || std::holds_alternative<isa::CrossCoreSet>(operation);
}

inline bool is_wait(const isa::Operation& operation) {
  if (const auto* mutex = std::get_if<isa::Mutex>(&operation)) return mutex->locks;
  return std::holds_alternative<isa::WaitFlag>(operation) || std::holds_alternative<isa::CrossCoreWait>(operation) ||
         std::holds_alternative<isa::Barrier>(operation);
}

inline bool hands_over_l0c(const isa::Operation& operation) {
  return isa::unit_flag_of(operation) == isa::UnitFlag::Last;
}

// The pipe that will execute what the scalar unit issued; unset if the scalar unit runs it itself.
inline std::optional<Pipe> executing_pipe(const Issued& event) {
  const Pipe pipe = isa::pipe_of(event.instruction.operation);
  return pipe == Pipe::Scalar || pipe == Pipe::All ? std::nullopt : std::optional(pipe);
}

// Nearly every instruction follows a little address arithmetic, which would double the slices of a timeline.
inline bool is_worth_drawing(const Issued& event) {
  constexpr Cycles shortest_work = 32;
  return !executing_pipe(event) && (!std::holds_alternative<isa::ScalarWork>(event.instruction.operation) ||
                                    event.end - event.start >= shortest_work);
}

// An instruction as a timeline draws it: a wait or barrier as its stall, a set as one cycle, and the rest for as long
// as they hold the pipe. So the spans of one pipe never cross.
struct Span {
  const isa::Instruction& instruction;
  StepId id;
  Cycles start;
  Cycles end;
  Cycles done;
};

inline Span span_of(const Issued& event) {
  const bool waits = is_wait(event.instruction.operation);
  return {event.instruction, event.id, waits ? event.reached : event.start, event.end, event.end};
}

inline Span span_of(const Executed& event) {
  const isa::Operation& operation = event.instruction.operation;
  if (is_set(operation)) return {event.instruction, event.id, event.start, event.start + 1, event.start + 1};
  return {event.instruction, event.id, is_wait(operation) ? event.reached : event.start, event.end, event.done};
}

// A value for each step that may yet release another, in bounded memory: past the limit the oldest is forgotten.
template <class Value>
class PendingSignals {
 public:
  void reset(const Machine& machine) {
    machine_ = &machine;
    cores_.assign(core_count(machine), {});
  }

  void keep(const StepId& id, Value value) {
    auto& kept = cores_[id.core.slot(*machine_)];
    kept.insert_or_assign(kept.end(), id.sequence, std::move(value));
    if (kept.size() > max_per_core) kept.erase(kept.begin());
  }

  const Value* find(const StepId& id) const {
    const auto& kept = cores_[id.core.slot(*machine_)];
    const auto found = kept.find(id.sequence);
    return found == kept.end() ? nullptr : &found->second;
  }

  // A WaitFlag uses its set up, and a lock its unlock. A cross-core set may release others too.
  void taken(const isa::Operation& wait, std::span<const StepId> signals) {
    if (!std::holds_alternative<isa::WaitFlag>(wait) && !std::holds_alternative<isa::Mutex>(wait)) return;
    for (const StepId& id : signals) cores_[id.core.slot(*machine_)].erase(id.sequence);
  }

 private:
  static constexpr std::size_t max_per_core = 512;

  const Machine* machine_ = nullptr;
  std::vector<std::map<std::int64_t, Value>> cores_;
};

}  // namespace npusim
