#include "analysis/hazard/flag_ledger.h"

#include <fmt/format.h>

#include "sim/isa/bells.h"

namespace npusim::hazard {

std::string event_name(Pipe from, Pipe to) { return fmt::format("{}_{}", name_of(from), name_of(to)); }

void FlagLedger::issue(const Issued& event) {
  const SourceLine source = event.instruction.source;
  if (const auto* wait = std::get_if<isa::WaitFlag>(&event.instruction.operation)) {
    Flag& flag = cores_[event.id.core].flags[flag_key(*wait)];
    --flag.surplus;
    flag.awaited_at = event.id.sequence;
  }
  check_counter(event.instruction, event.id, event.signals);
  const auto* set = std::get_if<isa::SetFlag>(&event.instruction.operation);
  if (set == nullptr) return;
  Flag& flag = cores_[event.id.core].flags[flag_key(*set)];
  // Once a flag has one set too many, each of its later sets finds it raised.
  if (++flag.surplus > 1 && !std::exchange(flag.is_reported, true)) {
    findings_.add({.kind = FaultKind::Flag, .line = source, .other_line = flag.last_set}, [&] {
      return fmt::format(
          "flag {} id {} is set again before any wait for its set at {}; a flag is one bit, so a set is lost and the "
          "kernel can hang; wait in between, or use another id (on {})",
          event_name(set->from, set->to), set->id, line_text(flag.last_set), name_of(event.id.core));
    });
  }
  flag.op = *set;
  flag.last_set = source;
  flag.set_at = event.id.sequence;
}

// The counter holds 15, so something must keep each set back until the wait for the 15th before it has run.
void FlagLedger::check_counter(const isa::Instruction& instruction, const StepId& step, std::span<const StepId> sets) {
  const auto* wait = std::get_if<isa::CrossCoreWait>(&instruction.operation);
  if (wait == nullptr || wait->pipe != step.pipe || isa::is_bell(wait->id)) return;
  Fifo<std::int64_t>& waits = cores_[step.core].cross_core_waits[{wait->pipe, wait->is_paired, wait->id}];
  waits.push(step.sequence);
  if (waits.items().size() <= isa::cross_core_counter_limit) return;
  if (order_.releasers_knew({step.core, step.pipe, waits.pop()})) return;
  findings_.add({.kind = FaultKind::Flag, .line = instruction.source}, [&] {
    return fmt::format(
        "nothing keeps {0} from setting cross-core flag {1} more than {2} times before this wait takes one, which "
        "overflows its counter; make the setter wait for a flag from the waiter at least once in {2} sets (on {3})",
        name_of(sets.front().core), wait->id, isa::cross_core_counter_limit, name_of(step.core));
  });
}

void FlagLedger::reject(CoreId core, const isa::Operation& operation) {
  if (std::holds_alternative<isa::WaitFlag>(operation)) cores_[core].lost_a_wait = true;
}

void FlagLedger::end_block(CoreId core) {
  if (cores_[core].lost_a_wait) return;
  for (const auto& entry : cores_[core].flags) {
    const Flag& flag = entry.second;
    if (flag.surplus <= 0 || flag.is_reported) continue;
    findings_.add({.kind = FaultKind::Flag, .line = flag.last_set}, [&] {
      return fmt::format(
          "flag {0} id {1} is left set at exit, and would let a wait of the next kernel pass too early; add "
          "WaitFlag<HardEvent::{0}>({1}) before the kernel ends (on {2})",
          event_name(flag.op.from, flag.op.to), flag.op.id, name_of(core));
    });
  }
}

std::optional<SourceLine> FlagLedger::unawaited_set(const Step& first, const Step& second) const {
  for (const auto& [key, flag] : cores_[first.id.core].flags) {
    const bool is_between = first.id.sequence < flag.set_at && flag.set_at < second.id.sequence;
    const bool is_missed = flag.surplus > 0 || flag.awaited_at > second.id.sequence;
    if (flag.op.from == first.id.pipe && flag.op.to == second.id.pipe && is_between && is_missed) return flag.last_set;
  }
  return std::nullopt;
}

}  // namespace npusim::hazard
