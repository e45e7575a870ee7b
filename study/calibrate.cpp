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
    order.emplace_back(rows[i].workload.kernel_name(), rows[i].schedule, random(), i);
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

class Calibrator {
 public:
  Calibrator(const std::vector<Measurement>& rows, const CalibrationRequest& request, const Parallelism& parallelism)
      : request_(request), parallelism_(parallelism), pipes_(pipe_indices(request.pipes)), loader_(request.changes) {
    std::set<const Machine*> machines;
    const std::vector<bool> held = choose_held_out(rows, request.holdout, request.seed);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      machines.insert(&loader_.machine(rows[i].workload));
      loader_.prepare(rows[i].workload);
      (held[i] ? held_out_ : fitted_).push_back({rows[i]});
    }
    if (request.keys.empty()) throw InputError("--fit: name at least one config key");
    for (const std::string& text : request.keys) {
      NamedVariable named = variable_of(text, machines);
      if (std::ranges::count(names_, named.key) > 0)
        throw InputError(fmt::format("--fit: '{}' is given twice", named.key));
      names_.push_back(named.key);
      problem_.variables.push_back(named.variable);
      start_.push_back(named.variable.start);
    }
    result_.overrides = request.changes.overrides;
  }

  Calibration run() {
    held_out_ = simulate_all(held_out_, start_);
    result_.held_out.before = assess(held_out_);
    fitted_ = simulate_all(fitted_, start_);
    if (fitted_.empty()) throw InputError("no row is left to fit:\n" + joined(result_.left_out, "\n"));
    ignores_.assign(names_.size(), std::vector<bool>(fitted_.size()));
    result_.fitted.before = assess(fitted_);
    latest_ = fitted_;

    problem_.weights = residuals_of(fitted_, pipes_).weights;
    problem_.max_rounds = request_.max_rounds;
    problem_.evaluate = [this](const std::vector<FitPoint>& points, bool probing) { return evaluate(points, probing); };
    problem_.improved = [this](const FitPoint& point, double loss) {
      fitted_ = latest_;
      request_.improved(assignments(point), loss);
    };
    const FitResult best = fit(problem_);

    result_.fitted.after = assess(fitted_);
    result_.held_out.after = assess(simulate(held_out_, {best.point}, false).front());
    result_.rounds = best.rounds;
    result_.converged = best.converged;
    for (std::size_t k = 0; k < names_.size(); ++k) {
      const FitVariable& variable = problem_.variables[k];
      result_.keys.push_back({names_[k], start_[k], best.point[k], variable.min, variable.max, best.has_effect[k]});
    }
    return result_;
  }

 private:
  using Rows = std::vector<ComparedRow>;

  std::vector<std::string> assignments(const FitPoint& point) const {
    std::vector<std::string> texts;
    for (std::size_t k = 0; k < point.size(); ++k) texts.push_back(fmt::format("{}={}", names_[k], point[k]));
    return texts;
  }

  // With `sparse`, point k is a probe of key k, and the rows that ignore that key keep their results.
  std::vector<Rows> simulate(const Rows& rows, const std::vector<FitPoint>& points, bool sparse) {
    std::vector<std::pair<std::size_t, std::size_t>> jobs;
    for (std::size_t point = 0; point < points.size(); ++point) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (!sparse || !ignores_[point][row]) jobs.emplace_back(point, row);
      }
    }
    std::vector<Rows> results(points.size(), rows);
    const std::int64_t total = result_.simulations + std::ssize(jobs);
    summarize_runs(
        jobs.size(), parallelism_.workers,
        [&](std::size_t job) {
          loader_.add_overrides(assignments(points[jobs[job].first]));  // in the worker's copy
          return loader_.simulate(rows[jobs[job].second].measured.workload);
        },
        [&](std::size_t job, RunSummary summary) {
          results[jobs[job].first][jobs[job].second].simulated = std::move(summary);
          parallelism_.progress(++result_.simulations, total);
        });
    return results;
  }

  Rows simulate_all(const Rows& rows, const FitPoint& point) {
    Rows results = simulate(rows, {point}, false).front();
    for (const auto& [measured, simulated] : results) {
      if (!simulated.ran())
        result_.left_out.push_back(fmt::format("{}: {}", measured.workload.place, simulated.failure));
    }
    std::erase_if(results, [](const ComparedRow& row) { return !row.simulated.ran(); });
    return results;
  }

  std::vector<std::optional<Residuals>> evaluate(const std::vector<FitPoint>& points, bool probing) {
    if (!probing && probes_ == 0) return {residuals_of(fitted_, pipes_).values};  // the start
    const bool sparse = probing && probes_++ % full_probe_interval != 0;
    const std::vector<Rows> results = simulate(fitted_, points, sparse);
    latest_ = results.front();
    std::vector<std::optional<Residuals>> residuals(points.size());
    for (std::size_t k = 0; k < points.size(); ++k) {
      if (!std::ranges::all_of(results[k], &RunSummary::ran, &ComparedRow::simulated)) continue;
      residuals[k] = residuals_of(results[k], pipes_).values;
      for (std::size_t row = 0; probing && row < fitted_.size(); ++row) {
        ignores_[k][row] = results[k][row].simulated == fitted_[row].simulated;
      }
    }
    return residuals;
  }

  const CalibrationRequest& request_;
  const Parallelism& parallelism_;
  std::vector<std::size_t> pipes_;
  WorkloadLoader loader_;
  std::vector<std::string> names_;
  FitPoint start_;
  FitProblem problem_;
  Rows fitted_;  // at the best point so far
  Rows latest_;
  Rows held_out_;
  std::vector<std::vector<bool>> ignores_;  // by key, then fitted row
  int probes_ = 0;
  Calibration result_;
};

}  // namespace

Calibration calibrate(const std::vector<Measurement>& rows, const CalibrationRequest& request,
                      const Parallelism& parallelism) {
  return Calibrator(rows, request, parallelism).run();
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
