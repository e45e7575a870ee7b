#include "analysis/findings.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/bottleneck.h"
#include "analysis/quantities.h"

namespace npusim {
namespace {

using enum Remedy;

constexpr std::size_t max_findings = 5;
constexpr double worth_telling = 0.03;  // of the run's cycles

// The sites of some kind, together, and the one that weighs most on the critical path.
struct Group {
  SiteTally tally;
  Cycles critical_cycles = 0;
  const SiteEvidence* top = nullptr;

  Location location() const { return top ? top->site.location : Location{}; }
};

template <class Belongs>
Group group_of(const Evidence& evidence, Belongs belongs) {
  Group group;
  for (const SiteEvidence& each : evidence.sites) {
    if (!belongs(each)) continue;
    group.tally += each.tally;
    group.critical_cycles += each.critical_cycles;
    if (!group.top || each.critical_cycles > group.top->critical_cycles) group.top = &each;
  }
  return group;
}

Finding finding(std::string_view kind, double cycles, std::string message, Location location,
                std::vector<Remedy> remedies) {
  return {kind, std::llround(cycles), std::move(message), std::move(location), std::move(remedies)};
}

const Loss& loss_of(const Evidence& evidence, LossKind kind) { return evidence.explanation.losses[index_of(kind)]; }

Location hottest_line(const Evidence& evidence) {
  return group_of(evidence, [](const SiteEvidence&) { return true; }).location();
}

std::string parameters_of(const Site& site) { return site.detail.substr(0, site.detail.size() - 1); }

// No schedule beats the time that HBM needs for these bytes.
double above_hbm_floor(const Evidence& evidence, double cycles) {
  const Activity total = evidence.statistics.total();
  const Bytes needed = std::min(evidence.tensor_bytes, total.hbm_read_bytes + total.hbm_write_bytes);
  const Cycles span = evidence.statistics.cycles - evidence.statistics.overhead_cycles;
  return std::min(cycles, span - needed / evidence.machine.hbm_bytes_per_cycle());
}

Finding launch_overhead(const Evidence& evidence) {
  Cycles cycles = 0;
  for (const CriticalEntry& entry : evidence.explanation.critical_path)
    cycles += entry.pipe == "launch" ? entry.cycles : 0;
  // Every launch pays some, so a little is not worth a word.
  const bool is_large = cycles > 0.15 * evidence.statistics.cycles;
  return finding("launch_overhead", is_large ? cycles : 0,
                 "Starting blocks and reporting completion take much of the run. Use fewer blocks, or fuse this kernel "
                 "with its neighbours.",
                 {}, {FewerBlocks});
}

Finding imbalance(const Evidence& evidence) {
  const bool has_cube = evidence.statistics.cores_used(CoreKind::Cube) > 0;
  const Balance balance =
      balance_of(evidence.machine, evidence.statistics, has_cube ? CoreKind::Cube : CoreKind::Vector);
  const char* kind = has_cube ? "cube" : "vector";
  const bool has_idle_cores = balance.used < balance.available;
  std::string message =
      has_idle_cores
          ? fmt::format("Only {} of the {} {} cores have work. Cut it into more blocks.", balance.used,
                        balance.available, kind)
          : fmt::format("The {} cores work for {} to {} cycles, so some wait for the slowest. Cut the work finer.",
                        kind, count_text(balance.least_cycles), count_text(balance.most_cycles));
  return finding("imbalance", above_hbm_floor(evidence, loss_of(evidence, LossKind::Imbalance).cycles),
                 std::move(message), {}, {MoreBlocks, SmallerTiles, SplitWork});
}

Finding bank_conflicts(const Evidence& evidence) {
  const Loss& loss = loss_of(evidence, LossKind::BankConflicts);
  return finding(
      "bank_conflicts", loss.critical_cycles,
      fmt::format("Operands meet in the same UB banks, most of all in {}. Shift one of the buffers.", loss.worst.call),
      loss.worst.location, {SkewBuffers});
}

Finding short_bursts(const Evidence& evidence) {
  const Loss& loss = loss_of(evidence, LossKind::ShortBursts);
  return finding("short_bursts", above_hbm_floor(evidence, loss.critical_cycles),
                 fmt::format("Short or misaligned bursts waste bandwidth, most of all in {} ({}). Move rows that are "
                             "whole, aligned {} B lines.",
                             loss.worst.call, parameters_of(loss.worst), evidence.machine.l2_line_bytes),
                 loss.worst.location, {LargerTiles});
}

Finding padding(const Evidence& evidence) {
  const Loss& loss = loss_of(evidence, LossKind::Padding);
  return finding("padding", loss.critical_cycles,
                 fmt::format("Masked lanes and partial fractals cost as much as full ones, most of all in {} ({}). "
                             "Choose sizes that fill them.",
                             loss.worst.call, parameters_of(loss.worst)),
                 loss.worst.location, {LargerTiles, SmallerTiles});
}

Finding poor_overlap(const Evidence& evidence) {
  const auto& pipes = evidence.explanation.idle;
  const auto busiest = std::ranges::max_element(pipes, {}, &PipeIdleTime::busy_cycles);
  if (busiest == pipes.end()) return {};
  double waiting = 0;
  const IdleShare* worst = nullptr;
  for (const IdleShare& share : busiest->shares) {
    if (share.cause >= IdleCause::Issue) continue;
    waiting += share.cycles;
    if (worst == nullptr) worst = &share;
  }
  if (worst == nullptr) return {};
  return finding("poor_overlap", above_hbm_floor(evidence, waiting),
                 fmt::format("Even the busiest pipe, {}, waits for {} of the run, most of all for {}. Keep more tiles "
                             "in flight, or hand over larger ones.",
                             busiest->pipe.label(), percent_text(waiting / evidence.statistics.cycles), worst->reason),
                 worst->location, {MoreOverlap, LargerTiles});
}

Finding repeated_loads(const Evidence& evidence) {
  const Group loads = group_of(
      evidence, [](const SiteEvidence& each) { return each.site.pipe.pipe == Pipe::Mte2 && each.tally.bytes > 0; });
  const double times = share_of(loads.tally.bytes, evidence.tensor_bytes);
  if (times < 1.2) return {};
  const Bytes from_hbm = evidence.statistics.total().hbm_read_bytes;
  const bool misses = from_hbm > 1.2 * evidence.tensor_bytes;
  return finding("repeated_loads", above_hbm_floor(evidence, loads.critical_cycles * (1 - 1 / times)),
                 fmt::format("The cores load {}, {:.1f} times the size of all the tensors{}. Reuse more of each tile.",
                             bytes_text(loads.tally.bytes), times,
                             misses ? fmt::format(", and {} of it comes from HBM", bytes_text(from_hbm)) : ""),
                 loads.location(),
                 misses ? std::vector{ReorderTasks, LargerTiles} : std::vector{LargerTiles, ReorderTasks});
}

Finding scalar_issue(const Evidence& evidence) {
  const Group scalar = group_of(evidence, [](const SiteEvidence& each) { return each.site.pipe.pipe == Pipe::Scalar; });
  return finding(
      "scalar_issue", above_hbm_floor(evidence, scalar.critical_cycles),
      fmt::format("Pipes run dry while the scalar unit works through {} instructions. Use fewer, larger ones.",
                  count_text(evidence.statistics.total().instructions)),
      scalar.location(), {LargerTiles});
}

Finding exposed_latency(const Evidence& evidence) {
  Finding worst;
  for (const PipeName& name : all_pipes) {
    const Group work = group_of(evidence, [&](const SiteEvidence& each) {
      return each.site.pipe == name && each.tally.cycles > each.tally.held_cycles;
    });
    // The time that the pipe is busy but not held is latency that no later instruction covered.
    const double busy =
        evidence.statistics.mean_busy_cycles(name.kind, name.pipe) * evidence.statistics.cores_used(name.kind);
    const double exposed = work.critical_cycles * (1 - share_of(work.tally.held_cycles, busy));
    if (exposed <= worst.cycles) continue;
    worst = finding("exposed_latency", exposed,
                    fmt::format("Instructions on {} are short next to their latency: on average {:.0f} cycles of work, "
                                "then {:.0f} until the result is there. Give each more to do.",
                                name.label(), share_of(work.tally.held_cycles, work.tally.calls),
                                share_of(work.tally.cycles - work.tally.held_cycles, work.tally.calls)),
                    work.location(), {LargerTiles, MoreOverlap});
  }
  worst.cycles = std::llround(above_hbm_floor(evidence, worst.cycles));
  return worst;
}

Finding near_limit(const Evidence& evidence) {
  const Bottleneck bottleneck = bottleneck_of(evidence.machine, evidence.statistics);
  return finding("near_limit", evidence.statistics.cycles * (1 - bottleneck.share),
                 fmt::format("No single waste stands out: {} is in use for {} of the run. Most time goes to this line.",
                             bottleneck.name, percent_text(bottleneck.share)),
                 hottest_line(evidence), {});
}

}  // namespace

std::vector<Finding> findings_of(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const auto rule : {launch_overhead, imbalance, bank_conflicts, short_bursts, padding, poor_overlap,
                          repeated_loads, scalar_issue, exposed_latency}) {
    Finding found = rule(evidence);
    if (found.cycles > worth_telling * evidence.statistics.cycles) findings.push_back(std::move(found));
  }
  if (findings.empty()) findings.push_back(near_limit(evidence));
  std::ranges::stable_sort(findings, std::greater(), &Finding::cycles);
  if (findings.size() > max_findings) findings.resize(max_findings);
  return findings;
}

}  // namespace npusim
