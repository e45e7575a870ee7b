#include "study/regress.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "sim/config/config.h"
#include "study/digest.h"

namespace npusim {
namespace {

using Figures = std::map<std::string, std::int64_t>;

// A change of exactly the tolerance passes, however the division rounds.
constexpr double rounding_slack = 1e-12;

std::vector<BaselineCase> selected_cases(const Baseline& baseline, const std::vector<std::string>& patterns) {
  if (baseline.cases.empty())
    throw InputError(fmt::format("{}: 'cases' is empty; add one with --add", baseline.path.string()));
  std::vector<std::string> names;
  std::vector<BaselineCase> cases;
  for (const BaselineCase& entry : baseline.cases) {
    names.push_back(entry.name);
    if (patterns.empty() || matches_any(patterns, entry.name)) cases.push_back(entry);
  }
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return matches_any({pattern}, name); })) continue;
    throw InputError(fmt::format("--only: no case is named {}; {}", in_quotes(pattern), suggestion(pattern, names)));
  }
  return cases;
}

std::string problem_digest(const Workload& workload) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : workload.params) parts.push_back(lower_case(fmt::format("{}={}", key, value)));
  std::ranges::sort(parts);
  return digest_of(fmt::format("{} {} {} {}", workload.kernel_name(), workload.dtype ? name_of(*workload.dtype) : "",
                               index_of(workload.l2), joined(parts, ",")));
}

Recording recording_of(const RunSummary& run, const Workload& workload, const Machine& machine) {
  Recording recording{.cycles = run.cycles,
                      .traffic_bytes = run.traffic_bytes,
                      .tiling = run.tiling,
                      .clock_mhz = machine.clock_mhz,
                      .config_digest = config_digest(machine),
                      .problem_digest = problem_digest(workload),
                      // The count of scalar work depends on the compiler, which is the one that built npusim.
                      .npusim_version = fmt::format("{}+llvm{}", version(), __clang_major__)};
  for (const auto& [pipe, cycles] : run.busy_cycles) recording.busy_cycles[pipe] = std::llround(cycles);
  return recording;
}

std::vector<MovedFigure> moved_figures(Figures before, Figures after, double tolerance) {
  if (before.empty()) return {};
  for (const auto& entry : after) before.try_emplace(entry.first, 0);
  std::vector<MovedFigure> moved;
  for (const auto& [name, value] : before) {
    if (std::abs(after[name] - value) > tolerance * value) moved.push_back({name, value, after[name]});
  }
  std::ranges::stable_sort(moved, std::greater{},
                           [](const MovedFigure& figure) { return std::abs(figure.after - figure.before); });
  return moved;
}

std::vector<std::string> tiling_changes(const std::string& before, const std::string& after) {
  const Assignments old = parse_assignments(before, "tiling");
  std::vector<std::string> changes;
  for (const auto& [key, value] : parse_assignments(after, "tiling")) {
    const auto found = std::ranges::find(old, key, &Assignments::value_type::first);
    if (found != old.end() && found->second != value)
      changes.push_back(fmt::format("{} {} -> {}", key, found->second, value));
  }
  return changes;
}

// Only a digest of the recorded config is kept, so keys can be named only if the file's own config still has it.
std::vector<std::string> config_changes(const BaselineCase& entry, const Machine& used) {
  std::vector<std::string> changes;
  try {
    const Machine own = load_machine(entry.workload.config);
    if (config_digest(own) != entry.recorded->config_digest) return changes;
    const std::vector<ConfigValue> before = config_values(own);
    const std::vector<ConfigValue> after = config_values(used);
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (before[i].value == after[i].value) continue;
      changes.push_back(fmt::format("{} {} -> {}", before[i].key, before[i].value, after[i].value));
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): --config has replaced one that is not here
  }
  return changes;
}

void compare(CaseOutcome& outcome, WorkloadLoader& loader) {
  if (!outcome.simulated.ran()) {
    outcome.verdict = Verdict::Failed;
    return;
  }
  const Machine& machine = loader.machine(outcome.baseline.workload);
  outcome.current = recording_of(outcome.simulated, outcome.baseline.workload, machine);
  if (!outcome.baseline.recorded) {
    outcome.verdict = Verdict::Unrecorded;
    return;
  }
  const Recording& before = *outcome.baseline.recorded;
  const Recording& after = outcome.current;
  const double tolerance = outcome.baseline.tolerance_percent / 100;
  const double clock_ratio = before.clock_mhz > 0 ? before.clock_mhz / after.clock_mhz : 1;
  outcome.change = static_cast<double>(after.cycles) / static_cast<double>(before.cycles) * clock_ratio - 1;
  if (std::abs(outcome.change) > tolerance + rounding_slack) {
    outcome.verdict = outcome.change > 0 ? Verdict::Slower : Verdict::Faster;
  }
  outcome.pipes = moved_figures(before.busy_cycles, after.busy_cycles, tolerance);
  outcome.traffic = moved_figures(before.traffic_bytes, after.traffic_bytes, tolerance);
  const auto differs = [&](std::string Recording::* field) {
    return !(before.*field).empty() && before.*field != after.*field;
  };
  outcome.config_differs = differs(&Recording::config_digest);
  outcome.version_differs = differs(&Recording::npusim_version);
  outcome.problem_differs = differs(&Recording::problem_digest);
  outcome.tiling_changes = tiling_changes(before.tiling, after.tiling);
  if (outcome.config_differs) outcome.config_changes = config_changes(outcome.baseline, machine);
}

}  // namespace

std::vector<CaseOutcome> regress(const Baseline& baseline, const RegressRequest& request,
                                 const Parallelism& parallelism) {
  WorkloadLoader loader(request.changes);
  std::vector<CaseOutcome> outcomes;
  for (BaselineCase& entry : selected_cases(baseline, request.only)) {
    loader.prepare(entry.workload);
    entry.tolerance_percent = request.tolerance_percent.value_or(entry.tolerance_percent);
    outcomes.push_back({std::move(entry)});
  }
  std::int64_t done = 0;
  parallelism.progress(done, std::ssize(outcomes));
  summarize_runs(
      outcomes.size(), parallelism.workers,
      [&](std::size_t job) { return loader.simulate(outcomes[job].baseline.workload); },
      [&](std::size_t job, RunSummary summary) {
        outcomes[job].simulated = std::move(summary);
        compare(outcomes[job], loader);
        parallelism.progress(++done, std::ssize(outcomes));
      });
  return outcomes;
}

std::map<std::string, Recording> changed_recordings(const std::vector<CaseOutcome>& outcomes) {
  std::map<std::string, Recording> recordings;
  for (const CaseOutcome& outcome : outcomes) {
    if (outcome.verdict == Verdict::Failed) continue;
    std::optional<Recording> before = outcome.baseline.recorded;
    if (before) before->npusim_version = outcome.current.npusim_version;
    if (before != outcome.current) recordings[outcome.baseline.name] = outcome.current;
  }
  return recordings;
}

}  // namespace npusim
