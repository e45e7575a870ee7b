#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/yaml.h"
#include "cli/output.h"
#include "cli/study_options.h"
#include "host/program_chip.h"
#include "report/regression.h"

namespace npusim::cli {
namespace {

class RegressCommand : public Command {
 public:
  std::string summary() const override { return "Compare the timing of a baseline's cases with what it records"; }

  void declare(Options& options) override {
    options.required("BASELINE.yaml", "", path_, "The cases, and their recorded timing");
    declare_list(options, "--only", "NAME,...", request_.only, "Run only these cases; names may have * and ?");
    options.real("--tolerance", tolerance_percent_, 0, 1000, "In percent, in place of the file's tolerances");
    declare_config_changes(options, request_.changes);
    declare_jobs(options, jobs_);
    options.flag("--check", request_.checks, "Check every case's data and hazards; by default, those with `expect`");
    options.flag("--update", update_, "Record the new timing in the file");
    output_.declare(options);
    junit_.declare(options, "--junit", "FILE.xml", "The result as JUnit XML, for CI");
    options.heading("Adding a case");
    options.text("--add", "NAME", new_name_,
                 "Add and record the case that these options describe; may create the file");
    new_case_.declare(options);
    new_program_.declare(options);
  }

  ExitStatus run() override {
    text_at_start_ = text_on_disk();
    const Baseline baseline = new_name_.empty() ? existing_baseline() : extended_baseline();
    if (tolerance_percent_ >= 0) request_.tolerance_percent = tolerance_percent_;
    claim_output_path("the baseline", path_);
    output_.open();
    junit_.open();
    ProgressBar progress("simulating");
    const std::vector<CaseOutcome> outcomes = regress(baseline, request_, parallelism_of(jobs_, progress));
    progress.clear();

    if (output_.wants_json()) output_.write(regression_json(outcomes));
    if (junit_.given()) junit_.write(regression_junit(outcomes, path_));
    output_.print(regression_text(outcomes));
    return conclude(baseline, outcomes);
  }

 private:
  std::string text_on_disk() const { return std::filesystem::is_regular_file(path_) ? read_yaml_text(path_) : ""; }

  Baseline existing_baseline() const {
    const std::string given = new_case_.kernel + new_case_.case_file + new_case_.dtype + new_case_.l2;
    if (!given.empty() || new_program_.call(new_case_) || !new_case_.params.empty() || !new_case_.tiling.empty() ||
        !new_case_.defines.empty())
      throw InputError("--kernel, --case, --program and their options need --add NAME; --only picks cases to run");
    return load_baseline(path_);
  }

  Baseline extended_baseline() {
    if (!request_.only.empty() || !request_.changes.overrides.empty()) {
      throw InputError(
          "--add takes neither --only nor --set; put changed keys in a config, and give that with --config");
    }
    const bool is_program = new_program_.call(new_case_).has_value();
    if (!is_program && new_case_.kernel.empty() == new_case_.case_file.empty())
      throw InputError("--add needs one of --kernel NAME, --case FILE and --program FILE");
    for (const std::string& file : {new_program_.program, new_case_.case_file}) {
      if (!file.empty() && !std::filesystem::is_regular_file(file))
        throw InputError(fmt::format("{}: no such file", file));
    }
    const RunRequest run = new_case_.settings(is_program ? L2State::Warm : L2State::Cold);
    const std::string own_config(is_program ? host::own_config_of(new_program_.program) : "");
    const Workload workload{.config = request_.changes.config.value_or(own_config),
                            .kernel = new_case_.kernel,
                            .case_file = new_case_.case_file,
                            .dtype = run.dtype,
                            .params = run.params,
                            .tiling = run.tiling,
                            .l2 = run.l2,
                            .program = new_program_.program,
                            .arguments = new_program_.arguments,
                            .defines = new_case_.macros()};
    request_ = {.only = {new_name_}, .checks = request_.checks};
    update_ = true;
    return with_new_case(path_, new_name_, workload,
                         tolerance_percent_ >= 0 ? std::optional(tolerance_percent_) : std::nullopt);
  }

  ExitStatus conclude(const Baseline& baseline, const std::vector<CaseOutcome>& outcomes) const {
    ExitStatus status = ExitStatus::Success;
    bool differs = false;
    for (const CaseOutcome& outcome : outcomes) {
      differs = differs || outcome.verdict != Verdict::Same;
      status = std::max(status, exit_status_of(outcome.simulated));
      if (outcome.simulated.ran()) continue;
      print_message(fmt::format("error: {}: {}", outcome.baseline.workload.place, outcome.simulated.failure));
    }
    if (status != ExitStatus::Success) {
      if (update_) print_message(fmt::format("{} is left as it was", path_));
      return status;
    }
    if (update_) update(baseline, outcomes);
    if (update_ || !differs) return ExitStatus::Success;
    if (!is_what_if()) print_message("if the change is meant, record it with --update");
    return ExitStatus::Failure;
  }

  bool is_what_if() const { return request_.changes.config || !request_.changes.overrides.empty(); }

  void update(const Baseline& baseline, const std::vector<CaseOutcome>& outcomes) const {
    const std::map<std::string, Recording> recordings = changed_recordings(outcomes);
    const std::string text = with_recordings(baseline, recordings);
    if (text == baseline.text) {
      output_.print(fmt::format("{} is up to date\n", path_));
      return;
    }
    if (text_on_disk() != text_at_start_)
      throw InputError(fmt::format("{} changed while its cases ran, and is left as it is; run this again", path_));
    write_file(path_, text);
    output_.print(fmt::format("updated {} of the {} cases in {}\n", recordings.size(), baseline.cases.size(), path_));
    if (is_what_if())
      print_message("warning: later runs need the same --config and --set, which the file does not keep");
  }

  std::string path_;
  std::string text_at_start_;
  RegressRequest request_;
  double tolerance_percent_ = -1;
  std::int64_t jobs_ = 1;
  bool update_ = false;
  ResultOutput output_;
  OutputOption junit_;
  std::string new_name_;
  KernelOptions new_case_;
  ProgramOptions new_program_;
};

}  // namespace

std::unique_ptr<Command> make_regress_command() { return std::make_unique<RegressCommand>(); }

}  // namespace npusim::cli
