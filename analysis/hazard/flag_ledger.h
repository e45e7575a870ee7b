#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/hazard/findings.h"
#include "analysis/hazard/order.h"

namespace npusim::hazard {

std::string event_name(Pipe from, Pipe to);  // "MTE2_V"

// Pairs each core's sets with its waits. It goes by program order, since a queue gives an id out again as soon as the
// wait for it is issued.
class FlagLedger {
 public:
  FlagLedger(const Order& order, Findings& findings) : order_(order), findings_(findings) {}

  void begin_block(CoreId core) { cores_[core] = {}; }
  // Each after the order has seen it.
  void issue(const Issued& event);
  void execute(const Executed& event) { check_counter(event.instruction, event.id, event.signals); }
  void reject(CoreId core, const isa::Operation& operation);
  void end_block(CoreId core);

  // A set between the two steps that would have ordered them, had its wait come in time.
  std::optional<SourceLine> unawaited_set(const Step& first, const Step& second) const;

 private:
  struct Flag {
    isa::SetFlag op;
    std::int64_t surplus = 0;  // sets less waits
    SourceLine last_set;
    std::int64_t set_at = -1;
    std::int64_t awaited_at = -1;
    bool is_reported = false;
  };
  struct CoreFlags {
    std::map<int, Flag> flags;
    std::map<std::tuple<Pipe, bool, int>, Fifo<std::int64_t>> cross_core_waits;  // the last few of each counter
    bool lost_a_wait = false;
  };

  void check_counter(const isa::Instruction& instruction, const StepId& step, std::span<const StepId> sets);

  const Order& order_;
  Findings& findings_;
  PerCore<CoreFlags> cores_;
};

}  // namespace npusim::hazard
