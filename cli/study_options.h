#pragma once

// The options of the subcommands that run many simulations.

#include "cli/options.h"
#include "cli/progress.h"
#include "study/measurements.h"
#include "study/workers.h"

namespace npusim::cli {

// A repeatable option whose values may also be joined by commas.
void declare_list(Options& options, std::string name, std::string value_name, std::vector<std::string>& target,
                  std::string help);

// --config and --set, where a file names each launch's own config.
void declare_config_changes(Options& options, ConfigChanges& changes);

// The table of measurements, and the filters on its rows.
struct TableOptions {
  std::string path;
  MeasurementFilter filter;

  void declare(Options& options);
  std::vector<Measurement> load() const;
};

Parallelism parallelism_of(std::int64_t jobs, ProgressBar& progress);

// Bad input if a run was refused, a failure if it faulted or died.
ExitStatus exit_status_of(const RunSummary& run);

}  // namespace npusim::cli
