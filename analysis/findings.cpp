#include "analysis/findings.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "analysis/assumptions.h"
#include "analysis/bottleneck.h"
#include "analysis/quantities.h"
#include "analysis/symptoms.h"
#include "base/text.h"
#include "sim/config/timing.h"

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

const Loss& loss_of(const Evidence& evidence, LossKind kind) { return evidence.explanation.losses[index_of(kind)]; }

Location hottest_line(const Evidence& evidence) {
  return group_of(evidence,
                  [](const SiteEvidence& each) { return !each.site.is_setup && !each.site.location.file.empty(); })
      .location();
}

std::string parameters_of(const Site& site) {
  std::vector<std::string> fields = split(site.wasteful_detail, ',');
  std::erase_if(fields, [](const std::string& field) { return field.empty() || field.ends_with(":0"); });
  return joined(fields, " ");
}

Cycles working_span(const Evidence& evidence) {
  return evidence.statistics.cycles - evidence.statistics.overhead_cycles;
}

// No schedule beats the time that HBM needs for the tensors.
Cycles above_hbm_floor(const Evidence& evidence, double cycles) {
  const Activity total = evidence.statistics.total();
  const Bytes needed = std::min(evidence.tensor_bytes, total.hbm_read_bytes + total.hbm_write_bytes);
  return std::llround(std::min(cycles, working_span(evidence) - needed / evidence.machine.hbm_bytes_per_cycle()));
}

// However it is cut, work makes one trip to HBM and one back.
Cycles above_latency_floor(const Evidence& evidence, double cycles) {
  const Cycles round_trips = 2 * evidence.machine.timing->memory.hbm_latency_cycles;
  return above_hbm_floor(evidence, std::min<double>(cycles, working_span(evidence) - round_trips));
}

// Faster transfers do not shorten the arithmetic.
Cycles above_compute_floor(const Evidence& evidence, double cycles) {
  const double arithmetic = std::max(evidence.statistics.mean_busy_cycles(CoreKind::Cube, Pipe::Cube),
                                     evidence.statistics.mean_busy_cycles(CoreKind::Vector, Pipe::Vector));
  return above_latency_floor(evidence, std::min(cycles, working_span(evidence) - arithmetic));
}

Finding launch_overhead(const Evidence& evidence) {
  Cycles cycles = 0;
  for (const CriticalEntry& entry : evidence.explanation.critical_path)
    cycles += entry.pipe == "launch" ? entry.cycles : 0;
  // Every launch pays some, so a little is not worth a word.
  if (cycles < 0.15 * evidence.statistics.cycles) return {};
  const Cycles fixed = std::min(cycles, evidence.statistics.overhead_cycles);
  const std::string way_out =
      cycles - fixed > worth_telling * evidence.statistics.cycles
          ? fmt::format(", and starting blocks one after another {} more. Use fewer blocks, or fuse",
                        count_text(cycles - fixed))
          : ". Fuse";
  return {.kind = "launch_overhead",
          .cycles = cycles,
          .message = fmt::format("The launch costs {} cycles whatever it does{} the kernel with its neighbours.",
                                 count_text(fixed), way_out),
          .remedies = {FewerBlocks}};
}

Finding imbalance(const Evidence& evidence) {
  const bool has_cube = evidence.statistics.cores_used(CoreKind::Cube) > 0;
  const Balance balance =
      balance_of(evidence.machine, evidence.statistics, has_cube ? CoreKind::Cube : CoreKind::Vector);
  const char* kind = has_cube ? "cube" : "vector";
  // Whether idle cores cost more than the spread among the others.
  const bool lacks_blocks = static_cast<double>(balance.used * balance.most_cycles) <
                            balance.mean_cycles * static_cast<double>(balance.available);
  return {.kind = "imbalance",
          .cycles = above_latency_floor(evidence, loss_of(evidence, LossKind::Imbalance).cycles),
          .message = lacks_blocks
                         ? fmt::format("Work reaches only {} of the {} {} cores. Cut it into more blocks.",
                                       balance.used, balance.available, kind)
                         : fmt::format("The {} cores work for {} to {} cycles, so some wait for the slowest. Cut the "
                                       "work finer.",
                                       kind, count_text(balance.least_cycles), count_text(balance.most_cycles)),
          .remedies = {MoreBlocks, SplitWork, SmallerTiles},
          .symptom = imbalance_cycles};
}

