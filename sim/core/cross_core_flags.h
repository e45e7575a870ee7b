#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "base/fifo.h"
#include "sim/core/launch_state.h"
#include "sim/isa/bells.h"

namespace npusim {

// The counters by which cores release one another.
class CrossCoreFlags {
 public:
  struct Release {
    Cycles time = 0;
    StepId last;  // the set that came last
    SourceLine source;
    std::vector<StepId> sets;  // only if an observer wants every step
  };

  // `blocks` lists the cores that run each of the blocks under way at once, a cube core first.
  CrossCoreFlags(LaunchState& state, std::vector<std::vector<CoreId>> blocks, std::int64_t launched_blocks);

  // `released` is called whenever one of the core's counters goes up.
  void listen(CoreId core, std::function<void()> released);

  void set(const isa::CrossCoreSet& op, const StepId& step, Cycles time, SourceLine source);
  bool is_running(CoreId core) const { return static_cast<bool>(endpoint(core).released); }

  // A core's counters are its flags, then those of CrossCoreMode::Pair, then its bells.
  static int counter_of(const isa::CrossCoreWait& wait) {
    if (isa::is_bell(wait.id)) return flag_counters + wait.id - isa::first_bell_id;
    return (wait.is_paired ? isa::cross_core_ids : 0) + wait.id;
  }
  bool is_set(CoreId core, int counter) const { return !endpoint(core).counters[counter].empty(); }
  // When the counter's next release takes effect; never, if it is 0.
  Cycles next_release(CoreId core, int counter) const;
  // Takes one from the counter, for a wait that was reached at `time`.
  Release take(CoreId core, int counter, Cycles time);
  // Reports counters that ended beyond their limit and, in a checked run, above 0.
  void check_leftovers();

  // For a deadlock's message: the cores that have yet to set a flag which would release this wait.
  std::vector<CoreId> missing_setters(CoreId core, const isa::CrossCoreWait& wait) const;

 private:
  static constexpr int flag_counters = 3 * isa::cross_core_ids;

  struct Arrival {
    Cycles time;
    StepId step;
    SourceLine source;
  };
  // The receivers are released once every sender has set.
  struct Meeting {
    std::vector<CoreId> senders;
    std::vector<CoreId> receivers;
    int id = 0;
    std::vector<Fifo<Arrival>> arrivals;  // by sender
    std::size_t arrived = 0;
  };
  struct Endpoint {
    std::size_t block = 0;
    std::function<void()> released;
    std::array<Fifo<Release>, flag_counters + isa::bells * isa::ids_per_bell> counters;
  };

  Endpoint& endpoint(CoreId core) { return endpoints_[core.slot(state_.machine)]; }
  const Endpoint& endpoint(CoreId core) const { return endpoints_[core.slot(state_.machine)]; }
  Meeting& meeting_of(const isa::CrossCoreSet& op, CoreId sender);
  // The other end of a bell or of a paired flag; none if the launch lacks that core.
  std::optional<CoreId> partner_of(CoreId core, int vector) const;
  void signal_partner(const isa::CrossCoreSet& op, const StepId& step, Cycles time, SourceLine source);
  void release(Meeting& meeting);
  void report_leftover(int counter, CoreId receiver, SourceLine set);
  void check_counter(CoreId core, int counter, Cycles time);

  LaunchState& state_;
  std::vector<std::vector<CoreId>> blocks_;
  std::int64_t launched_blocks_;
  std::vector<Endpoint> endpoints_;
  std::map<std::size_t, Meeting> meetings_;
};

}  // namespace npusim
