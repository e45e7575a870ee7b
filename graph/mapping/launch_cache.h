#pragma once

#include "graph/mapping/l2_conditions.h"
#include "study/summary.h"
#include "study/workers.h"

namespace npusim::mapping {

// One step as simulated. Both are null if the step has no launch, and last as long as the cache.
struct TimedStep {
  const PlannedLaunch* launch = nullptr;
  const RunSummary* run = nullptr;
};

using TimedSteps = std::vector<TimedStep>;

double time_us_of(const TimedSteps& steps);
Cycles cycles_of(const TimedSteps& steps);
// Why the first step that failed did so; empty if none did.
std::string failure_of(const TimedSteps& steps);

// Plans equal launches once, and simulates them once for each set of conditions that they meet.
class LaunchCache {
 public:
  explicit LaunchCache(Machine machine, Parallelism parallelism = {})
      : machine_(std::move(machine)), parallelism_(std::move(parallelism)) {}
  LaunchCache(const LaunchCache&) = delete;
  LaunchCache& operator=(const LaunchCache&) = delete;

  const Machine& machine() const { return machine_; }
  const Parallelism& parallelism() const { return parallelism_; }
  std::int64_t simulations() const { return std::ssize(runs_); }
  std::vector<std::string> limits() const;  // of the model, that any of those met

  const PlannedLaunch& plan(RunRequest request, std::string case_file = "");  // throws InputError

  // Each program starts afresh. The simulations run in worker processes.
  std::vector<TimedSteps> time(const std::vector<const Program*>& programs, L2State start);
  TimedSteps time(const Program& program, L2State start) { return time({&program}, start).front(); }

 private:
  using Runs = std::map<std::pair<const PlannedLaunch*, L2Conditions>, RunSummary>;

  Machine machine_;
  Parallelism parallelism_;
  std::map<std::pair<const Kernel*, std::string>, PlannedLaunch> launches_;
  Runs runs_;
};

}  // namespace npusim::mapping
