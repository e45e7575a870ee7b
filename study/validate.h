#pragma once

#include "study/measurements.h"
#include "study/summary.h"
#include "study/workers.h"

namespace npusim {

// A measurement beside its simulation.
struct ComparedRow {
  Measurement measured;
  RunSummary simulated;

  double error() const { return simulated.time_us / measured.time_us - 1; }  // negative if the model is too fast
  double simulated_pipe_us(std::size_t pipe) const;                          // `pipe` indexes measured_pipe_names
  std::optional<double> pipe_error(std::size_t pipe) const;                  // unset if not measured, or hardly used
  bool has_absolute_error() const { return simulated.ran() && measured.schedule != Schedule::Rank; }
};

// Errors are fractions of the measured time. All but `bias` are of their magnitudes.
struct ErrorSummary {
  std::string name;
  std::int64_t rows = 0;
  double mean = 0;
  double median = 0;
  double max = 0;
  double bias = 0;  // the mean with signs
  std::string worst_id;
};

// How well the model orders the tilings of one problem.
struct GroupRanking {
  std::string name;
  std::int64_t rows = 0;
  std::optional<double> correlation;  // Spearman's; unset if either side is all ties
  std::string pick_id;                // the fastest in simulation; of several, the slowest on silicon
  std::string best_id;                // the fastest on silicon
  double pick_loss = 0;               // how much slower the pick measured than the best, as a fraction
};

// The rows of one schedule, whole and in parts.
struct ScheduleErrors {
  ErrorSummary all;
  std::vector<ErrorSummary> by_kernel;
  std::vector<ErrorSummary> by_source;
  std::vector<ErrorSummary> by_chip;
  std::vector<ErrorSummary> by_pipe;  // of the pipe's busy time
  ErrorSummary busy_pipes;            // of all that were busy for over a fifth of their launch
};

struct Validation {
  std::vector<ComparedRow> rows;
  ErrorSummary overall;  // rank rows aside
  std::vector<ScheduleErrors> schedules;
  std::vector<GroupRanking> groups;
};

// Simulates every row. One that cannot run keeps the reason, and is left out of the figures.
std::vector<ComparedRow> simulate_rows(std::vector<Measurement> rows, const ConfigChanges& changes,
                                       const Parallelism& parallelism);
Validation assess(std::vector<ComparedRow> rows);

std::optional<double> rank_correlation(const std::vector<double>& first, const std::vector<double>& second);

}  // namespace npusim
