#pragma once

#include <array>
#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/sites.h"

namespace npusim {

enum class IdleCause : std::uint8_t {
  Flag,       // a WaitFlag
  UnitFlag,   // L0C is not handed over yet
  Barrier,    // written, or implied by the compiler
  QueueFull,  // the scalar unit is stuck on some pipe's queue
  OtherCore,  // a cross-core flag
  Issue,      // the scalar unit is busy with other instructions
  Finished,   // the pipe has done its part of the block
  NoBlock,    // launch overhead, and waiting for other cores to finish
};
inline constexpr std::array<std::string_view, 8> idle_cause_names = {
    "flag", "unit_flag", "barrier", "queue_full", "other_core", "issue", "finished", "no_block"};

struct IdleShare {
  IdleCause cause = IdleCause::Issue;
  std::string reason;  // "flag MTE2_V"
  Location location;   // of the instruction that waited, if one did
  double cycles = 0;   // a mean over the cores used
};

// With its busy cycles, a pipe's idle shares sum to the run's cycles.
struct PipeIdleTime {
  PipeName pipe;
  double busy_cycles = 0;
  std::vector<IdleShare> shares;  // the largest first
};

// Why each pipe stood idle. A pipe that ran dry because the scalar unit was stalled inherits the cause of that stall.
// A full queue is not blamed if the pipe's next work, once issued, has to wait for something else anyway.
class IdleTime : public Observer {
 public:
  explicit IdleTime(SiteTable& sites) : sites_(sites) {}

  // The pipes that did any work.
  std::vector<PipeIdleTime> pipes(const Statistics& statistics) const;

  void launch_began(const LaunchBegan& event) override;
  void block_began(const BlockBegan& event) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;
  void block_ended(const BlockEnded& event) override;

 private:
  struct Reason {
    IdleCause cause = IdleCause::Issue;
    Pipe from = Pipe::Scalar;  // a flag's ends; `from` is also the full queue, or the barrier's pipe
    Pipe to = Pipe::Scalar;
    std::int32_t id = 0;      // of a cross-core flag
    bool is_implied = false;  // of a barrier
    std::optional<SiteId> site;

    auto operator<=>(const Reason&) const = default;
  };

  struct Stall {
    std::int64_t sequence;
    Cycles from;
    Cycles to;
    Reason reason;
  };

  struct Lane {
    Cycles accounted = 0;
    std::int64_t queued = 0;
    std::deque<Stall> stalls;  // of the scalar unit; they wait until the instructions issued before them have times
    std::array<Cycles, pipe_count> behind_queues{};  // since the pipe's last work, and not yet blamed on anything
    std::map<Reason, Cycles>* totals = nullptr;

    void idle_until(Cycles time, const Reason& reason);
    void settle_stalls(std::int64_t up_to_sequence);
    void blame_queue_time(const std::optional<Reason>& instead = std::nullopt);
  };

  Reason reason_for(const isa::Instruction& instruction, const StepId& id, const Dependency& dependency);
  static std::string text_of(const Reason& reason);
  std::array<Lane, pipe_count>& lanes_of(CoreId core) { return cores_[core.slot(*machine_)]; }

  SiteTable& sites_;
  const Machine* machine_ = nullptr;
  std::vector<std::array<Lane, pipe_count>> cores_;
  std::array<std::array<std::map<Reason, Cycles>, pipe_count>, 2> totals_;  // by kind of core and pipe
};

}  // namespace npusim
