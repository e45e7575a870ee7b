#pragma once

#include <optional>
#include <vector>

#include "base/fifo.h"
#include "sim/events/events.h"

namespace npusim {

// One core's mutexes, which pass a buffer from pipe to pipe in the order in which the locks were issued.
class Mutexes {
 public:
  struct Release {
    Cycles time = 0;
    StepId unlock;  // its sequence is -1 for a mutex that has not been used
  };

  explicit Mutexes(int count) : mutexes_(static_cast<std::size_t>(count)) {}

  // In program order. Returns what is wrong with the instruction, which must then be dropped.
  std::optional<Diagnostic> issue(const isa::Mutex& op, SourceLine source);
  // A fault for each mutex that the block leaves locked.
  std::vector<Diagnostic> end_block();

  bool can_lock(const isa::Mutex& op) const {
    const State& mutex = mutexes_[op.id];
    return !mutex.is_held && mutex.requests.items().front() == op.pipe;
  }
  // Returns the unlock that it waits for. A pipe does not wait for its own.
  std::optional<Release> lock(const isa::Mutex& op);
  // Returns the pipe whose turn it is, if any.
  std::optional<Pipe> unlock(const isa::Mutex& op, Release release);

 private:
  struct State {
    Fifo<Pipe> requests;
    bool is_held = false;
    Release last;
    std::array<std::optional<SourceLine>, pipe_count> open_locks;  // issued, and their unlocks not yet
  };

  std::vector<State> mutexes_;
};

}  // namespace npusim
