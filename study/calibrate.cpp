#include "study/calibrate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/yaml.h"
#include "sim/config/config.h"
#include "sim/config/keys.h"
#include "study/digest.h"
#include "study/fit.h"
#include "study/row_loader.h"

namespace npusim {
namespace {

constexpr double pipe_weight = 0.25;  // beside 1 for a row's time
// A row that ignored a key when last probed is taken to go on doing so, but is asked again this often.
constexpr int full_probe_interval = 3;

struct NamedVariable {
  std::string key;
  FitVariable variable;
};

void narrow(NamedVariable& named, std::string_view bounds) {
  FitVariable& variable = named.variable;
  const std::vector<std::string> ends = split(bounds, ':');
  const auto low = ends.size() == 2 ? parse_real(ends[0]) : std::nullopt;
  const auto high = ends.size() == 2 ? parse_real(ends[1]) : std::nullopt;
  if (!low || !high || *low >= *high || *low < variable.min || *high > variable.max ||
      (variable.is_integer && (*low != std::floor(*low) || *high != std::floor(*high)))) {
    throw InputError(fmt::format("--fit: the bounds of '{}' are {}; expected low:high, {} within {}:{}", named.key,
                                 in_quotes(bounds), variable.is_integer ? "whole numbers" : "numbers", variable.min,
                                 variable.max));
  }
  if (variable.start < *low || variable.start > *high) {
    throw InputError(fmt::format("--fit: '{}' starts at {}, outside {}; give it a start with --set", named.key,
                                 variable.start, bounds));
  }
  variable.min = *low;
  variable.max = *high;
}

NamedVariable variable_of(const std::string& text, const std::set<const Machine*>& machines) {
  const auto equals = text.find('=');
  const std::string name = lower_case(trimmed(text.substr(0, equals)));
  Machine scratch;
  Timing timing;
  const std::vector<ConfigKey> keys = config_keys(scratch, timing);
  const auto key = std::ranges::find(keys, name, &ConfigKey::name);
  if (key == keys.end()) {
    std::vector<std::string> names;
    names.reserve(keys.size());
    for (const ConfigKey& known : keys) names.push_back(known.name);
    throw InputError(fmt::format("--fit: unknown key {}; {}", in_quotes(name), suggestion(name, names)));
  }
  if (key->rule != ConfigKey::Rule::Any || name.ends_with("_cores")) {
    throw InputError(fmt::format("--fit: '{}' is a size or a count, not a cost; try values with validate --set", name));
  }
  std::set<double> starts;
  for (const Machine* machine : machines) {
    const std::vector<ConfigValue> values = config_values(*machine);
    if (key->applies_to(*machine)) starts.insert(std::ranges::find(values, name, &ConfigValue::key)->value);
  }
  if (starts.empty()) throw InputError(fmt::format("--fit: none of the rows' chips has '{}'", name));
  if (starts.size() > 1) {
    throw InputError(fmt::format("--fit: '{}' differs between the rows' chips ({}); choose one with --chip", name,
                                 fmt::join(starts, ", ")));
  }
  NamedVariable named{name, {*starts.begin(), key->min, key->max, std::holds_alternative<std::int64_t*>(key->field)}};
  if (equals != std::string::npos) narrow(named, std::string_view(text).substr(equals + 1));
  return named;
}

// Takes an even share of each kernel and schedule.
std::vector<bool> choose_held_out(const std::vector<Measurement>& rows, double share, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::tuple<std::string, Schedule, std::uint64_t, std::size_t>> order;
  order.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    order.emplace_back(rows[i].kernel_name(), rows[i].schedule, random(), i);
  }
  std::ranges::sort(order);
  std::vector<bool> held(rows.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    held[std::get<3>(order[i])] = std::floor((i + 1) * share) > std::floor(i * share);
  }
  return held;
}

std::vector<std::size_t> pipe_indices(const std::vector<std::string>& names) {
  std::vector<std::size_t> indices;
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(measured_pipe_names, lower_case(name));
    if (found == measured_pipe_names.end()) {
      throw InputError(fmt::format("--pipes: unknown pipe {}; {}", in_quotes(name),
                                   suggestion(name, {measured_pipe_names.begin(), measured_pipe_names.end()})));
    }
    indices.push_back(found - measured_pipe_names.begin());
  }
  return indices;
}

