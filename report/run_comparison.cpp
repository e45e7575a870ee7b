#include "report/run_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/version.h"
#include "report/difference.h"
#include "report/format.h"
#include "report/page.h"

namespace npusim {
namespace {

constexpr std::string_view remedy = "save the run again with --explain --json";

// By the keys of a run's JSON.
std::vector<std::string> missing_parts(const SavedRun& run) {
  std::vector<std::string> keys;
  if (run.profile.lines.empty()) keys.emplace_back("critical_path");
  if (run.profile.waits.empty()) keys.emplace_back("idle");
  if (run.sources.empty()) keys.emplace_back("sources");
  if (run.timeline.empty()) keys.emplace_back("timeline");
  return keys;
}

Json side_json(const SavedRun& run) {
  return {{"file", run.file},
          {"kernel", run.kernel},
          {"chip", run.chip},
          {"clock_mhz", run.profile.clock_mhz},
          {"cycles", run.profile.cycles},
          {"time_us", run.time_us()},
          {"missing", missing_parts(run)}};
}

}  // namespace

RunComparison::RunComparison(SavedRun a, SavedRun b)
    : a_(std::move(a)),
      b_(std::move(b)),
      difference_(difference_of(a_.profile, b_.profile)),
      edits_(edits_between(a_.profile.code, b_.profile.code)) {}

std::string RunComparison::headline() const {
  const double change = difference_.change;
  if (change == 0) return "B takes the same time as A.";
  return fmt::format("B is {}: it takes {:.2f}% {} time than A{}.", change > 0 ? "slower" : "faster",
                     100 * std::abs(change), change > 0 ? "more" : "less",
                     change > 0 ? "" : fmt::format(", a speed-up of {:.3f}", 1 / (1 + change)));
}

std::vector<RunComparison::Setting> RunComparison::changed_settings() const {
  std::vector<Setting> settings;
  for (const auto& [name, value] : a_.settings) settings.push_back({name, value, "-"});
  for (const auto& [name, value] : b_.settings) {
    const auto known = std::ranges::find(settings, name, &Setting::name);
    (known != settings.end() ? *known : settings.emplace_back(Setting{name, "-"})).after = value;
  }
  std::erase_if(settings, [](const Setting& each) { return each.before == each.after; });
  // An edited config file shows only in its digest.
  const auto changes_chip = [](const Setting& each) { return each.name == "chip" || each.name.starts_with("set "); };
  if (!a_.config_digest.empty() && !b_.config_digest.empty() && a_.config_digest != b_.config_digest &&
      std::ranges::none_of(settings, changes_chip))
    settings.push_back({"config", a_.config_digest, b_.config_digest});
  return settings;
}

// Those of B whose text no source of A has.
std::vector<std::string> RunComparison::changed_sources() const {
  std::vector<std::string> paths;
  for (const auto& [path, text] : b_.sources) {
    const bool is_known = std::ranges::any_of(a_.sources, [&](const auto& old) { return old.second == text; });
    if (!is_known && !a_.sources.empty()) paths.push_back(path);
  }
  return paths;
}

std::vector<std::string> RunComparison::warnings() const {
  std::vector<std::string> notes;
  for (const SavedRun* run : {&a_, &b_}) {
    if (!run->failure.empty()) notes.push_back(fmt::format("The run of {} failed: {}", run->file, run->failure));
    if (run->profile.lines.empty()) {
      notes.push_back(fmt::format("{} has no critical path and no idle time, so lines and waits are not compared; {}.",
                                  run->file, remedy));
    } else if (run->sources.empty() && !difference_.lines.empty() && (run == &a_ || !a_.sources.empty())) {
      notes.push_back(fmt::format("{} has no source text, so lines are matched by number and instruction.",
                                  a_.sources.empty() && b_.sources.empty() ? "Each file" : run->file));
    }
  }
  if (a_.profile.clock_mhz != b_.profile.clock_mhz)
    notes.emplace_back("The clocks differ, and the tables count each run's own cycles.");
  return notes;
}

std::string RunComparison::text(std::size_t rows) const {
  TextTable runs({"", "", "", ">", ">"});
  for (const SavedRun* run : {&a_, &b_}) {
    runs.add({run == &a_ ? "A" : "B", run->file, fmt::format("{} on {}", run->kernel, run->chip),
              count_text(run->profile.cycles) + " cycles", fmt::format("{:.2f} us", run->time_us())});
  }
  std::string text = fmt::format("{}\n{}\n", runs.text(), headline());
  for (const auto& [name, before, after] : changed_settings())
    text += fmt::format("  {}: {} -> {}\n", name, before, after);
  for (const std::string& path : changed_sources()) text += fmt::format("  the source differs: {}\n", path);
  text += edits_text(edits_, rows) + difference_text(difference_, "A", "B", rows, 0);
  const std::vector<std::string> notes = warnings();
  return notes.empty() ? text : fmt::format("{}\n{}\n", text, joined(notes, "\n"));
}

Json RunComparison::json() const {
  Json json = {{"schema", json_schema},        {"npusim_version", version()},
               {"before", side_json(a_)},      {"after", side_json(b_)},
               {"change", difference_.change}, {"change_cycles", difference_.cycles.step()},
               {"settings", Json::object()},   {"changed_sources", changed_sources()},
               {"edits", edits_json(edits_)},  {"warnings", warnings()}};
  for (const auto& [name, before, after] : changed_settings())
    json["settings"][name] = {{"before", before}, {"after", after}};
  json.update(difference_json(difference_));
  return json;
}

std::string RunComparison::page() const {
  Json data = json();
  data["headline"] = headline();
  for (std::size_t i = 0; i < difference_.lines.size(); ++i)
    data["lines"][i]["label"] = line_label(difference_.lines[i].first, "A", "B");
  for (std::size_t i = 0; i < difference_.waits.size(); ++i)
    data["waits"][i]["label"] = line_label(difference_.waits[i].first.line, "A", "B");
  for (const SavedRun* run : {&a_, &b_}) {
    if (run->timeline.empty()) {
      data["warnings"].push_back(fmt::format("{} has no timeline; {}.", run->file, remedy));
    } else {
      data[run == &a_ ? "before" : "after"]["timeline"] = Json::parse(run->timeline);
    }
  }
  return html_page(fmt::format("npusim: {} against {}", b_.file, a_.file), data, {"timeline.js", "diff.js"});
}

}  // namespace npusim
