#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/options.h"
#include "cli/output.h"
#include "host/server.h"
#include "report/format.h"
#include "report/run_text.h"

namespace npusim::cli {
namespace {

// A long launch must not outlive its program.
class Hangup : public Observer {
 public:
  bool wants_every_step() const override { return false; }
  void progressed(Cycles /*time*/) override {
    pollfd program{.fd = STDIN_FILENO, .events = POLLRDHUP};
    if (poll(&program, 1, 0) > 0) throw Interrupted();
  }
};

class ServeCommand : public Command {
 public:
  std::string summary() const override { return "What a compiled program starts as its device, when it runs alone"; }

  void declare(Options& options) override { machine_.declare(options); }

  ExitStatus run() override {
    if (struct stat input = {}; fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
      throw InputError("only a program from `npusim cc` starts this command; to run one, use `npusim exec PROGRAM`");
    }
    const Machine machine = machine_.load();
    const auto launched = [&](std::int64_t number, const Launch& launch, const LaunchOutcome& outcome) {
      print_message(fmt::format("npusim: launch {}: {}, {} block{}, {} cycles, {:.2f} us on {}{}", number, launch.name,
                                launch.blocks, launch.blocks == 1 ? "" : "s", count_text(outcome.cycles),
                                machine.microseconds(outcome.cycles), machine.name,
                                outcome.completed ? "" : ", unfinished"));
    };
    const auto found = [](const Diagnostic& each) {
      print_message(each.kind == FaultKind::Unmodelled ? "npusim: limit: " + each.message : diagnostics_text({each}));
    };
    Hangup hangup;
    host::Session session(machine, {.onlooker = &hangup, .launched = launched, .found = found});
    host::serve(STDIN_FILENO, session);
    return ExitStatus::Success;
  }

 private:
  MachineOptions machine_;
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace npusim::cli