Finding bank_conflicts(const Evidence& evidence) {
  const Loss& loss = loss_of(evidence, LossKind::BankConflicts);
  return {.kind = bank_finding,
          .cycles = above_hbm_floor(evidence, loss.critical_cycles),
          .message = fmt::format("Operands meet in the same UB banks, most of all in {}. Shift one of the buffers.",
                                 call_text(loss.worst.call, loss.worst.location)),
          .location = loss.worst.location,
          .remedies = {SkewBuffers},
          .symptom = lost_cycles<&Losses::bank_conflicts>};
}

Finding short_bursts(const Evidence& evidence) {
  const Loss& loss = loss_of(evidence, LossKind::ShortBursts);
  return {.kind = "short_bursts",
          .cycles = above_compute_floor(evidence, loss.critical_cycles),
          .message = fmt::format("Short or misaligned bursts waste bandwidth, most of all in {} ({}). Move rows that "
                                 "are whole, aligned {} B lines.",
                                 call_text(loss.worst.call, loss.worst.location), parameters_of(loss.worst),
                                 evidence.machine.l2_line_bytes),
          .location = loss.worst.location,
          .remedies = {LargerTiles},
          .symptom = lost_cycles<&Losses::short_bursts>};
}

Finding padding(const Evidence& evidence) {
  const Loss& loss = loss_of(evidence, LossKind::Padding);
  return {.kind = "padding",
          .cycles = above_hbm_floor(evidence, loss.critical_cycles),
          .message = fmt::format("Masked lanes and partial fractals cost as much as full ones, most of all in {} ({}). "
                                 "Choose sizes that fill them.",
                                 call_text(loss.worst.call, loss.worst.location), parameters_of(loss.worst)),
          .location = loss.worst.location,
          .remedies = {LargerTiles, SmallerTiles},
          .symptom = lost_cycles<&Losses::padding>};
}

// At best, all other work would hide behind the pipe that is held longest.
Finding barrier(const Evidence& evidence) {
  const SiteEvidence* worst = nullptr;
  double stalls = 0;
  std::map<std::string_view, double> held_by_pipe;
  for (const SiteEvidence& each : evidence.sites) {
    const double held = share_of(each.tally.held_cycles, evidence.statistics.cores_used(each.site.pipe.kind));
    if (!each.site.is_wait) held_by_pipe[each.site.pipe.label()] += held;
    if (each.site.pipe.pipe != Pipe::Scalar || !each.site.is_wait || !is_written_barrier(each.site.location.api_call))
      continue;
    stalls += held;
    if (worst == nullptr || each.tally.held_cycles > worst->tally.held_cycles) worst = &each;
  }
  if (worst == nullptr) return {};
  double longest = 0;
  for (const auto& [pipe, held] : held_by_pipe) longest = std::max(longest, held);
  const double active = balance_of(evidence.machine, evidence.statistics, worst->site.pipe.kind).mean_cycles;
  return {.kind = barrier_finding,
          .cycles = above_latency_floor(evidence, std::min(stalls, active - longest)),
          .message =
              "This PipeBarrier<PIPE_ALL> stops every pipe until all have drained, so loads, arithmetic and stores "
              "take turns. Pass the tiles through queues, which wait only for the buffer that they need.",
          .location = worst->site.location,
          .remedies = {LargerTiles},
          .symptom = unoverlapped_cycles};
}

