#include "analysis/line_profile.h"

namespace npusim {

SiteTally& SiteTally::operator+=(const SiteTally& other) {
  calls += other.calls;
  held_cycles += other.held_cycles;
  cycles += other.cycles;
  bytes += other.bytes;
  losses += other.losses;
  return *this;
}

std::vector<SiteTally> LineProfile::totals() const {
  std::vector<SiteTally> sums(sites_.size());
  for (const auto& tallies : cores_) {
    for (std::size_t site = 0; site < tallies.size(); ++site) {
      sums[site] += tallies[site];
      sums[site].cores += tallies[site].calls > 0 ? 1 : 0;
    }
  }
  return sums;
}

void LineProfile::launch_began(const LaunchBegan& event) {
  machine_ = &event.machine;
  cores_.resize(core_count(*machine_));
}

void LineProfile::issued(const Issued& event) {
  if (!executing_pipe(event)) add(span_of(event), 0, {});
}

void LineProfile::executed(const Executed& event) {
  add(span_of(event), event.traffic ? event.traffic->bytes : 0, event.losses);
}

void LineProfile::add(const Span& span, Bytes bytes, const Losses& losses) {
  const SiteId site = sites_.find(span.id, span.instruction);
  sites_.note_waste(site, span.instruction.operation, losses.short_bursts + losses.padding);
  std::vector<SiteTally>& tallies = cores_[span.id.core.slot(*machine_)];
  if (site >= tallies.size()) tallies.resize(site + 1);
  tallies[site] += {1, span.end - span.start, span.done - span.start, bytes, losses};
}

}  // namespace npusim
