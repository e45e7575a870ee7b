#include "study/validate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "study/row_loader.h"

namespace npusim {
namespace {

// A pipe that is hardly used has a large relative error that means nothing.
constexpr double least_pipe_share = 0.01;
constexpr double busy_pipe_share = 0.2;

struct Sample {
  std::string id;
  double error = 0;
};
using SamplesByName = std::map<std::string, std::vector<Sample>>;

ErrorSummary error_summary(const std::string& name, std::vector<Sample> samples) {
  ErrorSummary summary{.name = name, .rows = std::ssize(samples)};
  if (samples.empty()) return summary;
  std::ranges::stable_sort(samples, {}, [](const Sample& sample) { return std::abs(sample.error); });
  const std::size_t count = samples.size();
  for (const Sample& sample : samples) {
    summary.mean += std::abs(sample.error) / count;
    summary.bias += sample.error / count;
  }
  summary.median = (std::abs(samples[(count - 1) / 2].error) + std::abs(samples[count / 2].error)) / 2;
  summary.max = std::abs(samples.back().error);
  summary.worst_id = samples.back().id;
  return summary;
}

std::vector<ErrorSummary> summaries_of(const SamplesByName& parts) {
  std::vector<ErrorSummary> summaries;
  for (const auto& [name, samples] : parts) {
    if (!name.empty()) summaries.push_back(error_summary(name, samples));
  }
  return summaries;
}

ScheduleErrors errors_of(const std::vector<ComparedRow>& rows, Schedule schedule) {
  std::vector<Sample> all;
  SamplesByName kernels;
  SamplesByName sources;
  SamplesByName chips;
  SamplesByName pipes;
  std::vector<Sample> busy_pipes;
  for (const ComparedRow& row : rows) {
    const Measurement& measured = row.measured;
    if (!row.simulated.ran() || measured.schedule != schedule) continue;
    const Sample& sample = all.emplace_back(Sample{measured.id, row.error()});
    kernels[measured.kernel_name()].push_back(sample);
    sources[measured.source].push_back(sample);
    chips[measured.chip()].push_back(sample);
    for (std::size_t pipe = 0; pipe < measured_pipe_names.size(); ++pipe) {
      const auto error = row.pipe_error(pipe);
      if (!error) continue;
      pipes[std::string(measured_pipe_names[pipe])].push_back({measured.id, *error});
      if (measured.pipe_us[pipe] > busy_pipe_share * measured.time_us) busy_pipes.push_back({measured.id, *error});
    }
  }
  return {error_summary(std::string(schedule_names[index_of(schedule)]), all),
          summaries_of(kernels),
          summaries_of(sources),
          summaries_of(chips),
          summaries_of(pipes),
          error_summary("pipes busy for over a fifth", busy_pipes)};
}

GroupRanking ranking_of(const std::string& name, const std::vector<const ComparedRow*>& rows) {
  std::vector<double> measured;
  std::vector<double> simulated;
  for (const ComparedRow* row : rows) {
    measured.push_back(row->measured.time_us);
    simulated.push_back(row->simulated.time_us);
  }
  const Measurement& best = rows[std::ranges::min_element(measured) - measured.begin()]->measured;
  const Measurement& pick = std::ranges::min(rows, {}, [](const ComparedRow* row) {
                              return std::pair(row->simulated.time_us, -row->measured.time_us);
                            })->measured;
  return {name,    std::ssize(rows), rank_correlation(measured, simulated),
          pick.id, best.id,          pick.time_us / best.time_us - 1};
}

// Each value's rank less the mean rank. Ties share the mean of theirs.
std::vector<double> centred_ranks(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto ties = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((ties.begin() - sorted.begin()) - (sorted.end() - ties.end())) / 2);
  }
  return ranks;
}

double dot(const std::vector<double>& first, const std::vector<double>& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

}  // namespace

double ComparedRow::simulated_pipe_us(std::size_t pipe) const {
  // Where both kinds of core have the pipe, a launch that uses cube cores is taken to have been measured on those.
  static constexpr std::array<std::array<const char*, 2>, measured_pipe_names.size()> names = {{
      {"aic_cube", "aic_cube"},
      {"aic_mte1", "aic_mte1"},
      {"aic_mte2", "aiv_mte2"},
      {"aic_mte3", "aiv_mte3"},
      {"aic_fixpipe", "aic_fixpipe"},
      {"aiv_vector", "aiv_vector"},
      {"aic_scalar", "aiv_scalar"},
      {"aic_scalar", "aic_scalar"},
      {"aiv_scalar", "aiv_scalar"},
  }};
  const double on_cube = simulated.busy(names[pipe][0]);
  const double cycles = on_cube > 0 ? on_cube : simulated.busy(names[pipe][1]);
  return simulated.cycles > 0 ? cycles / simulated.cycles * simulated.time_us : 0;
}

std::optional<double> ComparedRow::pipe_error(std::size_t pipe) const {
  const double busy_us = measured.pipe_us[pipe].value_or(0);
  if (busy_us < least_pipe_share * measured.time_us) return std::nullopt;
  return simulated_pipe_us(pipe) / busy_us - 1;
}

std::vector<ComparedRow> simulate_rows(std::vector<Measurement> rows, const ConfigChanges& changes,
                                       const Parallelism& parallelism) {
  RowLoader loader(changes);
  std::vector<ComparedRow> compared;
  compared.reserve(rows.size());
  for (Measurement& row : rows) {
    loader.prepare(row);
    compared.push_back({std::move(row)});
  }
  // The longest first, so that no worker is left alone with one at the end.
  std::vector<std::size_t> order(compared.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t row) { return compared[row].measured.time_us; });

  std::int64_t done = 0;
  parallelism.progress(done, std::ssize(order));
  summarize_runs(
      order.size(), parallelism.workers,
      [&](std::size_t job) { return loader.simulate(compared[order[job]].measured); },
      [&](std::size_t job, RunSummary summary) {
        compared[order[job]].simulated = std::move(summary);
        parallelism.progress(++done, std::ssize(order));
      });
  return compared;
}

Validation assess(std::vector<ComparedRow> rows) {
  Validation validation{.rows = std::move(rows)};
  std::vector<Sample> samples;
  std::map<std::string, std::vector<const ComparedRow*>> groups;
  for (const ComparedRow& row : validation.rows) {
    if (row.has_absolute_error()) samples.push_back({row.measured.id, row.error()});
    if (row.simulated.ran() && !row.measured.group.empty()) groups[row.measured.group].push_back(&row);
  }
  validation.overall = error_summary("all", samples);
  for (const Schedule schedule : {Schedule::Known, Schedule::Vendor}) {
    ScheduleErrors errors = errors_of(validation.rows, schedule);
    if (errors.all.rows > 0) validation.schedules.push_back(std::move(errors));
  }
  for (const auto& [name, members] : groups) {
    if (members.size() > 1) validation.groups.push_back(ranking_of(name, members));
  }
  return validation;
}

std::optional<double> rank_correlation(const std::vector<double>& first, const std::vector<double>& second) {
  const std::vector<double> first_ranks = centred_ranks(first);
  const std::vector<double> second_ranks = centred_ranks(second);
  const double spread = std::sqrt(dot(first_ranks, first_ranks) * dot(second_ranks, second_ranks));
  if (spread == 0) return std::nullopt;
  return dot(first_ranks, second_ranks) / spread;
}

}  // namespace npusim
