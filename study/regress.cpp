#include "study/regress.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "sim/config/config.h"
#include "study/digest.h"
#include "study/recording.h"

namespace npusim {
namespace {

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
    const std::vector<ConfigValue> after = config_values(used);
    for (const ConfigValue& before : config_values(own)) {
      const auto now = std::ranges::find(after, before.key, &ConfigValue::key);
      if (now != after.end() && now->value != before.value)
        changes.push_back(fmt::format("{} {} -> {}", before.key, before.value, now->value));
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): --config has replaced one that is not here
  }
  return changes;
}

// A file that only one side has came or went by an edit of another.
void compare_sources(CaseOutcome& outcome, const std::filesystem::path& folder) {
  const auto& now = outcome.current.sources;
  for (const auto& [file, digest] : outcome.baseline.recorded->sources) {
    if (!now.contains(file) || now.at(file) == digest) continue;
    if (std::error_code no_case; equivalent(folder / file, outcome.baseline.workload.case_file, no_case)) {
      outcome.case_differs = true;
    } else {
      outcome.changed_sources.push_back(file);
    }
  }
}

void compare(CaseOutcome& outcome, RecordedRun run, WorkloadLoader& loader, const std::filesystem::path& folder) {
  outcome.simulated = std::move(run.summary);
  outcome.current = std::move(run.recording);
  if (!outcome.simulated.ran() || !outcome.baseline.recorded) {
    outcome.verdict = outcome.simulated.ran() ? Verdict::Unrecorded : Verdict::Failed;
    return;
  }
  const Recording& before = *outcome.baseline.recorded;
  const Recording& after = outcome.current;
  Profile profile = after.profile;
  profile.code = std::move(run.code);
  outcome.difference = difference_of(before.profile, profile);
  const double change = outcome.difference.change;
  if (std::abs(change) > outcome.baseline.tolerance_percent / 100 + rounding_slack)
    outcome.verdict = change > 0 ? Verdict::Slower : Verdict::Faster;
  compare_sources(outcome, folder);
  const auto differs = [&](std::string Recording::* field) {
    return !(before.*field).empty() && before.*field != after.*field;
  };
  outcome.config_differs = differs(&Recording::config_digest);
  outcome.version_differs = differs(&Recording::npusim_version);
  outcome.problem_differs = differs(&Recording::problem_digest);
  outcome.tiling_changes = tiling_changes(before.tiling, after.tiling);
  if (outcome.config_differs)
    outcome.config_changes = config_changes(outcome.baseline, loader.machine(outcome.baseline.workload));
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
  const std::filesystem::path folder = weakly_canonical(absolute(baseline.path).parent_path());
  run_jobs(
      outcomes.size(), parallelism.workers,
      [&](std::size_t job) {
        return encode_recorded_run(record_run(loader, outcomes[job].baseline.workload, folder, request.checks));
      },
      [&](std::size_t job, const JobOutcome& reply) {
        const RecordedRun died{{.status = RunSummary::Status::Died, .failure = reply.text}};
        compare(outcomes[job], reply.kind == JobOutcome::Kind::Returned ? decode_recorded_run(reply.text) : died,
                loader, folder);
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
