#include <fmt/format.h>

#include "base/error.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/run_views.h"
#include "host/program_chip.h"
#include "host/server.h"
#include "report/run_text.h"
#include "study/program.h"

namespace npusim::cli {
namespace {

namespace fs = std::filesystem;

class ExecCommand : public Command {
 public:
  std::string summary() const override { return "Run a whole Ascend C program, and report on its launches"; }

  void declare(Options& options) override {
    options.heading("What to run");
    options.required("PROGRAM", "", program_, "From `npusim cc`, or a source. Its own arguments follow --");
    options.trailing_words(arguments_);
    options.repeated("--define", "NAME=VALUE", defines_, "A macro, if PROGRAM is a source; repeatable");
    machine_.declare(options);
    options.choice("--l2", {"cold", "warm"}, l2_,
                   "L2 emptied before each launch, or as earlier ones left it (default)");
    options.flag("--check", check_, "Look for hazards in every launch");
    options.real(
        "--timeout", patience_, 0.1, 1e6,
        fmt::format("Stop a kernel after this many million instructions that reach no new GM (default {})", patience_));
    options.real(
        "--host-timeout", host_seconds_, 0.1, 1e9,
        fmt::format("Stop host code after this many seconds of work without a call (default {})", host_seconds_));
    options.heading("Views");
    options.integer("--launch", launch_, 0, INT32_MAX, "Only this launch, counted from 0");
    views_.declare(options);
  }

  ExitStatus run() override {
    if (machine_.config.empty()) machine_.config = host::own_config_of(program_);
    const Machine machine = machine_.load();
    arguments_.insert(arguments_.begin(), executable_of(program_, defines_, machine));
    SimulationProgress progress;
    host::SessionOptions options{
        .checks = check_, .empties_l2 = l2_ == "cold", .patience = patience_, .onlooker = &progress};
    if (launch_ >= 0) options.only_launch = launch_;
    views_.open(machine, machine_.overrides, true, options.observers);
    host::Session session(machine, options);

    const int exit_status = host::run_served(arguments_, session, host_seconds_);

    RunResult result{session.runtime().take_record()};
    result.kernel = fs::path(program_).filename();
    result.l2 = l2_ == "cold" ? L2State::Cold : L2State::Warm;
    result.exit_status = exit_status;
    if (check_) result.check = {.passed = result.passed()};
    const std::int64_t made = session.runtime().launches_made();
    if (launch_ >= made && result.passed()) {
      throw InputError(
          fmt::format("--launch is {}, but the program made {} launches, which count from 0", launch_, made));
    }
    views_.write(machine, nullptr, result);
    if (!result.diagnostics.empty()) print_message(diagnostics_text(result.diagnostics));
    return result.passed() ? ExitStatus::Success : ExitStatus::Failure;
  }

 private:
  std::string program_;
  std::vector<std::string> arguments_;
  std::vector<std::string> defines_;
  MachineOptions machine_;
  std::string l2_ = "warm";
  bool check_ = false;
  double patience_ = default_patience;
  double host_seconds_ = 600;
  std::int64_t launch_ = -1;
  RunViews views_;
};

}  // namespace

std::unique_ptr<Command> make_exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace npusim::cli
