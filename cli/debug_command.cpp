#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "cli/command.h"
#include "compiler/cache.h"
#include "compiler/device_build.h"

namespace npusim::cli {
namespace {

std::filesystem::path script_path() {
  static const std::map<std::string_view, std::string_view> assets = {
#include "assets.inc"
  };
  const std::string_view script = assets.at("debugger.py");
  std::filesystem::path path = compiler::cache_entry("debugger-" + compiler::digest({script})) / "debugger.py";
  write_file(path, script);
  return path;
}

class DebugCommand : public Command {
 public:
  std::string summary() const override { return "Run a case or a program in gdb, with its kernels unoptimised"; }

  void declare(Options& options) override {
    options.own_words(words_,
                      "Usage: npusim debug [GDB OPTIONS] run --case FILE [OPTIONS]\n"
                      "       npusim debug [GDB OPTIONS] exec PROGRAM [OPTIONS]\n\n"
                      "  break add.asc:42 if $block() == 3   Stop at a line, on one block\n"
                      "  run                                 Start\n"
                      "  print x                             A variable, or a tensor with its elements\n"
                      "  print $at(x, 100, 8)                Eight elements of a tensor, from the 100th\n");
  }

  ExitStatus run() override {
    // In `-ex run` the word is gdb's.
    auto command = words_.begin();
    while (command != words_.end() &&
           ((*command != "exec" && *command != "run") || (command != words_.begin() && *std::prev(command) == "-ex"))) {
      ++command;
    }
    if (command == words_.end())
      throw InputError("expected `run` or `exec` and its options; see `npusim debug --help`");
    std::vector<std::string> words = {"gdb", "--quiet", "--init-command", script_path()};
    words.insert(words.end(), words_.begin(), command);
    words.insert(words.end(), {"--args", std::filesystem::read_symlink("/proc/self/exe")});
    words.insert(words.end(), command, words_.end());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    setenv(compiler::debug_variable, "1", 1);
    execvp(arguments.front(), arguments.data());
    throw InputError(fmt::format("cannot start gdb: {}", std::strerror(errno)));
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Command> make_debug_command() { return std::make_unique<DebugCommand>(); }

}  // namespace npusim::cli
