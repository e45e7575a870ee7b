// The only file that includes CLI11, which is slow to compile.

#include "cli/program.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "report/format.h"

namespace npusim::cli {

#define NPUSIM_COMMAND(name) std::unique_ptr<Command> make_##name##_command();
#include "commands.inc"
#undef NPUSIM_COMMAND

namespace {

constexpr const char* default_command = "run";
constexpr std::size_t help_column = 28;

struct NamedCommand {
  std::string name;
  std::unique_ptr<Command> command;
};

std::vector<NamedCommand> all_commands() {
  std::vector<NamedCommand> commands;
#define NPUSIM_COMMAND(name) commands.push_back({#name, make_##name##_command()});
#include "commands.inc"
#undef NPUSIM_COMMAND
  std::ranges::stable_partition(commands, [](const NamedCommand& each) { return each.name == default_command; });
  return commands;
}

void print_overview(const std::vector<NamedCommand>& commands) {
  fmt::print(
      "npusim {}: a cycle-approximate simulator of the Ascend AI Core\n\n"
      "Usage: npusim [COMMAND] [OPTIONS]\n"
      "       npusim --config ascend.yaml --kernel fa\n"
      "       npusim --version\n\nCommands (`npusim COMMAND --help` describes each):\n",
      version());
  for (const auto& [name, command] : commands) fmt::print("  {:<12}{}\n", name, command->summary());
  fmt::print("\n");
}

void declare(CLI::App& app, const Options::Option& option) {
  using Arity = Options::Arity;
  if (option.arity == Arity::Flag) {
    app.add_flag_callback(option.name, [&option] { option.store(""); }, option.help)->group(option.heading);
    return;
  }
  const auto store_all = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) option.store(value);
    return true;
  };
  CLI::Option* added = app.add_option(option.name, store_all, option.help);
  added->group(option.heading)->required(option.arity == Arity::Required);
  if (added->nonpositional()) added->type_name(option.value_name);
  if (option.arity != Arity::Repeated) return;
  added->take_all();
  if (!added->nonpositional()) added->expected(1, -1);
}

void refuse_leftovers(const std::vector<std::string>& leftovers, const Options& options) {
  if (leftovers.empty()) return;
  const std::string word = leftovers.front().substr(0, leftovers.front().find('='));
  if (!word.starts_with('-')) throw InputError(fmt::format("unexpected argument {}", in_quotes(leftovers.front())));
  std::vector<std::string> known;
  for (const Options::Option& option : options.all())
    if (option.name.starts_with('-')) known.push_back(option.name);
  throw InputError(fmt::format("unknown option {}; {}", in_quotes(word), suggestion(word, known)));
}

ExitStatus parse_and_run(const NamedCommand& named, std::vector<std::string> words) {
  Options options;
  named.command->declare(options);
  if (!options.own_usage().empty() &&
      (std::ranges::count(words, "--help") > 0 || std::ranges::count(words, "-h") > 0)) {
    fmt::print("{}\n{}", named.command->summary(), options.own_usage());
    return ExitStatus::Success;
  }
  if (std::vector<std::string>* trailing = options.trailing()) {
    const bool takes_all = !options.own_usage().empty();
    const auto end = takes_all ? words.begin() : std::ranges::find(words, "--");
    trailing->assign(takes_all || end == words.end() ? end : end + 1, words.end());
    words.erase(end, words.end());
  }
  CLI::App app(named.command->summary(), "npusim " + named.name);
  app.get_formatter()->column_width(help_column);
  app.set_help_flag("-h,--help", "Print this help");
  app.allow_extras();
  for (const Options::Option& option : options.all()) declare(app, option);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return ExitStatus::Success;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see `npusim {} --help`", error.what(), named.name));
  }
  refuse_leftovers(app.remaining(), options);
  catch_interrupts();
  return named.command->run();
}

ExitStatus dispatch(std::vector<std::string> words) {
  const std::vector<NamedCommand> commands = all_commands();
  if (words.empty()) words = {"--help"};
  if (words.front() == "--version") {
    fmt::print("npusim {}\n", version());
    return ExitStatus::Success;
  }
  if (words.front() == "--help" || words.front() == "-h") print_overview(commands);
  if (words.front().starts_with('-')) return parse_and_run(commands.front(), words);

  std::vector<std::string> names;
  for (const NamedCommand& each : commands) {
    if (each.name == words.front()) return parse_and_run(each, {words.begin() + 1, words.end()});
    names.push_back(each.name);
  }
  throw InputError(fmt::format("unknown command {}; {}", in_quotes(words.front()), suggestion(words.front(), names)));
}

int fail(ExitStatus status, std::string_view label, std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("{}{}\n", label, printable(message)).c_str(), stderr);
  return static_cast<int>(status);
}

}  // namespace

int run_program(int argc, const char* const* argv) {
  try {
    const ExitStatus status = dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw InputError(fmt::format("cannot write standard output: {}", std::strerror(errno)));
    return static_cast<int>(status);
  } catch (const InputError& error) {
    return fail(ExitStatus::BadInput, "error: ", error.what());
  } catch (const Interrupted& error) {
    return fail(ExitStatus::Interrupted, "", error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ExitStatus::BadInput, "error: ", error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::BadInput, "error: ", "this job needs more memory than the host has");
  } catch (const std::exception& error) {
    return fail(ExitStatus::InternalError, "internal error: ", error.what());
  }
}

}  // namespace npusim::cli
