#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/quantities.h"
#include "base/error.h"
#include "cli/output.h"
#include "cli/study_options.h"
#include "report/validation.h"

namespace npusim::cli {
namespace {

class ValidateCommand : public Command {
 public:
  std::string summary() const override { return "Simulate a table of measurements, and report the error"; }

  void declare(Options& options) override {
    table_.declare(options);
    options.heading("How to run them");
    declare_config_changes(options, changes_);
    declare_jobs(options, jobs_);
    options.heading("Results");
    options.integer("--worst", listed_rows_, 0, max_measurements, "List only this many rows, those of largest error");
    options.real("--max-error", max_error_percent_, 0, 1e6, "Fail if the mean error is above this many percent");
    output_.declare(options);
    report_.declare(options, "--report", "FILE.html", "A page with the scatter plot and every table");
  }

  ExitStatus run() override {
    std::vector<Measurement> rows = table_.load();
    const bool has_errors =
        std::ranges::any_of(rows, [](const Measurement& row) { return row.schedule != Schedule::Rank; });
    if (std::isfinite(max_error_percent_) && !has_errors)
      throw InputError(
          fmt::format("--max-error has nothing to judge: every row chosen from {} is a rank row", table_.path));
    output_.open();
    report_.open();
    ProgressBar progress("simulating");
    const Validation validation = assess(simulate_rows(std::move(rows), changes_, parallelism_of(jobs_, progress)));
    progress.clear();

    if (output_.wants_json()) output_.write(validation_json(validation));
    if (report_.given()) report_.write(validation_page(validation, std::filesystem::path(table_.path).filename()));
    if (changes_.config)
      output_.print(fmt::format("Every row is simulated on {}, whichever chip measured it.\n\n", *changes_.config));
    output_.print(validation_text(validation, listed_rows_));
    return judge(validation);
  }

 private:
  ExitStatus judge(const Validation& validation) const {
    ExitStatus status = ExitStatus::Success;
    for (const auto& [measured, simulated] : validation.rows) {
      if (!simulated.ran()) print_message(fmt::format("error: {}: {}", measured.workload.place, simulated.failure));
      status = std::max(status, exit_status_of(simulated));
    }
    if (100 * validation.overall.mean <= max_error_percent_) return status;
    print_message(fmt::format("the mean error of {} is above the limit of {}%", percent_text(validation.overall.mean),
                              max_error_percent_));
    return std::max(status, ExitStatus::Failure);
  }

  TableOptions table_;
  ConfigChanges changes_;
  std::int64_t jobs_ = 1;
  std::int64_t listed_rows_ = max_measurements;
  double max_error_percent_ = std::numeric_limits<double>::infinity();
  ResultOutput output_;
  OutputOption report_;
};

}  // namespace

std::unique_ptr<Command> make_validate_command() { return std::make_unique<ValidateCommand>(); }

}  // namespace npusim::cli
