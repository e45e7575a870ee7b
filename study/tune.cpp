#include "study/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "study/program.h"
#include "study/sweep.h"
#include "study/trials.h"
#include "tiling/knobs.h"

namespace npusim {
namespace {

// `swept` has the parameters' axes, and `texts` the rest of the sweep.
TilingSpace space_of(const Machine& machine, const TuneRequest& request, TilingSpace swept,
                     const std::vector<std::string>& texts) {
  const Kernel& kernel = *request.run.kernel;
  if (!swept.empty() && texts.empty()) return swept;
  // A program must run to tell its space.
  const bool lists_all_values =
      !texts.empty() && std::ranges::all_of(texts, [](const std::string& text) { return text.find('=') != text.npos; });
  TilingSpace declared = lists_all_values ? TilingSpace() : kernel.tiling_space(problem_of(machine, request.run));
  const std::vector<KeySpec> keys = kernel.tiling_keys_for(problem_of(machine, request.run));
  const auto is_fixed = [&](const TilingAxis& axis) {
    return std::ranges::any_of(request.run.tiling, [&](const auto& given) {
      return find_spec(keys, given.first, "tiling key").name == axis.key;
    });
  };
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
    if (!request.run.outputs.empty()) {
      throw InputError(fmt::format("'{}' is a parameter, and --output takes the winner of one problem", axis.key));
    }
    for (const auto& [key, value] : request.run.params) {
      if (lower_case(key) != lower_case(axis.key)) continue;
      throw InputError(fmt::format("'{}' is both fixed by --params and swept; keep one", axis.key));
    }
    request.run.params.emplace_back(axis.key, axis.values.front());
    axis.key.insert(0, swept_param_prefix);
  }
}

// A fault of the problem would otherwise be reported once for every tiling.
void check_problem(const Machine& machine, const RunRequest& request) {
  try {
    plan_of(machine, request);
  } catch (const TilingError&) {  // NOLINT(bugprone-empty-catch): other tilings may fit
  }
}

bool is_param(const TilingAxis& axis) { return axis.key.starts_with(swept_param_prefix); }

class Tuner {
 public:
  Tuner(const Machine& machine, const TuneRequest& request, const Parallelism& parallelism, TilingSpace space)
      : request_(request),
        searches_(request.sweep.empty() || request.budget),
        result_{std::move(space)},
        trials_(machine, request, result_.space, parallelism, most_simulations()) {}

  TuneResult run() {
    if (searches_) {
      search();
    } else {
      sweep();
    }
    for (const std::string& name : names_) result_.candidates.push_back(trials_[name]);
    result_.by_default = trials_[default_name_.value()];
    result_.checked = trials_.checked();
    result_.resumed = trials_.resumed();
    // The first of equals wins, which in a search is the default.
    if (const std::vector<std::string> order = trials_.ranked(names_); !order.empty()) {
      result_.best = trials_.rerun(order.front());
      const auto* program = dynamic_cast<const Program*>(request_.run.kernel.get());
      result_.recipe =
          program != nullptr ? program->recipe(result_.best->tiling) : "--tiling " + result_.best->tiling.text();
    }
    return std::move(result_);
  }

 private:
  std::int64_t most_simulations() const {
    const double all = combination_count(result_.space) + 1;
    return std::llround(searches_ ? std::min<double>(all, request_.budget.value_or(default_budget)) : all);
  }

  void judge_as(const Assignments& tiling) {
    trials_.judge_as(tiling);
    if (!trials_.judge()) return;
    result_.compared_with = trials_.judge()->basis();
    for (const std::string& warning : trials_.judge()->warnings()) {
      if (std::ranges::count(result_.warnings, warning) == 0) result_.warnings.push_back(warning);
    }
  }

  // Parameters change slowest, so the tilings of one problem are neighbours. Each problem has a leader of its own.
  void sweep() {
    const TilingSpace& space = result_.space;
    const TilingSpace keys(std::ranges::find_if_not(space, is_param), space.end());
    const auto count = static_cast<std::size_t>(combination_count(space));
    const auto group = keys.empty() ? count : static_cast<std::size_t>(combination_count(keys));
    for (std::size_t first = 0; first < count; first += group) {
      std::vector<Assignments> tilings;
      for (std::size_t i = first; i < first + group; ++i) tilings.push_back(combination(space, i));
      if (!keys.empty()) judge_as(tilings.front());
      if (first == 0) tilings.emplace_back(tilings.front().begin(), tilings.front().end() - std::ssize(keys));
      std::vector<std::string> names = trials_.time(tilings);
      if (first == 0) default_name_ = names.back();
      names.resize(group);
      trials_.check_leaders(names);
      names_.insert(names_.end(), names.begin(), names.end());
    }
  }

  void search() {
    judge_as({});
    const auto simulate = [&](const std::vector<Assignments>& tilings) {
      const std::vector<std::string> names = trials_.time(tilings);
      if (tilings.front().empty()) default_name_ = names.front();
      names_.insert(names_.end(), names.begin(), names.end());
      // Now, since a wrong leader would draw the search after it.
      trials_.check_leaders(names_);
      std::vector<std::optional<Cycles>> cycles(names.size());
      std::ranges::transform(names, cycles.begin(), [&](const std::string& name) {
        return trials_[name].ran() ? std::optional(trials_[name].cycles) : std::nullopt;
      });
      return cycles;
    };
    SearchProblem problem{result_.space, [&](const Assignments& tiling) { return trials_.inspect(tiling); }, simulate,
                          request_.budget.value_or(default_budget)};
    // A user's code gives no bound to go by, and idle cores are its likeliest loss.
    for (const TilingAxis& axis : result_.space) {
      if (trials_.judge() && names_blocks(axis.key)) problem.first_moves.emplace_back(axis.key, axis.values.back());
    }
    result_.search = search_tilings(problem);
    if (!default_name_) simulate({{}});  // it does not fit; this says why
  }

  const TuneRequest& request_;
  bool searches_;
  TuneResult result_;
  Trials trials_;
  std::vector<std::string> names_;  // of the candidates
  std::optional<std::string> default_name_;
};

}  // namespace

std::optional<Prospect> prospect_of(const Machine& machine, const RunRequest& request) {
  try {
    Plan plan = plan_of(machine, request);
    return Prospect{std::move(plan.tiling), plan.least_cycles};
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
