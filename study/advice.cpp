#include "study/advice.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "study/remedies.h"

namespace npusim {
namespace {

constexpr std::int64_t max_default_trials = 40;
constexpr std::int64_t default_trial_work = 24'000'000;   // in instructions
constexpr Bytes gm_bytes_per_instruction = 4 * kibibyte;  // take the host about as long to simulate
constexpr double worth_advising = 0.99;

std::int64_t work_of(const Statistics& statistics) {
  const Activity total = statistics.total();
  return total.instructions + gm_bytes(total) / gm_bytes_per_instruction;
}

class Advisor {
 public:
  Advisor(const Machine& machine, const RunRequest& request, const RunResult& result,
          std::optional<std::int64_t> trials, Explanation& explanation, std::function<void(std::int64_t)> progressed)
      : machine_(machine),
        request_(request),
        result_(result),
        explanation_(explanation),
        trial_{request.kernel, request.dtype, request.params, request.tiling, request.l2, false, request.inputs},
        max_trials_(trials.value_or(max_default_trials)),
        work_left_(trials ? std::numeric_limits<std::int64_t>::max() : default_trial_work),
        progressed_(std::move(progressed)) {
    // Nothing says that a user's kernel is right under another tiling, so each trial of one is checked.
    const Plan plan = plan_of(machine, request);
    trial_.check = plan.needs_data || plan.strict_control;
    // With data a run takes far longer, so it is tried only on request.
    if (!trials && (trial_.check || !request.inputs.empty())) max_trials_ = 0;
    known_[result.tiling.text()] = result.statistics;
  }

  void advise(Finding& finding) {
    std::vector<TilingMove> moves;
    for (const Remedy remedy : finding.remedies) {
      for (TilingMove& move : moves_for(remedy, *request_.kernel, problem_of(machine_, request_), result_.tiling)) {
        if (std::ranges::find(finding.keys, move.key) == finding.keys.end()) finding.keys.push_back(move.key);
        moves.push_back(std::move(move));
      }
    }
    Climb climb{.finding = finding, .statistics = &result_.statistics};
    for (std::size_t distance = 0; !moves.empty(); ++distance) {
      std::vector<TilingMove> helpful;
      for (TilingMove& move : moves) {
        if (distance < move.values.size() && step(climb, move.key, move.values[distance]))
          helpful.push_back(std::move(move));
      }
      moves = std::move(helpful);
    }
    finding.keys_exhausted = !finding.advice && !finding.keys.empty() && !climb.untested && max_trials_ > 0;
    if (!finding.advice && !trial_.check) finding.advice = climb.untested;
  }

 private:
  // The steps kept so far for one finding.
  struct Climb {
    Finding& finding;
    const Statistics* statistics;
    Settings changes;
    std::optional<TilingAdvice> untested;
  };

  // True if the step is kept.
  bool step(Climb& climb, const std::string& key, const std::string& value) {
    Settings changes = climb.changes;
    changes.set(key, value);
    const Settings tiling = given_tiling_with(changes);
    trial_.tiling = tiling.assignments();
    TilingAdvice advice{changes.assignments(), tiling.text()};
    std::string resolved;
    try {
      resolved = plan_of(machine_, trial_).tiling.text();
    } catch (const InputError&) {
      return false;
    }
    if (!known_.contains(resolved)) {
      if (explanation_.trials >= max_trials_ || work_of(*climb.statistics) > work_left_) {
        if (!climb.untested) climb.untested = advice;
        return false;
      }
      known_[resolved] = simulate();
    }
    const std::optional<Statistics>& outcome = known_[resolved];
    if (!outcome || outcome->cycles >= worth_advising * climb.statistics->cycles) return false;
    advice.cycles = outcome->cycles;
    if (!explanation_.fastest || advice.cycles < explanation_.fastest->cycles) explanation_.fastest = advice;
    const auto symptom = climb.finding.symptom;
    if (symptom && symptom(machine_, *outcome) >= worth_advising * symptom(machine_, *climb.statistics)) return false;
    climb.statistics = &*outcome;
    climb.changes = changes;
    climb.finding.advice = std::move(advice);
    return true;
  }

  Settings given_tiling_with(const Settings& changes) const {
    Settings tiling;
    const Assignments resolved = result_.tiling.assignments();
    for (const auto& given : request_.tiling) {
      // A key may be typed in another letter case.
      const auto spelt = std::ranges::find(resolved, lower_case(given.first),
                                           [](const auto& setting) { return lower_case(setting.first); });
      tiling.set(result_.tiling.has(given.first) || spelt == resolved.end() ? given.first : spelt->first, given.second);
    }
    for (const auto& [key, value] : changes.entries()) tiling.set(key, value);
    return tiling;
  }

  // Unset if the run fails, or has to be checked and has nothing to compare with.
  std::optional<Statistics> simulate() {
    if (progressed_) progressed_(explanation_.trials);
    ++explanation_.trials;
    RunResult trial = run(machine_, trial_);
    work_left_ -= work_of(trial.statistics);
    if (!trial.completed || !trial.diagnostics.empty() || (trial.check && trial.check->tensors.empty())) return {};
    return std::move(trial.statistics);
  }

  const Machine& machine_;
  const RunRequest& request_;
  const RunResult& result_;
  Explanation& explanation_;
  RunRequest trial_;
  std::int64_t max_trials_;
  std::int64_t work_left_;
  std::function<void(std::int64_t)> progressed_;
  std::map<std::string, std::optional<Statistics>> known_;  // by resolved tiling
};

}  // namespace

void advise(const Machine& machine, const RunRequest& request, const RunResult& result,
            std::optional<std::int64_t> trials, Explanation& explanation,
            const std::function<void(std::int64_t)>& progressed) {
  Advisor advisor(machine, request, result, trials, explanation, progressed);
  for (Finding& finding : explanation.findings) advisor.advise(finding);
}

}  // namespace npusim