struct WeightedResiduals {
  Residuals values;
  std::vector<double> weights;
};

// The rank rows of a group may all be off by one factor, and together weigh as the root of their number.
WeightedResiduals residuals_of(const std::vector<ComparedRow>& rows, const std::vector<std::size_t>& pipes) {
  struct Group {
    double sum = 0;
    double rows = 0;
  };
  std::map<std::string, Group> groups;
  for (const ComparedRow& row : rows) {
    if (row.measured.schedule != Schedule::Rank) continue;
    groups[row.measured.group].sum += std::log1p(row.error());
    groups[row.measured.group].rows += 1;
  }
  WeightedResiduals residuals;
  const auto add = [&](double value, double weight) {
    residuals.values.push_back(value);
    residuals.weights.push_back(weight);
  };
  for (const ComparedRow& row : rows) {
    if (row.measured.schedule == Schedule::Rank) {
      const Group& group = groups[row.measured.group];
      add(std::log1p(row.error()) - group.sum / group.rows, 1 / std::sqrt(group.rows));
      continue;
    }
    add(std::log1p(row.error()), 1);
    for (const std::size_t pipe : pipes) {
      const std::optional<double>& busy_us = row.measured.pipe_us[pipe];
      if (busy_us) add((row.simulated_pipe_us(pipe) - *busy_us) / row.measured.time_us, pipe_weight);
    }
  }
  return residuals;
}

using Rows = std::vector<ComparedRow>;

// Simulates rows with the keys at given values. Fits that leave out different sources share many results.
class Bench {
 public:
  Bench(RowLoader& loader, std::vector<std::string> keys, const Parallelism& parallelism)
      : loader_(loader), keys_(std::move(keys)), parallelism_(parallelism) {}

  std::int64_t simulations() const { return simulations_; }

  std::vector<std::string> assignments(const FitPoint& point) const {
    std::vector<std::string> texts;
    for (std::size_t k = 0; k < point.size(); ++k) texts.push_back(fmt::format("{}={}", keys_[k], point[k]));
    return texts;
  }

  // A row that is `skipped` at a point keeps its result.
  std::vector<Rows> simulate(const Rows& rows, const std::vector<FitPoint>& points,
                             const std::vector<std::vector<bool>>& skipped = {}) {
    std::vector<Rows> results(points.size(), rows);
    std::vector<std::pair<std::size_t, std::size_t>> jobs;
    for (std::size_t point = 0; point < points.size(); ++point) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (const auto known = known_.find({rows[row].measured.id, points[point]}); known != known_.end()) {
          results[point][row].simulated = known->second;
        } else if (skipped.empty() || !skipped[point][row]) {
          jobs.emplace_back(point, row);
        }
      }
    }
    const std::int64_t total = simulations_ + std::ssize(jobs);
    summarize_runs(
        jobs.size(), parallelism_.workers,
        [&](std::size_t job) {
          loader_.add_overrides(assignments(points[jobs[job].first]));  // in the worker's copy
          return loader_.simulate(rows[jobs[job].second].measured);
        },
        [&](std::size_t job, RunSummary summary) {
          const auto [point, row] = jobs[job];
          results[point][row].simulated = known_[{rows[row].measured.id, points[point]}] = std::move(summary);
          parallelism_.progress(++simulations_, total);
        });
    return results;
  }

 private:
  RowLoader& loader_;
  std::vector<std::string> keys_;
  const Parallelism& parallelism_;
  std::map<std::pair<std::string, FitPoint>, RunSummary> known_;  // by the row's id
  std::int64_t simulations_ = 0;
};

