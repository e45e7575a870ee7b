#pragma once

#include <map>
#include <optional>

#include "analysis/queue_occupancy.h"
#include "analysis/spool.h"
#include "analysis/trace_budget.h"
#include "analysis/trace_looks.h"
#include "analysis/trace_scope.h"

namespace npusim {

// A run as the vendor simulator's merged trace: a process for each core, a thread for each pipe, and a slice for each
// instruction. Events are set aside on disk until the run has ended, as only then is it known which cores fit.
class Trace : public Observer {
 public:
  // Past `limit` bytes it leaves out cores if it `may_narrow`, and else later instructions.
  Trace(const Machine& machine, SiteTable& sites, TraceScope scope, Bytes limit, bool may_narrow);

  // Returns which cores it holds.
  TraceBudget::Choice write(std::ostream& out);

  void launch_began(const LaunchBegan& event) override;
  void allocated(CoreId core, const isa::Allocation& allocation) override;
  void queue_called(CoreId core, const isa::QueueCall& call) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;
  void block_ended(const BlockEnded& event) override;

 private:
  class Output;

  static constexpr std::array<std::string_view, 8> figure_names = {
      "latency_cycles",     "bytes",          "padding_bytes",    "l2_miss_bytes", "bank_conflict_cycles",
      "short_burst_cycles", "padding_cycles", "contention_cycles"};

  struct Arrow {
    Cycles set_time;
    CoreId core;
    Pipe pipe;
  };
  struct Event {
    enum class Kind : std::uint8_t { Slice, ReleasedWait, FilledBuffers };

    Cycles start;
    Cycles end;
    std::uint32_t look;  // or the queue's name
    CoreId core;
    Pipe pipe;
    Kind kind;
    union {
      std::array<std::uint32_t, figure_names.size()> figures{};  // or the number of buffers
      Arrow arrow;
    };
  };
  struct Core {
    CoreId id;
    std::array<Cycles, pipe_count> last_set_ends{};
    std::array<QueueDepth, pipe_count> depths;
    FilledBuffers queues;
    FilledBuffers::Listener queue_changed;
  };

  Core& core_of(CoreId id) { return cores_[id.slot(machine_)]; }
  void add(Span span, const Executed* work, std::span<const StepId> signals);
  void add_arrow(const Span& wait, std::span<const StepId> signals, Event& event);
  void add_count(CoreId core, const std::string& queue, Cycles time, int filled);

  const Machine& machine_;
  TraceScope scope_;
  Cycles nanosecond_;  // rounded up
  TraceBudget budget_;
  TraceLooks looks_;
  Spool<Event> events_;
  std::vector<Core> cores_;
  std::vector<std::string> queue_names_;
  PendingSignals<Cycles> set_times_;
  BandwidthCurves bandwidth_;
};

}  // namespace npusim
