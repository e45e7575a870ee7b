#include <fmt/format.h>

#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/run_views.h"
#include "cli/tensor_files.h"
#include "report/run_text.h"

namespace npusim::cli {
namespace {

// Passes on what the kernel prints.
class Console : public SimulationProgress {
 public:
  void printed(CoreId core, std::string_view text) override {
    clear();
    if (text.ends_with('\n')) text.remove_suffix(1);
    print_message(fmt::format("[{}] {}", name_of(core), text));
  }
};

class RunCommand : public Command {
 public:
  std::string summary() const override { return "Simulate one launch of a kernel (the default command)"; }

  void declare(Options& options) override {
    options.heading("What to run");
    kernel_.declare(options);
    machine_.declare(options);
    options.heading("Data");
    options.flag("--check", check_, "Compute data, compare it with the reference, and look for hazards");
    tensors_.declare(options);
    options.heading("Views");
    views_.declare(options);
  }

  ExitStatus run() override {
    const Machine machine = machine_.load();
    RunRequest request = kernel_.request(machine.generation);
    request.check = check_;
    tensors_.open(machine, request);
    views_.open(machine, machine_.overrides, !kernel_.case_file.empty(), request.observers);
    Console console;
    request.observers.push_back(&console);

    const RunResult result = npusim::run(machine, request);

    tensors_.write(result);
    views_.write(machine, &request, result);
    if (!kernel_.case_file.empty() && result.diagnostics.empty() && result.statistics.total().instructions == 0)
      print_message(
          "warning: the kernel issued no instruction; if it tests TILING_KEY_IS, check the case's 'tiling_key'");
    if (!result.diagnostics.empty()) print_message(diagnostics_text(result.diagnostics));
    return result.passed() ? ExitStatus::Success : ExitStatus::Failure;
  }

 private:
  KernelOptions kernel_;
  MachineOptions machine_;
  bool check_ = false;
  TensorFiles tensors_;
  RunViews views_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace npusim::cli
