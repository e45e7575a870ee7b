#include "sim/core/mutexes.h"

#include <fmt/format.h>

#include <utility>

namespace npusim {

std::optional<Diagnostic> Mutexes::issue(const isa::Mutex& op, SourceLine source) {
  State& mutex = mutexes_[op.id];
  std::optional<SourceLine>& open = mutex.open_locks[index_of(op.pipe)];
  if (op.locks && open) {
    return Diagnostic{
        FaultKind::Flag,
        fmt::format("pipe {} locks mutex {} again, with no Unlock since its Lock at {}:{}; they must alternate",
                    name_of(op.pipe), op.id, open->file, open->line)};
  }
  if (!op.locks && !open) {
    return Diagnostic{
        FaultKind::Flag,
        fmt::format("pipe {} unlocks mutex {}, which it has not locked; a Lock and its Unlock name the same pipe",
                    name_of(op.pipe), op.id)};
  }
  open = op.locks ? std::optional(source) : std::nullopt;
  if (op.locks) mutex.requests.push(op.pipe);
  return std::nullopt;
}

std::vector<Diagnostic> Mutexes::end_block() {
  std::vector<Diagnostic> faults;
  for (std::size_t id = 0; id < mutexes_.size(); ++id) {
    for (const std::optional<SourceLine>& open : mutexes_[id].open_locks) {
      if (!open) continue;
      faults.push_back(
          {FaultKind::State,
           fmt::format("mutex {} is still locked at exit, so the next kernel that locks it would hang; add its Unlock",
                       id),
           {Location::of(*open)}});
    }
    mutexes_[id] = {};
  }
  return faults;
}

std::optional<Mutexes::Release> Mutexes::lock(const isa::Mutex& op) {
  State& mutex = mutexes_[op.id];
  mutex.requests.pop();
  mutex.is_held = true;
  if (mutex.last.unlock.sequence < 0 || mutex.last.unlock.pipe == op.pipe) return std::nullopt;
  return mutex.last;
}

std::optional<Pipe> Mutexes::unlock(const isa::Mutex& op, Release release) {
  State& mutex = mutexes_[op.id];
  mutex.is_held = false;
  mutex.last = release;
  return mutex.requests.empty() ? std::nullopt : std::optional(mutex.requests.items().front());
}

}  // namespace npusim
