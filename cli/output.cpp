#include "cli/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>

#include "base/error.h"
#include "report/format.h"

namespace npusim::cli {
namespace {

void put(std::string_view text, std::FILE* stream) { std::fwrite(text.data(), 1, text.size(), stream); }

[[noreturn]] void fail_to_write() {
  throw InputError(fmt::format("cannot write standard output: {}", std::strerror(errno)));
}

}  // namespace

void claim_output_path(const std::string& option, const std::filesystem::path& path) {
  static std::map<std::filesystem::path, std::string> claims;
  std::error_code left_to_open;
  if (std::filesystem::is_other(path, left_to_open)) return;  // a device or a pipe, such as /dev/null
  if (std::filesystem::equivalent(path, "/dev/stdout", left_to_open)) {
    throw InputError(
        fmt::format("{} names {}, which is also standard output; only `--json -` writes there", option, path.string()));
  }
  const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(path), left_to_open);
  const std::string& first = claims.try_emplace(place, option).first->second;
  if (first != option) throw InputError(fmt::format("{} and {} both name {}", first, option, path.string()));
}

void OutputOption::declare(Options& options, std::string name, std::string value_name, std::string help) {
  name_ = name;
  options.text(std::move(name), std::move(value_name), path_, std::move(help));
}

void OutputOption::open() {
  if (!given() || file_) return;
  if (path_.starts_with('-')) throw InputError(fmt::format("{} needs a file name, not '{}'", name_, path_));
  claim_output_path(name_, path_);
  spare_inputs();
  file_.emplace(path_);
}

void OutputOption::commit() {
  spare_inputs();
  file_->commit();
}

void OutputOption::commit(const std::function<void(std::ostream&)>& write) {
  spare_inputs();
  file_->commit(write);
}

void OutputOption::spare_inputs() const {
  if (has_been_read(path_))
    throw InputError(fmt::format("{} would replace {}, which this command reads", name_, path_));
}

void OutputOption::write(std::string_view contents) {
  if (!given()) return;
  open();
  stream() << contents;
  commit();
}

void ResultOutput::declare(Options& options) {
  json_.declare(options, "--json", "FILE", "Write the result as JSON; with -, to standard output in place of the text");
}

void ResultOutput::open() {
  if (!json_on_standard_output()) return json_.open();
  if (standard_output_ != stdout) return;
  // Whatever users' code writes there goes to standard error instead.
  standard_output_ = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  if (standard_output_ == nullptr) fail_to_write();
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void ResultOutput::print(std::string_view text) const {
  if (!json_on_standard_output()) put(printable(text), stdout);
}

void ResultOutput::write(const Json& json) {
  write([&](const TextSink& sink) { sink(json_text(json)); });
}

void ResultOutput::write(const std::function<void(const TextSink&)>& produce) {
  if (json_on_standard_output()) {
    produce([&](std::string_view text) { put(text, standard_output_); });
    if (std::fflush(standard_output_) != 0 || std::ferror(standard_output_) != 0) fail_to_write();
  } else if (wants_json()) {
    json_.open();
    produce([&](std::string_view text) { json_.stream() << text; });
    json_.commit();
  }
}

void print_message(std::string_view text) {
  std::fflush(stdout);
  put(printable(text) + "\n", stderr);
}

}  // namespace npusim::cli
