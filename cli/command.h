#pragma once

// A subcommand is a file cli/<name>_command.cpp that defines
//   std::unique_ptr<Command> npusim::cli::make_<name>_command();

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace npusim::cli {

enum class ExitStatus : std::uint8_t {
  Success = 0,
  Failure = 1,  // the kernel or a comparison failed
  BadInput = 2,
  InternalError = 3,
  Interrupted = 130,
};

// What a subcommand accepts. Each target keeps its value unless the option is given. A name without leading dashes
// is a positional argument.
class Options {
 public:
  enum class Arity : std::uint8_t { Flag, Optional, Required, Repeated };

  struct Option {
    std::string name;
    std::string value_name;
    std::string help;
    std::string heading;
    Arity arity = Arity::Optional;
    std::function<void(const std::string&)> store;  // throws InputError
  };

  // The options that follow are listed under this heading in --help.
  void heading(std::string text) { heading_ = std::move(text); }

  void flag(std::string name, bool& target, std::string help);
  void text(std::string name, std::string value_name, std::string& target, std::string help);
  void required(std::string name, std::string value_name, std::string& target, std::string help);
  void repeated(std::string name, std::string value_name, std::vector<std::string>& target, std::string help);
  void choice(std::string name, std::vector<std::string> choices, std::string& target, std::string help);
  void integer(std::string name, std::int64_t& target, std::int64_t min, std::int64_t max, std::string help);
  void real(std::string name, double& target, double min, double max, std::string help);
  void add(Option option);

  // The words after "--".
  void trailing_words(std::vector<std::string>& target) { trailing_ = &target; }
  // All words, for a command that reads them itself.
  void own_words(std::vector<std::string>& target, std::string usage) {
    trailing_ = &target;
    own_usage_ = std::move(usage);
  }

  std::vector<std::string>* trailing() const { return trailing_; }
  const std::string& own_usage() const { return own_usage_; }
  const std::vector<Option>& all() const { return options_; }

 private:
  std::string heading_ = "Options";
  std::vector<Option> options_;
  std::vector<std::string>* trailing_ = nullptr;
  std::string own_usage_;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual std::string summary() const = 0;
  virtual void declare(Options& options) = 0;
  // InputError and Interrupted are left to the caller, which prints them and sets the status.
  virtual ExitStatus run() = 0;
};

}  // namespace npusim::cli