Finding poor_overlap(const Evidence& evidence) {
  const auto& pipes = evidence.explanation.idle;
  const auto busiest = std::ranges::max_element(pipes, {}, &PipeIdleTime::busy_cycles);
  if (busiest == pipes.end()) return {};
  double waiting = 0;
  const IdleShare* worst = nullptr;
  for (const IdleShare& share : busiest->shares) {
    if (share.cause == IdleCause::Issue || share.cause == IdleCause::NoBlock) continue;
    if (share.cause == IdleCause::Barrier && is_written_barrier(share.location.api_call)) continue;
    waiting += share.cycles;
    if (worst == nullptr) worst = &share;
  }
  if (worst == nullptr || (busiest->pipe.pipe == Pipe::Scalar && worst->cause == IdleCause::Finished)) return {};
  const bool ends_early = worst->cause == IdleCause::Finished;
  return {
      .kind = "poor_overlap",
      .cycles = above_latency_floor(evidence, waiting),
      .message = fmt::format("Even the busiest pipe, {}, waits for {} of the run, most of all for {}. {}",
                             busiest->pipe.label(), percent_text(waiting / evidence.statistics.cycles), worst->reason,
                             ends_early ? "Nothing overlaps the last tile, so make it smaller."
                                        : "Keep more tiles in flight, or hand over larger ones."),
      .location = worst->location.file.empty() ? hottest_line(evidence) : worst->location,
      .remedies = {MoreOverlap, ends_early ? SmallerTiles : LargerTiles},
      .symptom = unoverlapped_cycles};
}

Finding repeated_loads(const Evidence& evidence) {
  const auto bytes_loaded = [](const SiteEvidence& each) {
    return each.site.pipe.pipe == Pipe::Mte2 ? each.tally.bytes : 0;
  };
  const Group loads = group_of(evidence, [&](const SiteEvidence& each) { return bytes_loaded(each) > 0; });
  const double times = share_of(loads.tally.bytes, evidence.tensor_bytes);
  if (times < 1.2) return {};
  const Bytes from_hbm = evidence.statistics.total().hbm_read_bytes;
  const bool misses = from_hbm > 1.2 * evidence.tensor_bytes;
  return {
      .kind = "repeated_loads",
      .cycles = above_compute_floor(evidence, loads.critical_cycles * (1 - 1 / times)),
      .message = fmt::format("The cores load {}, {:.1f} times the size of all the tensors{}. Reuse more of each tile.",
                             bytes_text(loads.tally.bytes), times,
                             misses ? fmt::format(", and {} of it comes from HBM", bytes_text(from_hbm)) : ""),
      .location = std::ranges::max_element(evidence.sites, {}, bytes_loaded)->site.location,
      .remedies = misses ? std::vector{ReorderTasks, LargerTiles} : std::vector{LargerTiles, ReorderTasks},
      .symptom = weighted_gm_bytes};
}

Finding scalar_issue(const Evidence& evidence) {
  const Group scalar = group_of(
      evidence, [](const SiteEvidence& each) { return each.site.pipe.pipe == Pipe::Scalar && !each.site.is_setup; });
  std::string message =
      fmt::format("Pipes run dry while the scalar units work through {} instructions. Use fewer, larger ones.",
                  count_text(evidence.statistics.total().instructions));
  const std::string_view worst = scalar.top != nullptr ? scalar.top->site.call : "";
  const auto is_named = [&](const isa::Operation& operation) { return worst == isa::name_of(operation); };
  if (is_named(isa::ScalarWork{ScalarClass::Divide})) {
    message =
        "Pipes run dry while the scalar units divide. Move the divide out of the loop, or step a counter instead.";
  } else if (is_named(isa::ScalarWork{})) {
    message =
        "Pipes run dry while the scalar units run the kernel's own C++. Move work out of the loop, or to the host.";
  } else if (worst == "GetValue" || worst == "SetValue" || is_named(isa::ScalarAccess{.is_raw = true}) ||
             is_named(isa::ScalarAccess{.is_write = true, .is_raw = true})) {
    message = "Pipes run dry while the scalar units move single elements. Use a vector instruction or a copy instead.";
  }
  return {.kind = "scalar_issue",
          .cycles = above_hbm_floor(evidence, scalar.critical_cycles),
          .message = std::move(message),
          .location = scalar.location(),
          .remedies = {LargerTiles},
          .symptom = instruction_count};
}