// `rows` come simulated at the variables' start, and leave simulated at the result.
FitResult fit_rows(Rows& rows, FitProblem problem, const std::vector<std::size_t>& pipes, Bench& bench) {
  std::vector<std::vector<bool>> ignores(problem.variables.size(), std::vector<bool>(rows.size()));  // by key, then row
  Rows latest = rows;
  int probes = 0;
  problem.weights = residuals_of(rows, pipes).weights;
  problem.evaluate = [&](const std::vector<FitPoint>& points, bool probing) {
    const bool is_sparse = probing && probes++ % full_probe_interval != 0;
    const std::vector<Rows> results = is_sparse ? bench.simulate(rows, points, ignores) : bench.simulate(rows, points);
    latest = results.front();
    std::vector<std::optional<Residuals>> residuals(points.size());
    for (std::size_t k = 0; k < points.size(); ++k) {
      if (!std::ranges::all_of(results[k], &RunSummary::ran, &ComparedRow::simulated)) continue;
      residuals[k] = residuals_of(results[k], pipes).values;
      for (std::size_t row = 0; probing && row < rows.size(); ++row) {
        ignores[k][row] = results[k][row].simulated == rows[row].simulated;
      }
    }
    return residuals;
  };
  problem.improved = [&, tell = problem.improved](const FitPoint& point, double loss) {
    rows = latest;
    tell(point, loss);
  };
  return fit(problem);
}

std::vector<bool> held_out_of(const std::vector<Measurement>& rows, const CalibrationRequest& request) {
  if (request.leaves_out_each_source) return std::vector<bool>(rows.size());
  if (request.left_out_sources.empty()) return choose_held_out(rows, request.holdout, request.seed);
  check_sources(rows, "--leave-out", request.left_out_sources);
  std::vector<bool> held;
  held.reserve(rows.size());
  for (const Measurement& row : rows) held.push_back(matches_any(request.left_out_sources, row.source));
  return held;
}

std::set<std::string> sources_of(const std::vector<Measurement>& rows) {
  std::set<std::string> sources;
  for (const Measurement& row : rows) {
    if (row.source.empty()) throw InputError(row.workload.place + ": --leave-out-each needs a 'source' in every row");
    sources.insert(row.source);
  }
  if (sources.size() < 2) throw InputError("--leave-out-each needs rows of two sources or more");
  return sources;
}

std::vector<NamedVariable> variables_of(const std::vector<std::string>& texts,
                                        const std::set<const Machine*>& machines) {
  if (texts.empty()) throw InputError("--fit: name at least one config key");
  std::vector<NamedVariable> variables;
  for (const std::string& text : texts) {
    NamedVariable named = variable_of(text, machines);
    if (std::ranges::count(variables, named.key, &NamedVariable::key) > 0)
      throw InputError(fmt::format("--fit: '{}' is given twice", named.key));
    variables.push_back(std::move(named));
  }
  return variables;
}

// Those that run. The others are named in `left_out`.
Rows runnable(Rows rows, std::vector<std::string>& left_out) {
  for (const auto& [measured, simulated] : rows) {
    if (!simulated.ran()) left_out.push_back(fmt::format("{}: {}", measured.workload.place, simulated.failure));
  }
  std::erase_if(rows, [](const ComparedRow& row) { return !row.simulated.ran(); });
  return rows;
}

// Every row, simulated with the values that were fitted without its source.
Rows leave_out_in_turn(const Rows& rows, const std::set<std::string>& sources, const FitProblem& problem,
                       const std::vector<std::size_t>& pipes, Bench& bench, Calibration& result) {
  Rows unseen;
  for (const std::string& source : sources) {
    Rows own;
    Rows others;
    for (const ComparedRow& row : rows) (row.measured.source == source ? own : others).push_back(row);
    if (own.empty() || others.empty()) continue;
    const FitPoint& point = result.values_without[source] = fit_rows(others, problem, pipes, bench).point;
    std::ranges::move(bench.simulate(own, {point}).front(), std::back_inserter(unseen));
  }
  return unseen;
}

}  // namespace

