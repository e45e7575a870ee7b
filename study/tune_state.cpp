#include "study/tune_state.h"

#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace npusim {
namespace {

constexpr const char* format_name = "npusim tune state";
constexpr int newest_version = 1;
constexpr std::size_t longest_header = 64 * kibibyte;

std::string header_of(const Assignments& subject) {
  nlohmann::json header = {{"format", format_name}, {"version", newest_version}};
  for (const auto& [key, value] : subject) header[key] = value;
  return header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

bool is_sound(const RunSummary& summary) {
  if (summary.status == RunSummary::Status::Died) return false;
  return !summary.ran() || (summary.cycles > 0 && summary.time_us > 0);
}

}  // namespace

TuneState::TuneState(std::filesystem::path path, const Assignments& subject) : path_(std::move(path)) {
  if (path_.empty()) return;
  std::error_code missing;
  if (exists(path_, missing) && !is_regular_file(path_))
    throw InputError(fmt::format("--state: {} is not a file", path_.string()));
  const std::string text = exists(path_, missing) ? read_file(path_, max_state_bytes) : "";
  const std::string whole = trimmed(text).empty() ? header_of(subject) : read(text, subject);
  if (whole != text) write_file(path_, whole);
  file_.open(path_, std::ios::app);
}

// Returns the text without a last line that a kill cut short.
std::string TuneState::read(const std::string& text, const Assignments& subject) {
  std::istringstream lines(text);
  std::string line;
  int number = 0;
  const auto next_line = [&] {
    while (std::getline(lines, line)) {
      ++number;
      if (!trimmed(line).empty()) return true;
    }
    return false;
  };
  next_line();
  const auto header = nlohmann::json::parse(line.size() <= longest_header ? line : "", nullptr, false);
  const auto field = [&](const std::string& key) {
    return header.contains(key) && header[key].is_string() ? header[key].get<std::string>() : "";
  };
  if (field("format") != format_name) {
    throw InputError(
        fmt::format("{}:{}: not a state file of npusim tune; give --state another path", path_.string(), number));
  }
  if (header.contains("version") && header["version"] != newest_version)
    fail_as_stale("its format has another version");
  for (const auto& [key, value] : subject) {
    if (field(key) != value)
      fail_as_stale(fmt::format("its {} is {}, not {}", key, in_quotes(field(key)), in_quotes(value)));
  }
  while (next_line()) {
    const std::optional<RunSummary> summary = decode_summary(line);
    if (!summary && lines.eof()) return text.substr(0, text.size() - line.size());
    if (!summary || !is_sound(*summary)) {
      throw InputError(fmt::format("{}:{}: not a result; delete this line, or the file", path_.string(), number));
    }
    results_[summary->tiling] = *summary;
  }
  return text.ends_with('\n') ? text : text + "\n";
}

const RunSummary* TuneState::find(const std::string& tiling) const {
  const auto found = results_.find(tiling);
  return found != results_.end() ? &found->second : nullptr;
}

void TuneState::add(const RunSummary& summary) {
  // What is refused only once it runs may have met a limit of this host, such as its memory.
  if (path_.empty() || !is_sound(summary) || summary.status == RunSummary::Status::Refused) return;
  file_ << encode_summary(summary) + "\n" << std::flush;
  if (!file_) throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

void TuneState::fail_as_stale(std::string_view reason) const {
  throw InputError(
      fmt::format("{} belongs to another search: {}; delete it, or give --state another path", path_.string(), reason));
}

}  // namespace npusim
