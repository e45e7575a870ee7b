#pragma once

#include <vector>

#include "analysis/sites.h"
#include "analysis/steps.h"

namespace npusim {

struct SiteTally {
  std::int64_t calls = 0;
  Cycles held_cycles = 0;  // holding the pipe; for a wait, stalled
  Cycles cycles = 0;       // with the latency, so calls that overlap count twice
  Bytes bytes = 0;
  Losses losses;
  std::int64_t cores = 0;  // that ran it; set only in totals

  SiteTally& operator+=(const SiteTally& other);
};

// What the instructions of each site did on each core.
class LineProfile : public Observer {
 public:
  explicit LineProfile(SiteTable& sites) : sites_(sites) {}

  // Both are indexed by site. A core's list may be shorter than the table.
  const std::vector<SiteTally>& of_core(std::size_t slot) const { return cores_[slot]; }
  std::vector<SiteTally> totals() const;

  void launch_began(const LaunchBegan& event) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;

 private:
  void add(const Span& span, Bytes bytes, const Losses& losses);

  SiteTable& sites_;
  const Machine* machine_ = nullptr;
  std::vector<std::vector<SiteTally>> cores_;
};

}  // namespace npusim
