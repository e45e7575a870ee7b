#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/sites.h"
#include "analysis/steps.h"

namespace npusim {

struct CriticalShare {
  std::optional<SiteId> site;  // unset for launch overhead
  Cycles cycles = 0;
};

// The chain of steps, each held back by the one before, that leads from a launch's start to its end. A step is charged
// the time from its start to the next one's, so the charges sum to the cycle count. They are summed by site as the run
// goes, so memory does not grow with its length.
class CriticalPath : public Observer {
 public:
  explicit CriticalPath(SiteTable& sites) : sites_(sites) {}

  // Of the launches that completed, the largest first.
  std::vector<CriticalShare> shares() const;

  void launch_began(const LaunchBegan& event) override;
  void block_began(const BlockBegan& event) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;
  void block_ended(const BlockEnded& event) override;
  void launch_ended(const LaunchEnded& event) override;

 private:
  struct Link;
  using Account = std::uint32_t;  // 0 for launch overhead, else a site's id plus 1

  struct Step {
    std::shared_ptr<Link> history;  // the charges up to `start`
    Account account = 0;
    Cycles start = 0;
    std::int64_t sequence = -1;

    Step followed_by(Account next, Cycles time, std::int64_t next_sequence) const;
  };

  struct Core {
    Step scalar;  // the latest issue, or the start of the block
    std::array<std::deque<Step>, pipe_count> issues;
    std::array<std::deque<Step>, pipe_count> recent;
    // In a mixed block, a core may end its next block before its partners have begun theirs.
    std::array<Step, 2> block_ends;
  };

  Core& core_of(CoreId id) { return cores_[id.slot(*machine_)]; }
  const Step* find(const StepId& id);

  SiteTable& sites_;
  const Machine* machine_ = nullptr;
  std::size_t steps_remembered_ = 0;
  std::vector<Core> cores_;
  PendingSignals<Step> signals_;
  Step launch_start_;
  Step last_block_end_;
  std::vector<Cycles> totals_;  // by account
};

}  // namespace npusim