Finding exposed_latency(const Evidence& evidence) {
  const Statistics& statistics = evidence.statistics;
  Finding worst;
  for (const PipeName& name : all_pipes) {
    // A vector function's own bound says more.
    if (name.pipe == Pipe::Vector && !evidence.explanation.functions.empty()) continue;
    const Group work = group_of(evidence, [&](const SiteEvidence& each) {
      return each.site.pipe == name && each.tally.cycles > each.tally.held_cycles;
    });
    // The time that the pipe is busy but not held is latency that no later instruction covered.
    const double busy = statistics.mean_busy_cycles(name.kind, name.pipe) * statistics.cores_used(name.kind);
    const Cycles exposed =
        above_latency_floor(evidence, work.critical_cycles * (1 - share_of(work.tally.held_cycles, busy)));
    if (exposed <= worst.cycles) continue;
    worst = {
        .kind = "exposed_latency",
        .cycles = exposed,
        .message = fmt::format("Latency on {} goes unhidden: its instructions average {:.0f} cycles of work, then "
                               "{:.0f} until the result is there. Give each more to do{}.",
                               name.label(), share_of(work.tally.held_cycles, work.tally.calls),
                               share_of(work.tally.cycles - work.tally.held_cycles, work.tally.calls),
                               name.pipe == Pipe::Vector ? ", or put independent work between dependent ones" : ""),
        .location = work.location(),
        .remedies = {LargerTiles, MoreOverlap}};
  }
  return worst;
}

Finding vector_function(const Evidence& evidence) {
  Finding worst;
  for (const FunctionCost& function : evidence.explanation.functions) {
    const SiteEvidence& site = evidence.sites[function.site];
    const double lost = std::min(1.0, share_of(function.cycles - function.port_cycles, site.tally.held_cycles));
    const Cycles cycles = above_hbm_floor(evidence, site.critical_cycles * lost);
    if (cycles <= worst.cycles) continue;
    worst = {
        .kind = "vector_function",
        .cycles = cycles,
        .message = fmt::format("This vector function is bound by {}. {}", function.bound_text(), function.advice()),
        .location = function.culprit};
  }
  return worst;
}

Finding near_limit(const Evidence& evidence) {
  const Bottleneck bottleneck = bottleneck_of(evidence.machine, evidence.statistics);
  const bool is_memory = bottleneck.name == "hbm" || bottleneck.name == "l2";
  const Cycles span = is_memory ? working_span(evidence) : evidence.statistics.cycles;
  return {
      .kind = "near_limit",
      .cycles = std::llround(span * (1 - bottleneck.share)),
      .message = fmt::format(
          "No waste stands out: {} is in use for {} of the {}. Only {} would help, and most time goes to this line.",
          bottleneck.name, percent_text(bottleneck.share), is_memory ? "time after the launch" : "run",
          is_memory ? "moving fewer bytes" : "giving it less to do"),
      .location = hottest_line(evidence)};
}

// A caveat takes no cause's place.
void keep_largest(std::vector<Finding>& findings, std::size_t count = max_findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::cycles);
  std::size_t causes = 0;
  std::erase_if(findings, [&](const Finding& finding) { return finding.kind != "assumed_value" && ++causes > count; });
}

}  // namespace

std::vector<Finding> findings_of(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const auto rule : {launch_overhead, imbalance, bank_conflicts, short_bursts, padding, barrier, poor_overlap,
                          repeated_loads, scalar_issue, exposed_latency, vector_function}) {
    Finding found = rule(evidence);
    if (found.cycles > worth_telling * evidence.statistics.cycles) findings.push_back(std::move(found));
  }
  if (findings.empty()) findings.push_back(near_limit(evidence));
  std::ranges::move(assumptions_of(evidence), std::back_inserter(findings));
  keep_largest(findings);
  return findings;
}

void add_findings(std::vector<Finding>& findings, std::vector<Finding> cured, Cycles cycles) {
  if (cured.empty()) return;
  Cycles explained = 0;
  for (const Finding& each : cured) explained += each.kind == bank_finding ? 0 : each.cycles;
  for (Finding& finding : findings) {
    const bool is_effect =
        finding.kind == "poor_overlap" || finding.kind == "exposed_latency" || finding.kind == "scalar_issue";
    if (is_effect) finding.cycles -= explained;
    if (finding.kind == "near_limit" || std::ranges::count(cured, finding.kind, &Finding::kind) > 0) finding.cycles = 0;
  }
  std::erase_if(findings, [&](const Finding& finding) { return finding.cycles <= worth_telling * cycles; });
  // What was tried keeps its place, however much is at stake in the guesses.
  keep_largest(cured);
  keep_largest(findings, max_findings - cured.size());
  std::ranges::move(cured, std::back_inserter(findings));
  keep_largest(findings);
}

}  // namespace npusim