Calibration calibrate(const std::vector<Measurement>& rows, const CalibrationRequest& request,
                      const Parallelism& parallelism) {
  const std::vector<std::size_t> pipes = pipe_indices(request.pipes);
  const std::vector<bool> held = held_out_of(rows, request);
  const auto sources = request.leaves_out_each_source ? sources_of(rows) : std::set<std::string>();
  RowLoader loader(request.changes);
  std::set<const Machine*> machines;
  Rows fitted;
  Rows held_out;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    machines.insert(&loader.machine(rows[i]));
    loader.prepare(rows[i]);
    (held[i] ? held_out : fitted).push_back({rows[i]});
  }
  FitProblem problem{.max_rounds = request.max_rounds};
  std::vector<std::string> keys;
  FitPoint start;
  for (const auto& [key, variable] : variables_of(request.keys, machines)) {
    keys.push_back(key);
    problem.variables.push_back(variable);
    start.push_back(variable.start);
  }

  Calibration result{.overrides = request.changes.overrides,
                     .holds_out_sources = !sources.empty() || !request.left_out_sources.empty()};
  Bench bench(loader, keys, parallelism);
  held_out = runnable(bench.simulate(held_out, {start}).front(), result.left_out);
  fitted = runnable(bench.simulate(fitted, {start}).front(), result.left_out);
  if (fitted.empty()) throw InputError("no row is left to fit:\n" + joined(result.left_out, "\n"));
  result.fitted.before = assess(fitted);
  result.held_out.before = assess(sources.empty() ? held_out : fitted);
  const Rows unseen = leave_out_in_turn(fitted, sources, problem, pipes, bench, result);

  problem.improved = [&](const FitPoint& point, double loss) { request.improved(bench.assignments(point), loss); };
  const FitResult best = fit_rows(fitted, problem, pipes, bench);
  result.fitted.after = assess(fitted);
  result.held_out.after = assess(sources.empty() ? bench.simulate(held_out, {best.point}).front() : unseen);
  result.rounds = best.rounds;
  result.converged = best.converged;
  result.simulations = bench.simulations();
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const FitVariable& variable = problem.variables[k];
    result.keys.push_back({keys[k], start[k], best.point[k], variable.min, variable.max, best.has_effect[k]});
  }
  return result;
}

std::vector<CalibratedConfig> calibrated_configs(const std::vector<Measurement>& rows, const ConfigChanges& changes,
                                                 const std::filesystem::path& output) {
  if (changes.config) return {{output, *changes.config}};
  std::map<std::string, const Measurement*> chips;
  WorkloadLoader loader(changes);
  for (const Measurement& row : rows) {
    const Workload& first = chips.emplace(row.chip(), &row).first->second->workload;
    if (first.config == row.workload.config) continue;
    if (config_digest(loader.machine(first)) == config_digest(loader.machine(row.workload))) continue;
    throw InputError(fmt::format("{}: config {} has the name of {} on {}, but other values; rename one",
                                 row.workload.place, row.workload.config, first.config, first.place));
  }
  std::vector<CalibratedConfig> configs;
  for (const auto& [chip, row] : chips) {
    const std::string name = fmt::format("{}-{}{}", output.stem().string(), chip, output.extension().string());
    configs.push_back({chips.size() == 1 ? output : output.parent_path() / name, row->workload.config});
  }
  return configs;
}

std::string config_text(const Calibration& calibration, const CalibratedConfig& config) {
  namespace fs = std::filesystem;
  std::string base = config.extends;
  if (fs::is_regular_file(base)) base = fs::proximate(base, fs::absolute(config.path).parent_path()).string();
  std::string text = fmt::format("# Written by npusim calibrate, from {} measurements.\nversion: 1\nextends: {}\n\n",
                                 calibration.fitted.after.rows.size(), yaml_scalar(base));
  std::map<std::string, std::string> lines;
  for (const std::string& assignment : calibration.overrides) {
    const std::vector<std::string> sides = split(assignment, '=');
    lines[lower_case(sides.front())] = sides.back() + "  # given with --set";
  }
  for (const FittedKey& key : calibration.keys)
    lines[key.key] = fmt::format("{}  # fitted; was {}", key.after, key.before);
  for (const auto& [key, value] : lines) text += fmt::format("{}: {}\n", key, value);
  return text;
}

}  // namespace npusim
