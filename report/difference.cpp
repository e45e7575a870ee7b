#include "report/difference.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "report/format.h"

namespace npusim {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t longest_code = 60;
// A step this much smaller than its table's largest, or than the whole change, explains nothing.
constexpr std::int64_t negligible_ratio = 200;

std::string file_name(const Place& place) { return std::filesystem::path(place.file).filename(); }
std::string short_text(const Place& place) { return fmt::format("{}:{}", file_name(place), place.line); }
std::string step_text(std::int64_t step) { return (step < 0 ? "-" : "+") + count_text(std::abs(step)); }

class Tables {
 public:
  Tables(std::string before, std::string after, std::size_t rows, std::size_t indent, const Change& whole)
      : before_(std::move(before)),
        after_(std::move(after)),
        rows_(rows),
        indent_(indent),
        whole_(std::abs(whole.step())) {}

  // With a `total`, the rows that are not shown are summed, so that the steps add up.
  template <class Subject, class Describe>
  void add(std::string_view title, const Changes<Subject>& changes, Cells headings, const Describe& describe,
           std::optional<Change> total = {}) {
    headings.insert(headings.begin(), {">Change", ">" + before_, ">" + after_});
    TextTable table(headings);
    const auto add_row = [&](const Change& change, Cells cells) {
      cells.insert(cells.begin(), {step_text(change.step()), count_text(change.before), count_text(change.after)});
      table.add(cells);
    };
    Change rest = total.value_or(Change{});
    for (const auto& [subject, change] : std::span(changes).first(std::min(rows_, changes.size()))) {
      if (std::abs(change.step()) <= std::max(std::abs(changes.front().second.step()), whole_) / negligible_ratio)
        break;
      add_row(change, describe(subject));
      rest = {rest.before - change.before, rest.after - change.after};
    }
    if (table.empty()) return;
    if (total && (rest.before != 0 || rest.after != 0)) add_row(rest, {"the rest"});
    if (total) add_row(*total, {"total"});
    text_ += fmt::format("\n{:{}}{}\n{}", "", indent_, title, table.text(indent_ + 2));
  }

  void add(std::string_view title, const Changes<std::string>& changes, const std::string& heading) {
    add(title, changes, {heading}, [](const std::string& name) { return Cells{name}; });
  }

  const std::string& text() const { return text_; }

 private:
  std::string before_;
  std::string after_;
  std::size_t rows_;
  std::size_t indent_;
  std::int64_t whole_;
  std::string text_;
};

Json change_json(const Change& change) {
  return {{"before", change.before}, {"after", change.after}, {"change", change.step()}};
}

Json line_json(const LinePair& line) {
  const auto place_json = [](const std::optional<Place>& place) {
    return place ? Json{{"file", place->file}, {"line", place->line}} : Json();
  };
  Json json = place_json(line.latest());
  json["code"] = line.code;
  json["before_at"] = place_json(line.before);
  json["after_at"] = place_json(line.after);
  return json;
}

Json changes_json(const Changes<std::string>& changes) {
  Json json = Json::object();
  for (const auto& [name, change] : changes) json[name] = change_json(change);
  return json;
}

}  // namespace

std::string line_label(const LinePair& line, const std::string& before, const std::string& after) {
  if (line.latest().file.empty()) return "";
  if (!line.before || !line.after)
    return fmt::format("{} (only {})", short_text(line.latest()), line.before ? before : after);
  if (short_text(*line.before) == short_text(*line.after)) return short_text(*line.after);
  const bool same_file = file_name(*line.before) == file_name(*line.after);
  return fmt::format("{} -> {}", short_text(*line.before),
                     same_file ? std::to_string(line.after->line) : short_text(*line.after));
}

std::string difference_text(const Difference& difference, const std::string& before, const std::string& after,
                            std::size_t rows, std::size_t indent) {
  Tables tables(before, after, rows, indent, difference.cycles);
  if (difference.launches.size() > 1) tables.add("By kernel, in cycles", difference.launches, "Kernel");
  tables.add(
      "By source line, in cycles of the critical path", difference.lines, {"Line", ""},
      [&](const LinePair& line) {
        if (line.latest().file.empty()) return Cells{"launch overhead"};
        return Cells{line_label(line, before, after),
                     line.code.size() <= longest_code ? line.code : line.code.substr(0, longest_code - 3) + "..."};
      },
      difference.cycles);
  tables.add("By cause of waiting, in idle cycles of a core", difference.waits, {"Pipe", "Waiting for", "Line"},
             [&](const WaitPair& wait) { return Cells{wait.pipe, wait.reason, line_label(wait.line, before, after)}; });
  tables.add("By pipe, in busy cycles of a core", difference.pipes, "Pipe");
  tables.add("By loss, in cycles of a core", difference.losses, "Lost to");
  tables.add("By path, in bytes", difference.paths, "Path");
  return tables.text();
}

std::string edits_text(const std::vector<Edit>& edits, std::size_t rows) {
  TextTable table({"", "", ""});
  for (const auto& [line, old_code] : std::span(edits).first(std::min(rows, edits.size()))) {
    if (line.before) table.add({short_text(*line.before), "-", old_code});
    if (line.after) table.add({short_text(*line.after), "+", line.code});
  }
  if (edits.size() > rows) table.add({fmt::format("and {} more", edits.size() - rows)});
  return table.empty() ? "" : "\nEdited lines\n" + table.text(2);
}

Json edits_json(const std::vector<Edit>& edits) {
  Json json = Json::array();
  for (const auto& [line, old_code] : edits) json.emplace_back(line_json(line))["old_code"] = old_code;
  return json;
}

Json difference_json(const Difference& difference) {
  Json json = {{"lines", Json::array()}, {"waits", Json::array()}, {"causes", Json::object()}};
  for (const auto& [line, change] : difference.lines)
    json["lines"].emplace_back(line_json(line)).update(change_json(change));
  std::map<std::pair<std::string, std::string>, Change> causes;
  for (const auto& [wait, change] : difference.waits) {
    Json& entry =
        json["waits"].emplace_back(Json{{"pipe", wait.pipe}, {"cause", wait.cause}, {"waiting_for", wait.reason}});
    entry.update(line_json(wait.line));
    entry.update(change_json(change));
    Change& sum = causes[{wait.pipe, wait.cause}];
    sum = {sum.before + change.before, sum.after + change.after};
  }
  for (const auto& [key, change] : causes) json["causes"][key.first][key.second] = change_json(change);
  json["pipes"] = changes_json(difference.pipes);
  json["traffic"] = changes_json(difference.paths);
  json["losses"] = changes_json(difference.losses);
  json["launches"] = changes_json(difference.launches);
  return json;
}

}  // namespace npusim
