#pragma once

#include <array>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analysis/sites.h"
#include "analysis/time_bins.h"
#include "analysis/trace_scope.h"

namespace npusim {

// A run's timeline in a size that a page can hold: how busy every pipe was over time, and the single instructions of
// as many cores as fit. The highest-numbered cores give theirs up first; the last one left keeps its earliest.
class Timeline : public Observer {
 public:
  // Instructions that differ only in their times and addresses.
  struct Look {
    SiteId site = 0;
    std::string detail;
    bool is_wait = false;

    auto operator<=>(const Look&) const = default;
  };

  struct Slice {
    Cycles start;
    Cycles end;
    Cycles done;
    const Look* look;
  };

  struct Lane {
    TimeBins busy{256};
    Cycles busy_until = 0;
    std::vector<Slice> slices;
    Cycles slices_until = std::numeric_limits<Cycles>::max();  // none within the scope is missing before this
  };

  struct Core {
    CoreId id;
    bool used = false;
    bool has_slices = false;
    std::array<Lane, pipe_count> lanes;
  };

  Timeline(const Machine& machine, SiteTable& sites, TraceScope scope, std::size_t max_slices = 200'000);

  const std::vector<Core>& cores() const { return cores_; }
  const BandwidthCurves& bandwidth() const { return bandwidth_; }
  const TraceScope& scope() const { return scope_; }

  void block_began(const BlockBegan& event) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;

 private:
  Lane& lane_of(const StepId& step) { return cores_[step.core.slot(machine_)].lanes[index_of(step.pipe)]; }
  void mark_busy(const StepId& step, Cycles from, Cycles to);
  void record(const Span& span);
  bool make_room();

  const Machine& machine_;
  SiteTable& sites_;
  TraceScope scope_;
  std::size_t room_;
  int last_number_kept_ = std::numeric_limits<int>::max();
  bool is_full_ = false;
  std::vector<Core> cores_;
  std::set<Look> looks_;
  BandwidthCurves bandwidth_;
};

}  // namespace npusim
