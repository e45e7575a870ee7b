#include "study/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/version.h"
#include "study/digest.h"
#include "study/sweep.h"
#include "study/tune_state.h"
#include "study/workload.h"

namespace npusim {
namespace {

using Status = RunSummary::Status;

// `swept` has the parameters' axes, and `texts` the rest of the sweep.
TilingSpace space_of(const Machine& machine, const TuneRequest& request, TilingSpace swept,
                     const std::vector<std::string>& texts) {
  const Kernel& kernel = *request.run.kernel;
  if (!swept.empty() && texts.empty()) return swept;
  const std::vector<KeySpec> keys = kernel.tiling_keys_for(problem_of(machine, request.run));
  const auto is_fixed = [&](const TilingAxis& axis) {
    return std::ranges::any_of(request.run.tiling, [&](const auto& given) {
      return find_spec(keys, given.first, "tiling key").name == axis.key;
    });
  };
  TilingSpace declared = kernel.tiling_space(problem_of(machine, request.run));
  std::erase_if(declared, [&](const TilingAxis& axis) { return axis.values.empty() || is_fixed(axis); });
  if (request.sweep.empty()) return declared;
  std::ranges::move(parse_sweep(texts, keys, declared), std::back_inserter(swept));
  if (const auto both = std::ranges::find_if(swept, is_fixed); both != swept.end()) {
    throw InputError(fmt::format("'{}' is both fixed by --tiling and swept; keep one", both->key));
  }
  return swept;
}

// Gives the run the first value of each swept parameter, as the problem to take the keys and the default from.
void start_at_first(TilingSpace& params, TuneRequest& request) {
  for (TilingAxis& axis : params) {
    if (request.budget) {
      throw InputError(fmt::format("'{}' is a parameter, and --budget searches the tilings of one problem", axis.key));
    }
    for (const auto& [key, value] : request.run.params) {
      if (lower_case(key) != lower_case(axis.key)) continue;
      throw InputError(fmt::format("'{}' is both fixed by --params and swept; keep one", axis.key));
    }
    request.run.params.emplace_back(axis.key, axis.values.front());
    axis.key.insert(0, swept_param_prefix);
  }
}

Assignments subject_of(const Machine& machine, const RunRequest& request, const std::string& case_text) {
  const Problem problem = problem_of(machine, request);
  std::string inputs;
  for (const auto& [name, bytes] : request.inputs) inputs += name + digest_of(bytes);
  // A case's summary names its compiled code.
  return {{"kernel", request.kernel->info().name},
          {"code", digest_of(request.kernel->info().summary + case_text)},
          {"dtype", std::string(name_of(problem.dtype))},
          {"params", problem.params.text()},
          {"l2", request.l2 == L2State::Warm ? "warm" : "cold"},
          {"check", request.check ? "on" : "off"},
          {"inputs", digest_of(inputs)},
          {"config", config_digest(machine)},
          {"npusim", std::string(version())}};
}

// A fault of the problem would otherwise be reported once for every tiling.
void check_problem(const Machine& machine, const RunRequest& request) {
  try {
    plan_of(machine, request);
  } catch (const TilingError&) {  // NOLINT(bugprone-empty-catch): other tilings may fit
  }
}

class Tuner {
 public:
  Tuner(const Machine& machine, const TuneRequest& request, const Parallelism& parallelism, TilingSpace space)
      : machine_(machine),
        request_(request),
        parallelism_(parallelism),
        state_(request.state, subject_of(machine, request.run, request.case_text)),
        result_{std::move(space)} {}

  TuneResult run() {
    if (request_.sweep.empty() || request_.budget) {
      search();
    } else {
      sweep();
    }
    rerun_best();
    return std::move(result_);
  }

 private:
  RunRequest request_with(const Assignments& tiling) const {
    RunRequest request = request_.run;
    for (const auto& [key, value] : tiling) {
      if (!key.starts_with(swept_param_prefix)) {
        request.tiling.emplace_back(key, value);
        continue;
      }
      const std::string param = key.substr(swept_param_prefix.size());
      std::ranges::find(request.params, param, &Assignments::value_type::first)->second = value;
    }
    return request;
  }

  // A candidate is known by its swept parameters too.
  std::string candidate_name(const RunRequest& request, Assignments tiling) const {
    for (const auto& [param, value] : request.params | std::views::reverse) {
      const std::string key = std::string(swept_param_prefix) + param;
      if (std::ranges::count(result_.space, key, &TilingAxis::key) > 0) tiling.emplace(tiling.begin(), key, value);
    }
    return assignments_text(tiling);
  }

