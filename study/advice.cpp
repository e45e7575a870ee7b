#include "study/advice.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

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
    for (const TensorSpec& tensor : plan.tensors) {
      if (trial_.check && (tensor.role == TensorRole::Output || tensor.role == TensorRole::InOut))
        trial_.outputs.push_back(tensor.name);
    }
    // With data a run takes far longer, so it is tried only on request.
    explanation.awaits_trials = !trials && (trial_.check || !request.inputs.empty());
    if (explanation.awaits_trials) max_trials_ = 0;
    known_[result.tiling.text()] = result.statistics;
  }

  void advise(Finding& finding) {
    Climb climb{.finding = finding, .statistics = &result_.statistics, .tiling = result_.tiling};
    std::vector<std::size_t> helpful;
    for (const TilingMove& move : moves_of(climb)) {
      if (std::ranges::find(finding.keys, move.key) == finding.keys.end()) finding.keys.push_back(move.key);
      helpful.push_back(helpful.size());
    }
    while (!helpful.empty()) {
      for (const std::size_t index : std::exchange(helpful, {}))
        if (make_move(climb, index)) helpful.push_back(index);
    }
    finding.keys_exhausted = !finding.advice && !finding.keys.empty() && !climb.untested && max_trials_ > 0;
    if (!finding.advice && !trial_.check) finding.advice = climb.untested;
  }

 private:
  // The steps kept so far for one finding.
  struct Climb {
    Finding& finding;
    const Statistics* statistics;
    Settings tiling;  // resolved
    Settings changes;
    std::optional<TilingAdvice> untested;
  };

  std::vector<TilingMove> moves_of(const Climb& climb) const {
    std::vector<TilingMove> moves;
    for (const Remedy remedy : climb.finding.remedies) {
      std::ranges::move(moves_for(remedy, *request_.kernel, problem_of(machine_, request_), climb.tiling),
                        std::back_inserter(moves));
    }
    return moves;
  }

  bool make_move(Climb& climb, std::size_t index) {
    const std::vector<TilingMove> moves = moves_of(climb);
    return index < moves.size() &&
           std::ranges::any_of(
               moves[index].values, [&](const std::string& value) { return step(climb, moves[index].key, value); });
  }

  // True if the step is kept.
  bool step(Climb& climb, const std::string& key, const std::string& value) {
    Settings changes = climb.changes;
    changes.set(key, value);
    const Settings tiling = given_tiling_with(changes);
    trial_.tiling = tiling.assignments();
    TilingAdvice advice{changes.assignments(), tiling.text()};
    Settings resolved;
    try {
      resolved = plan_of(machine_, trial_).tiling;
    } catch (const InputError&) {
      return false;
    }
    if (!known_.contains(resolved.text())) {
      if (explanation_.trials >= max_trials_ || work_of(*climb.statistics) > work_left_) {
        if (!climb.untested) climb.untested = advice;
        return false;
      }
      known_[resolved.text()] = simulate();
    }
    const std::optional<Statistics>& outcome = known_[resolved.text()];
    if (!outcome || outcome->cycles >= worth_advising * climb.statistics->cycles) return false;
    advice.cycles = outcome->cycles;
    if (!explanation_.fastest || advice.cycles < explanation_.fastest->cycles) explanation_.fastest = advice;
    const auto symptom = climb.finding.symptom;
    if (symptom && symptom(machine_, *outcome) >= worth_advising * symptom(machine_, *climb.statistics)) return false;
    climb.statistics = &*outcome;
    climb.tiling = resolved;
    climb.changes = changes;
    climb.finding.advice = std::move(advice);
    return true;
  }

  Settings given_tiling_with(const Settings& changes) const {
    Settings tiling;
    const std::vector<KeySpec> keys = request_.kernel->tiling_keys_for(problem_of(machine_, request_));
    for (const auto& [key, value] : request_.tiling) tiling.set(find_spec(keys, key, "tiling key").name, value);
    for (const auto& [key, value] : changes.entries()) tiling.set(key, value);
    return tiling;
  }

  // Without a reference, a trial must leave the same bytes as the run itself.
  bool is_right(const RunResult& trial) {
    if (!trial.passed()) return false;
    if (!trial.check || !trial.check->tensors.empty()) return true;
    if (!own_outputs_) {
      RunRequest again = trial_;
      again.tiling = request_.tiling;
      own_outputs_ = run(machine_, again).outputs;
    }
    return !trial.outputs.empty() && trial.outputs == *own_outputs_;
  }

  // Unset if the run goes wrong.
  std::optional<Statistics> simulate() {
    if (progressed_) progressed_(explanation_.trials);
    ++explanation_.trials;
    RunResult trial = run(machine_, trial_);
    work_left_ -= work_of(trial.statistics);
    if (!is_right(trial)) return {};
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
  std::optional<std::map<std::string, std::string>> own_outputs_;
};

}  // namespace

void advise(const Machine& machine, const RunRequest& request, const RunResult& result,
            std::optional<std::int64_t> trials, Explanation& explanation,
            const std::function<void(std::int64_t)>& progressed) {
  Advisor advisor(machine, request, result, trials, explanation, progressed);
  for (Finding& finding : explanation.findings) advisor.advise(finding);
}

}  // namespace npusim
