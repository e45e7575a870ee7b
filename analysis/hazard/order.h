#pragma once

// The order that a kernel's synchronisation guarantees, as vector clocks. Time plays no part in it.

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "analysis/hazard/per_core.h"
#include "base/fifo.h"

namespace npusim::hazard {

// For each pipe of one core, the sequence number of its last instruction that is known to be complete. Two more
// entries follow: the last Fixpipe known to have read L0C, which is all that the unit flag tells an Mmad; and the last
// store to UB through a pointer known to have landed, which issuing a later instruction does not show.
using Progress = std::array<std::int64_t, pipe_count + 2>;
inline constexpr Progress no_progress = {-1, -1, -1, -1, -1, -1, -1, -1, -1};

// What one point of a core's program knows.
struct Clock {
  Progress own = no_progress;
  // While news of other cores has come only through the scalar unit, the later of a core's two clocks has all of it.
  std::shared_ptr<const std::vector<Progress>> others;  // by CoreId::slot
  std::int64_t others_heard_at = -1;
  bool has_pipes_news = false;

  void join(const Clock& other);
  void complete(Pipe pipe, std::int64_t sequence);
};

// An instruction that touches memory.
struct Step {
  StepId id;
  std::int64_t block = 0;
  std::int64_t launch = 0;
  std::string_view name;
  SourceLine source;
  Clock clock;  // as it starts
  // The instruction whose completion makes this one's writes visible: itself, or for a scalar store to GM the flush.
  std::int64_t visible_at = 0;
  bool is_short_mmad = false;  // over before the next Mmad can accumulate onto it
  bool is_raw = false;         // the compiler puts no flag or barrier before it, as for one through a pointer
  bool is_raw_store = false;
  bool bypasses_cache = false;
  bool polls = false;             // it is repeated until another core has stored what it waits for
  std::vector<StepId> witnesses;  // the polls that have seen what it stored

  bool is_cached() const { return id.pipe == Pipe::Scalar && !bypasses_cache; }  // if it touches GM
};
using StepRef = std::shared_ptr<Step>;

class Order {
 public:
  void begin_launch(const LaunchBegan& event);
  void begin_block(const BlockBegan& event);
  void issue(const Issued& event);
  void execute(const Executed& event);

  // The next that the core will issue.
  StepId next_step(CoreId core) const;
  // For the instruction that was last passed to issue() or execute().
  StepRef step_of(const isa::Instruction& instruction, const StepId& id) const;
  // The compiler's flag from the pipe of `earlier` to the scalar unit, which is at `scalar`.
  void await(const Step& earlier, Step& scalar);
  // A poll meets another core's store. Its core knows of that, and of all before it, from the next settle_polls().
  void observe(const StepRef& store, const Step& poll);
  // The scalar unit is at `look`, a poll of its own or a look at what one has fetched.
  void settle_polls(const Step& look);

  // Whether `later` has heard from the other core since that issued `earlier`, complete or not.
  bool was_signalled(const StepId& earlier, const Step& later) const;
  // Whether the sets that the core's last cross-core wait took are sure to come after its instruction `earlier`.
  bool releasers_knew(const StepId& earlier) const {
    return cores_[earlier.core].known_to_releasers >= earlier.sequence;
  }
  // Whether `earlier` is sure to be complete when `later` starts, as far as `space` is concerned.
  bool precedes(const Step& earlier, const Step& later, Space space) const;

 private:
  struct Stamp {
    std::int64_t sequence;
    Clock clock;
  };
  struct PipeState {
    Clock clock;
    std::int64_t last_executed = -1;
    // What the scalar unit knew as it issued to this pipe, each time that it had learnt something.
    Fifo<Stamp> dispatches;
    std::int64_t lessons_passed_on = 0;
  };
  struct CoreState {
    isa::BlockPlace place;
    std::array<PipeState, pipe_count> pipes;
    std::int64_t lessons = 0;
    std::map<int, Fifo<Clock>> raised_flags;
    std::map<int, Clock> unlocked;                  // by mutex
    std::map<std::int64_t, Clock> cross_core_sets;  // by sequence, until the first core that they release waits
    std::deque<Stamp> unit_flag_givers;
    std::vector<StepRef> observed;
    std::int64_t known_to_releasers = -1;

    Clock& scalar() { return pipes[index_of(Pipe::Scalar)].clock; }
    void learn(const Clock& clock);
    Clock drained(Pipe pipe) const;
  };
  struct Release {
    std::vector<Progress> progress;
    std::int64_t waiters = 0;
  };

  // What the wait teaches its pipe.
  Clock hear_from_others(const isa::CrossCoreWait& wait, const StepId& id, std::span<const StepId> sets,
                         CoreState& core);
  Release gather(std::span<const StepId> sets, CoreId waiter);
  void follow_unit_flag(const Executed& event, CoreState& core) const;

  const Machine* machine_ = nullptr;
  std::int64_t launch_ = 0;
  bool has_waves_ = false;
  bool auto_sync_ = true;
  PerCore<CoreState> cores_;
  std::map<std::pair<std::size_t, std::int64_t>, Release> releases_;  // by the slot and sequence of the first set
};

// Tells the flags of one core apart.
template <class FlagOp>
constexpr int flag_key(const FlagOp& op) {
  return (static_cast<int>(op.from) * static_cast<int>(pipe_count) + static_cast<int>(op.to)) * isa::event_ids + op.id;
}

}  // namespace npusim::hazard
