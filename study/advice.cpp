#include "study/advice.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace npusim {
namespace {

constexpr std::int64_t max_default_trials = 24;
constexpr std::int64_t default_trial_work = 16'000'000;   // in instructions
constexpr Bytes gm_bytes_per_instruction = 4 * kibibyte;  // take the host about as long to simulate
constexpr double worth_advising = 0.99;

enum class Direction : std::int8_t { Down = -1, Either = 0, Up = 1 };

// Tiling keys are known by their names, so a kernel from outside gets advice by following the same habits.
struct Lever {
  Remedy remedy;
  Direction direction;
  std::vector<const char*> patterns;
};

const std::vector<Lever>& levers() {
  static const std::vector<const char*> tile_sizes = {"block_*", "l1_[mnk]", "l0_?", "tile", "tile_*", "*rows"};
  static const std::vector<Lever> all = {
      {Remedy::LargerTiles, Direction::Up, tile_sizes},
      {Remedy::SmallerTiles, Direction::Down, tile_sizes},
      {Remedy::MoreOverlap, Direction::Up, {"preload", "*buffers", "unit_flag"}},
      {Remedy::MoreBlocks, Direction::Up, {"blocks"}},
      {Remedy::FewerBlocks, Direction::Down, {"blocks"}},
      {Remedy::SplitWork, Direction::Up, {"*split*", "group_*"}},
      {Remedy::SkewBuffers, Direction::Either, {"*skew*"}},
      {Remedy::ReorderTasks, Direction::Either, {"swizzle", "shuffle_*", "rotate"}},
  };
  return all;
}

std::string value_of(const Assignments& assignments, const std::string& key) {
  const auto found = std::ranges::find(assignments, key, &Assignments::value_type::first);
  return found == assignments.end() ? "" : found->second;
}

// The axis's values on one side of the current one, the nearest first. The current one need not be on the axis.
std::vector<std::string> values_beyond(const TilingAxis& axis, const std::string& current, bool upwards) {
  std::vector<std::string> values = axis.values;
  if (const auto number = parse_integer(current)) {
    const auto distance = [&](const std::string& value) {
      return (parse_integer(value).value_or(*number) - *number) * (upwards ? 1 : -1);
    };
    std::erase_if(values, [&](const std::string& value) { return distance(value) <= 0; });
    std::ranges::stable_sort(values, {}, distance);
    return values;
  }
  if (!upwards) std::ranges::reverse(values);
  const auto place = std::ranges::find(values, current);
  if (place != values.end()) values.erase(values.begin(), place + 1);
  return values;
}

class Advisor {
 public:
  using Progress = std::function<void(std::int64_t, std::int64_t)>;

  Advisor(const Machine& machine, const RunRequest& request, const RunResult& result,
          std::optional<std::int64_t> trials, Progress progressed)
      : machine_(machine),
        request_{request.kernel, request.dtype, request.params, request.tiling, request.l2, false, request.inputs},
        given_(request.tiling),
        current_(result.tiling.assignments()),
        cycles_(result.statistics.cycles),
        space_(request.kernel->tiling_space(problem_of(machine, request))),
        trials_(trials ? *trials : affordable_trials(result)),
        progressed_(std::move(progressed)) {
    known_[result.tiling.text()] = cycles_;
  }

  void advise(Finding& finding) {
    untested_.reset();
    for (const Remedy remedy : finding.remedies) {
      const Lever& lever = *std::ranges::find(levers(), remedy, &Lever::remedy);
      for (const auto& [key, value] : current_) {
        const auto matches = [&name = key](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; };
        if (std::ranges::any_of(lever.patterns, matches)) pull(key, lever.direction, finding);
      }
    }
    if (!finding.advice) finding.advice = untested_;
    finding.keys_exhausted = !finding.advice && !finding.keys.empty() && !has_unexplored_key(finding);
  }

 private:
  std::int64_t affordable_trials(const RunResult& result) const {
    // With data a run takes far longer; and only a run with data would show that a user's kernel still does its job.
    if (!request_.inputs.empty() || plan_of(machine_, request_).needs_data) return 0;
    const Activity total = result.statistics.total();
    const std::int64_t work = 1 + total.instructions + gm_bytes(total) / gm_bytes_per_instruction;
    return std::min(max_default_trials, default_trial_work / work);
  }

  const TilingAxis* axis_of(const std::string& key) const {
    const auto found = std::ranges::find(space_, key, &TilingAxis::key);
    return found == space_.end() ? nullptr : &*found;
  }

  bool has_unexplored_key(const Finding& finding) const {
    return std::ranges::any_of(finding.keys, [&](const std::string& key) { return axis_of(key) == nullptr; });
  }

  void pull(const std::string& key, Direction direction, Finding& finding) {
    if (std::ranges::find(finding.keys, key) == finding.keys.end()) finding.keys.push_back(key);
    const TilingAxis* axis = axis_of(key);
    if (axis == nullptr) return;
    if (direction != Direction::Down) walk(key, values_beyond(*axis, value_of(current_, key), true), finding);
    if (direction != Direction::Up) walk(key, values_beyond(*axis, value_of(current_, key), false), finding);
  }

  // Goes on through the values for as long as each is faster than the last.
  void walk(const std::string& key, const std::vector<std::string>& values, Finding& finding) {
    double to_beat = worth_advising * static_cast<double>(cycles_);
    for (const std::string& value : values) {
      std::optional<TilingAdvice> advice = attempt(key, value);
      if (!advice) return;
      if (!advice->cycles && !untested_) untested_ = advice;
      if (!advice->cycles || static_cast<double>(*advice->cycles) >= to_beat) return;
      to_beat = static_cast<double>(*advice->cycles);
      if (!finding.advice || advice->cycles < finding.advice->cycles) finding.advice = std::move(advice);
    }
  }

  // Unset if the tiling does not fit or fails.
  std::optional<TilingAdvice> attempt(const std::string& key, const std::string& value) {
    Settings changed;
    for (const auto& [name, text] : given_) changed.set(lower_case(name) == key ? key : name, text);
    changed.set(key, value);
    request_.tiling = changed.assignments();
    try {
      const std::string resolved = plan_of(machine_, request_).tiling.text();
      if (!known_.contains(resolved)) {
        if (trials_made_ == trials_) return TilingAdvice{key, value, changed.text()};
        if (progressed_) progressed_(trials_made_, trials_);
        ++trials_made_;
        const RunResult trial = run(machine_, request_);
        known_[resolved] =
            trial.completed && trial.diagnostics.empty() ? std::optional(trial.statistics.cycles) : std::nullopt;
      }
      if (known_[resolved]) return TilingAdvice{key, value, changed.text(), known_[resolved]};
      return std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  const Machine& machine_;
  RunRequest request_;
  Assignments given_;
  Assignments current_;
  Cycles cycles_;
  TilingSpace space_;
  std::int64_t trials_;
  std::int64_t trials_made_ = 0;
  Progress progressed_;
  std::map<std::string, std::optional<Cycles>> known_;  // by resolved tiling
  std::optional<TilingAdvice> untested_;
};

}  // namespace

void advise(const Machine& machine, const RunRequest& request, const RunResult& result,
            std::optional<std::int64_t> trials, std::vector<Finding>& findings,
            const std::function<void(std::int64_t, std::int64_t)>& progressed) {
  Advisor advisor(machine, request, result, trials, progressed);
  for (Finding& finding : findings) advisor.advise(finding);
}

}  // namespace npusim
