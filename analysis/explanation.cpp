#include "analysis/explanation.h"

#include "analysis/findings.h"
#include "analysis/line_costs.h"
#include "analysis/merge_callers.h"
#include "analysis/quantities.h"
#include "analysis/symptoms.h"

namespace npusim {
namespace {

Loss loss_of(LossKind kind, Cycles Losses::* field, const std::vector<SiteEvidence>& sites, const Statistics& total) {
  Loss loss{kind};
  std::pair<double, double> worst;
  for (const SiteEvidence& each : sites) {
    const auto lost = static_cast<double>(each.tally.losses.*field);
    const double mean = share_of(lost, total.cores_used(each.site.pipe.kind));
    // An estimate: the site's calls on the path lose as much as its others, and no more than one core's calls do.
    const double critical = std::min(share_of(lost, each.tally.cores),
                                     std::min(1.0, share_of(lost, each.tally.held_cycles)) * each.critical_cycles);
    loss.cycles += mean;
    loss.critical_cycles += critical;
    if (std::pair(critical, mean) <= worst) continue;
    worst = {critical, mean};
    loss.worst = each.site;
  }
  return loss;
}

}  // namespace

// Each launch must load its tensors anew.
void Explainer::launch_began(const LaunchBegan& event) {
  for (const TensorInfo& tensor : event.tensors) tensor_bytes_ += tensor.bytes;
}

Explanation Explainer::explain(const Machine& machine, const Statistics& total, double imbalance) const {
  std::vector<SiteEvidence> sites;
  for (const SiteTally& tally : profile_.totals()) sites.push_back({sites_[sites.size()], tally});

  Explanation explanation;
  for (const auto& [id, cycles] : path_.shares()) {
    if (!id) {
      explanation.critical_path.push_back({{}, "launch", "launch overhead", cycles});
      continue;
    }
    const Site& site = sites_[*id];
    explanation.critical_path.push_back({site.location, site.pipe.label(), site.call, cycles});
    sites[*id].critical_cycles = cycles;
  }
  merge_callers(explanation.critical_path,
                [](const CriticalEntry& entry) { return std::pair(entry.pipe, entry.call); });
  explanation.lines = line_costs(sites, total);
  explanation.functions = functions_.costs();
  explanation.idle = idle_.pipes(total);
  explanation.losses = {loss_of(LossKind::BankConflicts, &Losses::bank_conflicts, sites, total),
                        loss_of(LossKind::ShortBursts, &Losses::short_bursts, sites, total),
                        loss_of(LossKind::Padding, &Losses::padding, sites, total),
                        loss_of(LossKind::Contention, &Losses::contention, sites, total),
                        {LossKind::Imbalance, imbalance, imbalance}};
  explanation.findings = findings_of({machine, total, explanation, sites, tensor_bytes_});
  return explanation;
}

}  // namespace npusim