  void sweep() {
    std::vector<Assignments> tilings;
    for (std::size_t i = 0; i < combination_count(result_.space); ++i) tilings.push_back(combination(result_.space, i));
    tilings.emplace_back();
    total_ = std::ssize(tilings);
    record(tilings);
    result_.by_default = result_.candidates.back();
    result_.candidates.pop_back();
    tried_.pop_back();
  }

  void search() {
    total_ = request_.budget.value_or(default_budget);
    const auto simulate = [&](const std::vector<Assignments>& tilings) {
      record(tilings);
      std::vector<std::optional<Cycles>> cycles;
      for (const RunSummary& run : std::span(result_.candidates).last(tilings.size())) {
        cycles.push_back(run.ran() ? std::optional(run.cycles) : std::nullopt);
      }
      return cycles;
    };
    const auto inspect = [&](const Assignments& tiling) { return prospect_of(machine_, request_with(tiling)); };
    result_.search = search_tilings({result_.space, inspect, simulate, total_});
    if (tried_.empty() || !tried_.front().empty()) record({{}});  // the default does not fit; this says why
    result_.by_default = result_.candidates[std::ranges::find(tried_, Assignments{}) - tried_.begin()];
  }

  // Just the resolved tiling, or the refusal.
  RunSummary planned(const Assignments& tiling) const {
    throw_if_interrupted();
    const RunRequest request = request_with(tiling);
    try {
      return {.tiling = candidate_name(request, plan_of(machine_, request).tiling.assignments())};
    } catch (const InputError& error) {
      return {.status = Status::Refused, .failure = error.what(), .tiling = candidate_name(request, request.tiling)};
    }
  }

  // Appends a candidate for each tiling. Those that resolve to one schedule share a simulation.
  void record(const std::vector<Assignments>& tilings) {
    const std::size_t first = tried_.size();
    std::map<std::string, RunSummary> results;
    std::vector<std::size_t> jobs;
    for (const Assignments& tiling : tilings) {
      tried_.push_back(tiling);
      const RunSummary& candidate = result_.candidates.emplace_back(planned(tiling));
      if (!candidate.ran() || results.contains(candidate.tiling)) continue;
      const RunSummary* saved = state_.find(candidate.tiling);
      results[candidate.tiling] = saved != nullptr ? *saved : RunSummary{};
      if (saved == nullptr) jobs.push_back(tried_.size() - 1);
      result_.resumed += saved != nullptr ? 1 : 0;
    }
    std::int64_t done = std::ssize(tried_) - std::ssize(jobs);
    summarize_runs(
        jobs.size(), parallelism_.workers,
        [&](std::size_t job) {
          RunRequest request = request_with(tried_[jobs[job]]);
          request.outputs.clear();  // only the winner's are kept
          return summarize_run(machine_, request);
        },
        [&](std::size_t job, RunSummary summary) {
          summary.tiling = result_.candidates[jobs[job]].tiling;
          state_.add(summary);
          results[summary.tiling] = summary;
          parallelism_.progress(++done, total_);
        });
    for (RunSummary& candidate : std::span(result_.candidates).subspan(first)) {
      if (candidate.ran()) candidate = results.at(candidate.tiling);
    }
  }

  // For its full result. The first of equals wins, which in a search is the default.
  void rerun_best() {
    const auto best = std::ranges::min_element(result_.candidates, {},
                                               [](const RunSummary& run) { return std::pair(!run.ran(), run.cycles); });
    if (!best->ran()) return;
    result_.best = npusim::run(machine_, request_with(tried_[best - result_.candidates.begin()]));
    const Cycles cycles = result_.best->statistics.cycles;
    if (cycles == best->cycles || result_.resumed == 0) return;
    state_.fail_as_stale(fmt::format("its best tiling took {} cycles, and now takes {}", best->cycles, cycles));
  }

  const Machine& machine_;
  const TuneRequest& request_;
  const Parallelism& parallelism_;
  TuneState state_;
  TuneResult result_;
  std::vector<Assignments> tried_;  // for each candidate
  std::int64_t total_ = 0;
};

}  // namespace

std::optional<Prospect> prospect_of(const Machine& machine, const RunRequest& request) {
  try {
    Plan plan = plan_of(machine, request);
    return Prospect{std::move(plan.tiling), plan.least_cycles, plan.estimated_cycles};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

TuneResult tune(const Machine& machine, TuneRequest request, const Parallelism& parallelism) {
  std::vector<std::string> texts = request.sweep;
  TilingSpace params = take_swept_params(texts, request.run.kernel->info().params);
  start_at_first(params, request);
  // Among several problems, one that is refused is a row like any other.
  if (params.empty()) check_problem(machine, request.run);
  TilingSpace space = space_of(machine, request, std::move(params), texts);
  if (!request.sweep.empty() && !request.budget) check_sweep_size(space);
  return Tuner(machine, request, parallelism, std::move(space)).run();
}

}  // namespace npusim
