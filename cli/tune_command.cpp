#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/output.h"
#include "cli/run_views.h"
#include "cli/study_options.h"
#include "cli/tensor_files.h"
#include "host/program_chip.h"
#include "report/tuning.h"
#include "study/sweep.h"

namespace npusim::cli {
namespace {

class TuneCommand : public Command {
 public:
  std::string summary() const override {
    return "Search for a fast tiling of a kernel or a program, or sweep its keys";
  }

  void declare(Options& options) override {
    options.heading("What to tune (keys given with --tiling stay fixed)");
    options.text("PROGRAM", "", program_.program, "The same as --program");
    kernel_.declare(options);
    program_.declare(options);
    machine_.declare(options);
    options.flag("--check", check_,
                 "Check every tiling's data and hazards; by default, only the leaders of your own code");
    tensors_.declare(options);
    options.heading("How");
    options.repeated("--sweep", "KEY=A,B,...", request_.sweep,
                     "Try every combination of these tilings or parameters; also KEY=FIRST:LAST:STEP; repeatable");
    options.integer("--budget", budget_, 1, max_budget,
                    fmt::format("Simulations to spend on a search (default {}); with --sweep, searches its values",
                                default_budget));
    options.text("--state", "FILE", state_, "Keep each result here, and resume from those already there");
    declare_jobs(options, jobs_);
    options.heading("Results");
    options.integer("--top", top_, 1, max_budget, "List this many of a search's fastest tilings (default 10)");
    output_.declare(options);
    report_.declare(options, "--report", "FILE.html", "A page with every tiling, and the best against the default");
  }

  ExitStatus run() override {
    if (machine_.config.empty() && !program_.program.empty()) machine_.config = host::own_config_of(program_.program);
    const Machine machine = machine_.load();
    output_.open();
    report_.open();
    if (!state_.empty()) claim_output_path("--state", state_);
    request_.run = usual_run(machine);
    request_.run.check = check_;
    tensors_.open(machine, request_.run);
    if (!program_.program.empty() && !(request_.run.inputs.empty() && request_.run.outputs.empty()))
      throw InputError("a program reads and writes its own tensors; leave out --input and --output");
    request_.state = state_;
    if (budget_ > 0) request_.budget = budget_;
    ProgressBar progress("tuning");
    const TuneResult result = tune(machine, request_, parallelism_of(jobs_, progress));
    progress.clear();

    for (const std::string& warning : result.warnings) print_message("warning: " + warning);
    if (result.resumed > 0) print_message(fmt::format("{} results came from {}", result.resumed, state_));
    if (result.best) tensors_.write(*result.best);
    if (output_.wants_json()) {
      Json json = tuning_json(machine, result);
      if (result.best) json["best"].update(config_json(machine, machine_.overrides));
      output_.write(json);
    }
    if (report_.given()) report_.write(tuning_page(machine, result));
    output_.print(tuning_text(result, top_));
    return judge(result);
  }

 private:
  RunRequest usual_run(const Machine& machine) const {
    const std::optional<ProgramCall> call = program_.call(kernel_);
    if (!call) return kernel_.request(machine.generation);
    RunRequest request = kernel_.settings(L2State::Warm);
    Assignments named = first_swept_values(request_.sweep);
    named.insert(named.end(), request.tiling.begin(), request.tiling.end());
    request.kernel = std::make_shared<Program>(*call, named);
    return request;
  }

  static ExitStatus judge(const TuneResult& result) {
    for (const RunSummary& run : result.candidates) {
      if (run.status == RunSummary::Status::Died)
        print_message(fmt::format("warning: lost {}: {}", run.tiling, run.failure));
    }
    if (result.best) return ExitStatus::Success;
    const RunSummary& telling = *std::ranges::min_element(result.candidates, {}, exit_status_of);
    print_message(fmt::format("error: no tiling ran; with {}: {}",
                              telling.tiling.empty() ? "the default" : telling.tiling, telling.failure));
    return exit_status_of(telling);
  }

  KernelOptions kernel_;
  ProgramOptions program_;
  MachineOptions machine_;
  bool check_ = false;
  TensorFiles tensors_;
  TuneRequest request_;
  std::int64_t budget_ = 0;
  std::string state_;
  std::int64_t jobs_ = 1;
  std::int64_t top_ = 10;
  ResultOutput output_;
  OutputOption report_;
};

}  // namespace

std::unique_ptr<Command> make_tune_command() { return std::make_unique<TuneCommand>(); }

}  // namespace npusim::cli
