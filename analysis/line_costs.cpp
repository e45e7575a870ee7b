#include "analysis/line_costs.h"

#include <map>

#include "analysis/quantities.h"

namespace npusim {
namespace {

struct Tally {
  LineCost cost;
  std::map<std::string_view, double> busy_by_pipe;
};

void add_call(LineCost& callee, const LineCost::Caller& call) {
  auto known = std::ranges::find(callee.callers, call.location, &LineCost::Caller::location);
  if (known == callee.callers.end()) known = callee.callers.insert(known, {call.location});
  known->calls += call.calls;
  known->critical_cycles += call.critical_cycles;
  known->wait_cycles += call.wait_cycles;
}

}  // namespace

std::vector<LineCost> line_costs(const std::vector<SiteEvidence>& sites, const Statistics& statistics) {
  std::map<std::pair<std::string_view, std::uint32_t>, Tally> lines;
  const auto tally_of = [&](const Location& location) -> Tally& {
    return lines.try_emplace({location.file, location.line}, Tally{{{location.file, location.line}}}).first->second;
  };
  for (const auto& [site, tally, critical_cycles] : sites) {
    if (site.location.file.empty()) continue;
    const double held = share_of(tally.held_cycles, statistics.cores_used(site.pipe.kind));
    const double waited = site.is_wait && !ends_pipe(site.call) ? held : 0;
    const std::int64_t calls = site.mnemonic == "SCALAR" ? 0 : tally.calls;
    Tally& own = tally_of(site.location);
    own.cost.calls += calls;
    own.cost.critical_cycles += critical_cycles;
    own.cost.wait_cycles += waited;
    own.cost.busy_cycles += site.is_wait ? 0 : held;
    own.busy_by_pipe[site.pipe.label()] += site.is_wait ? 0 : held;
    std::vector<LineCost*> chain = {&own.cost};
    for (const Location& location : site.location.callers) {
      LineCost& caller = tally_of(location).cost;
      // Recursion, or a lambda on its caller's line, must not count twice.
      if (std::ranges::count(chain, &caller) > 0) continue;
      caller.callee_critical_cycles += critical_cycles;
      caller.callee_wait_cycles += waited;
      add_call(*chain.back(), {location, calls, critical_cycles, waited});
      chain.push_back(&caller);
    }
  }
  std::vector<LineCost> costs;
  for (auto& [place, tally] : lines) {
    const auto busiest = std::ranges::max_element(tally.busy_by_pipe, {}, [](const auto& each) { return each.second; });
    if (busiest != tally.busy_by_pipe.end()) tally.cost.pipe = busiest->first;
    std::ranges::stable_sort(tally.cost.callers, std::greater(), &LineCost::Caller::critical_cycles);
    costs.push_back(std::move(tally.cost));
  }
  return costs;
}

}  // namespace npusim
