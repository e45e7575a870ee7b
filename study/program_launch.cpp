#include "study/program_launch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "compiler/arguments.h"
#include "host/server.h"
#include "study/program.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

// Tiling data, lengths and offsets fit in this.
constexpr Bytes largest_steering_bytes = 64 * kibibyte;
constexpr double host_seconds = 600;

struct Reached {};

RunSummary run_until(const Machine& machine, const std::vector<std::string>& command, std::int64_t wanted,
                     host::SessionOptions options) {
  options.only_launch = wanted;
  options.launched = [wanted](std::int64_t number, const Launch& /*launch*/, const LaunchOutcome& outcome) {
    if (number == wanted || !outcome.completed) throw Reached();
  };
  // The row has failed, and the program could spend minutes on checking a result that it does not have.
  options.found = [](const Diagnostic& found) {
    if (found.is_error()) throw Reached();
  };
  // Launches have an onlooker, and this one wants nothing.
  struct : Observer {
    bool wants_every_step() const override { return false; }
  } onlooker;
  options.onlooker = &onlooker;
  host::Session session(machine, options);
  try {
    const int status = host::run_served(command, session, host_seconds);
    throw InputError(
        fmt::format("'launch' is {}, but the program ended with status {} after {} launches, which count from 0; "
                    "`npusim exec` shows what it prints",
                    wanted, status, session.runtime().launches_made()));
  } catch (const Reached&) {
    return summary_of(machine, RunResult{session.runtime().take_record()});
  }
}

}  // namespace

fs::path executable_of(const ProgramLaunch& launch, const Machine& machine) {
  std::error_code absent;
  if (!fs::is_regular_file(launch.program, absent))
    throw InputError(fmt::format("{}: no such program", launch.program.string()));
  if (!fs::is_directory(launch.folder, absent))
    throw InputError(fmt::format("{}: no such folder to run the program in", launch.folder.string()));
  if (!launch.defines.empty() && !compiler::is_source_name(launch.program))
    throw InputError("'defines' needs a source; give -D to `npusim cc` instead");
  return fs::absolute(executable_of(launch.program, launch.defines, machine));
}

RunSummary time_launch(const Machine& machine, const fs::path& executable, const ProgramLaunch& launch, L2State l2) {
  fs::current_path(launch.folder);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  std::vector<std::string> command = launch.arguments;
  command.insert(command.begin(), executable);
  const bool empties_l2 = l2 == L2State::Cold;
  try {
    try {
      const RunSummary quick = run_until(machine, command, launch.number,
                                         {.largest_with_data = largest_steering_bytes, .empties_l2 = empties_l2});
      // A kernel that reads what was not computed faults, and only a run with data can tell that from a real fault.
      if (quick.ran()) return quick;
    } catch (const host::NeedsData&) {  // NOLINT(bugprone-empty-catch): it gets them next
    }
    return run_until(machine, command, launch.number, {.empties_l2 = empties_l2});
  } catch (const InputError& error) {
    return {.status = RunSummary::Status::Refused, .failure = std::string(error.what()).substr(0, longest_failure)};
  }
}

}  // namespace npusim
