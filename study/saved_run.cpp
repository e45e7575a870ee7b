#include "study/saved_run.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace npusim {
namespace {

using nlohmann::json;

constexpr int newest_schema = 1;
constexpr int deepest_timeline = 16;
// Sums of a file's figures stay far from overflow.
constexpr double largest_figure = 1e15;

bool is_deeper_than(const json& value, int levels) {
  return value.is_structured() && (levels == 0 || std::ranges::any_of(value, [&](const json& part) {
                                     return is_deeper_than(part, levels - 1);
                                   }));
}

// A value that knows its name, for messages.
class Field {
 public:
  Field(const json& value, std::string name) : value_(&value), name_(std::move(name)) {}

  const json& value() const { return *value_; }
  bool has(const std::string& key) const { return value_->contains(key) && !value_->at(key).is_null(); }

  Field at(const std::string& key) const {
    const std::string name = name_.empty() ? key : name_ + "." + key;
    if (!has(key)) throw InputError(fmt::format("{} is missing", in_quotes(name)));
    return {value_->at(key), name};
  }

  // Of the list or the object under `key`, each with its own key; none if that is missing.
  std::vector<std::pair<std::string, Field>> parts(const std::string& key) const {
    return has(key) ? at(key).parts() : std::vector<std::pair<std::string, Field>>();
  }
  std::vector<std::pair<std::string, Field>> parts() const {
    require(value_->is_structured(), "a list or an object");
    std::vector<std::pair<std::string, Field>> parts;
    for (const auto& item : value_->items())
      parts.emplace_back(item.key(), Field(item.value(), name_ + "." + item.key()));
    return parts;
  }

  double number(double least = 0) const {
    require(value_->is_number() && value_->get<double>() >= least && value_->get<double>() <= largest_figure,
            fmt::format("a number from {} to {}", least, largest_figure));
    return value_->get<double>();
  }
  std::int64_t figure(double least = 0) const { return std::llround(number(least)); }
  // A share of a sum, which others may outweigh.
  std::int64_t share() const { return figure(-largest_figure); }

  std::string text() const {
    require(value_->is_primitive(), "a text");
    return value_->is_string() ? value_->get<std::string>() : value_->dump();
  }

  void require(bool holds, std::string_view expected) const {
    if (holds) return;
    const std::string found = value_->is_structured() ? fmt::format("an {}", value_->type_name()) : in_quotes(text());
    throw InputError(fmt::format("{} is {}; expected {}", in_quotes(name_), found, expected));
  }

 private:
  const json* value_;
  std::string name_;
};

Place place_of(const Field& entry) { return {entry.at("file").text(), entry.at("line").figure()}; }

Figures figures_of(const Field& run, const std::string& group, const std::string& key) {
  Figures figures;
  for (const auto& [name, entry] : run.parts(group)) figures[name] = entry.at(key).figure();
  return figures;
}

Profile profile_of(const Field& run) {
  Profile profile{.cycles = run.at("cycles").figure(1),
                  .clock_mhz = run.at("clock_mhz").number(1),
                  .busy_cycles = figures_of(run, "pipes", "busy_cycles"),
                  .traffic_bytes = figures_of(run, "traffic", "bytes"),
                  .lost_cycles = figures_of(run, "losses", "cycles")};
  for (const auto& [index, launch] : run.parts("launches"))
    profile.launch_cycles[launch.at("name").text()] += launch.at("cycles").figure();
  for (const auto& [index, step] : run.parts("critical_path")) {
    profile.lines[place_of(step)] += step.at("cycles").share();
    profile.instructions[place_of(step)].insert(step.at("instruction").text());
  }
  for (const auto& [pipe, shares] : run.parts("idle")) {
    for (const auto& [index, share] : shares.parts()) {
      profile.waits[{pipe, share.at("cause").text(), share.at("waiting_for").text(), place_of(share)}] +=
          share.at("cycles").share();
    }
  }
  return profile;
}

Assignments settings_of(const Field& run) {
  Assignments settings;
  for (const char* key : {"kernel", "dtype", "chip", "clock_mhz", "npusim_version"}) {
    if (run.has(key)) settings.emplace_back(key, run.at(key).text());
  }
  if (run.has("l2") && run.at("l2").has("state")) settings.emplace_back("l2", run.at("l2").at("state").text());
  for (const std::string group : {"params", "tiling"}) {
    for (const auto& [key, value] : run.parts(group))
      settings.emplace_back(fmt::format("{} {}", group, key), value.text());
  }
  std::map<std::string, std::string> overrides;
  for (const auto& [index, given] : run.parts("set")) {
    for (const auto& [key, value] : parse_assignments(given.text(), "'set'")) overrides[lower_case(key)] = value;
  }
  for (const auto& [key, value] : overrides) settings.emplace_back("set " + key, value);
  if (run.has("launches")) settings.emplace_back("launches", std::to_string(run.at("launches").value().size()));
  return settings;
}

// Findings had no severity at first, and all were errors.
std::string failure_of(const Field& run) {
  for (const auto& [index, finding] : run.parts("diagnostics")) {
    if (finding.has("severity") && finding.at("severity").text() != "error") continue;
    return fmt::format("{}: {}", finding.at("kind").text(), finding.at("message").text());
  }
  const std::string status = run.has("exit_status") ? run.at("exit_status").text() : "0";
  return status == "0" ? "" : "the program exited with status " + status;
}

SavedRun run_in(const json& document) {
  const Field root(document, "");
  if (!root.has("schema") || !(root.has("cycles") || root.has("best")) || root.has("nodes"))
    throw InputError("this is not the JSON of a run; save one with `npusim run --json FILE` or `npusim exec`");
  if (const std::int64_t schema = root.at("schema").figure(); schema > newest_schema) {
    throw InputError(fmt::format("its schema is {}, and this npusim reads up to {}", schema, newest_schema));
  }
  const Field run = root.has("best") ? root.at("best") : root;
  SavedRun saved{.kernel = run.at("kernel").text(), .chip = run.at("chip").text(), .failure = failure_of(run)};
  if (run.has("completed") && run.at("completed").text() == "false")
    throw InputError("the run did not complete, so it has no time to compare: " + saved.failure);
  saved.profile = profile_of(run);
  saved.settings = settings_of(run);
  if (run.has("config_digest")) saved.config_digest = run.at("config_digest").text();
  for (const auto& [path, text] : run.parts("sources"))
    saved.profile.add_source(path, saved.sources[path] = text.text());
  if (!run.has("timeline")) return saved;
  const Field timeline = run.at("timeline");
  timeline.require(
      timeline.has("lanes") && timeline.has("looks") && !is_deeper_than(timeline.value(), deepest_timeline),
      "'lanes' and 'looks', as npusim writes them");
  saved.timeline = timeline.value().dump();
  return saved;
}

}  // namespace

SavedRun load_saved_run(const std::filesystem::path& path) {
  const std::string text = read_file(path, max_saved_run_bytes);
  try {
    if (text.starts_with("\xff\xfe")) throw InputError("it is UTF-16; save it as UTF-8, as `--json FILE` does");
    SavedRun run = run_in(json::parse(text));
    run.file = path.string();
    return run;
  } catch (const json::exception& error) {
    // After the library's own tag, and short of the text that it quotes.
    const std::string_view message = error.what();
    const std::string_view reason = message.substr(0, message.find("; last read"));
    throw InputError(fmt::format("{}: not valid JSON:{}", path.string(), reason.substr(reason.find(']') + 1)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace npusim
