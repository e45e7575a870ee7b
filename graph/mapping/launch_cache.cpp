#include "graph/mapping/launch_cache.h"

#include <set>

namespace npusim::mapping {

double time_us_of(const TimedSteps& steps) {
  double total = 0;
  for (const TimedStep& step : steps) total += step.run != nullptr ? step.run->time_us : 0;
  return total;
}

Cycles cycles_of(const TimedSteps& steps) {
  Cycles total = 0;
  for (const TimedStep& step : steps) total += step.run != nullptr ? step.run->cycles : 0;
  return total;
}

std::string failure_of(const TimedSteps& steps) {
  for (const TimedStep& step : steps) {
    if (step.run != nullptr && !step.run->ran()) return step.launch->options() + " failed: " + step.run->failure;
  }
  return "";
}

std::vector<std::string> LaunchCache::limits() const {
  std::set<std::string> limits;
  for (const auto& [subject, run] : runs_) limits.insert(run.limits.begin(), run.limits.end());
  return {limits.begin(), limits.end()};
}

const PlannedLaunch& LaunchCache::plan(RunRequest request, std::string case_file) {
  PlannedLaunch launch{.request = std::move(request), .case_file = std::move(case_file)};
  std::pair key(launch.request.kernel.get(), launch.options());
  if (const auto found = launches_.find(key); found != launches_.end()) return found->second;
  Plan plan = plan_of(machine_, launch.request);
  launch.tensors = std::move(plan.tensors);
  launch.flops = plan.flops;
  launch.reference = std::move(plan.reference);
  return launches_.emplace(std::move(key), std::move(launch)).first->second;
}

std::vector<TimedSteps> LaunchCache::time(const std::vector<const Program*>& programs, L2State start) {
  std::vector<TimedSteps> timed;
  std::vector<Runs::iterator> pending;
  for (const Program* program : programs) {
    std::vector<L2Conditions> conditions = follow_l2(*program, machine_.l2_bytes, start);
    TimedSteps& steps = timed.emplace_back(program->steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const PlannedLaunch* launch = program->steps[i].launch;
      if (launch == nullptr) continue;
      const auto [run, is_new] = runs_.try_emplace({launch, std::move(conditions[i])});
      if (is_new) pending.push_back(run);
      steps[i] = {launch, &run->second};
    }
  }
  const auto simulate = [&](std::size_t job) {
    const auto& [launch, conditions] = pending[job]->first;
    const RunResult result = run_in(machine_, *launch, conditions);
    RunSummary summary = summary_of(machine_, result);
    for (const Diagnostic& limit : result.limits) summary.limits.push_back(limit.message);
    return summary;
  };
  std::int64_t done = 0;
  summarize_runs(pending.size(), parallelism_.workers, simulate, [&](std::size_t job, RunSummary run) {
    pending[job]->second = std::move(run);
    parallelism_.progress(++done, std::ssize(pending));
  });
  return timed;
}

}  // namespace npusim::mapping
