#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "report/run_comparison.h"

namespace npusim::cli {
namespace {

constexpr std::int64_t max_rows = 100'000;

class DiffCommand : public Command {
 public:
  std::string summary() const override { return "Explain the change of time between two runs"; }

  void declare(Options& options) override {
    options.required("A.json", "", before_, "The earlier run, from `run --json` or `exec --json`");
    options.required("B.json", "", after_, "The later one");
    options.integer("--top", rows_, 1, max_rows, fmt::format("The most rows of each table (default {})", rows_));
    output_.declare(options);
    report_.declare(options, "--report", "FILE.html", "A page with all rows, and both timelines on one axis");
  }

  ExitStatus run() override {
    const RunComparison comparison{load_saved_run(before_), load_saved_run(after_)};
    output_.open();
    report_.open();
    if (output_.wants_json()) output_.write(comparison.json());
    if (report_.given()) report_.write(comparison.page());
    output_.print(comparison.text(rows_));
    return ExitStatus::Success;
  }

 private:
  std::string before_;
  std::string after_;
  std::int64_t rows_ = 10;
  ResultOutput output_;
  OutputOption report_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace npusim::cli
