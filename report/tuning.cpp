#include "report/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/metrics.h"
#include "base/text.h"
#include "base/version.h"
#include "report/format.h"
#include "report/page.h"
#include "report/summary_json.h"
#include "study/sweep.h"

namespace npusim {
namespace {

double gm_gb_per_s(const RunSummary& run) {
  Bytes bytes = 0;
  for (std::size_t path = 0; path < path_count; ++path) {
    if (touches_gm(static_cast<Path>(path))) bytes += run.traffic(std::string(path_names[path]));
  }
  return run.gb_per_s(bytes);
}

double hbm_gb_per_s(const RunSummary& run) { return run.gb_per_s(run.traffic("hbm_read") + run.traffic("hbm_write")); }

bool is_param(std::string_view key) { return key.starts_with(swept_param_prefix); }
std::string plain_key(const std::string& key) { return key.substr(is_param(key) ? swept_param_prefix.size() : 0); }
// Then its rows are different problems, and none is better than another.
bool sweeps_params(const TuneResult& result) { return std::ranges::any_of(result.space, is_param, &TilingAxis::key); }

// On one line. Of a compiler's many, the first error is enough.
std::string gist_of(const std::string& failure) {
  const std::vector<std::string> lines = split(failure, '\n');
  const auto is_error = [](const std::string& line) { return line.find("error: ") != line.npos; };
  const auto error = std::ranges::find_if(lines, is_error);
  return error != lines.end() && error != lines.begin() ? lines.front() + " " + *error : joined(lines, " ");
}

std::vector<std::string> row_of(const TuneResult& result, const RunSummary& run) {
  std::vector<std::string> cells;
  const Assignments tiling = parse_assignments(run.tiling, "tiling");
  for (const TilingAxis& axis : result.space) {
    const auto found = std::ranges::find(tiling, axis.key, &Assignments::value_type::first);
    cells.push_back(found != tiling.end() ? found->second : "own");
  }
  if (!run.ran()) {
    cells.insert(cells.end(), {"-", "-", "-", "-", "rejected: " + gist_of(run.failure)});
    return cells;
  }
  std::string marks = run.tiling == result.best->tiling.text() ? " (best)" : "";
  if (run.tiling == result.by_default.tiling) marks += " (default)";
  if (sweeps_params(result)) marks.clear();
  cells.insert(cells.end(),
               {count_text(run.cycles), fmt::format("{:.2f}", run.time_us), fmt::format("{:.0f}", gm_gb_per_s(run)),
                fmt::format("{:.0f}", hbm_gb_per_s(run)), run.bottleneck + marks});
  return cells;
}

std::string table_text(const TuneResult& result, std::size_t top) {
  std::vector<const RunSummary*> runs;
  runs.reserve(result.candidates.size());
  for (const RunSummary& run : result.candidates) runs.push_back(&run);
  if (result.search) {
    std::ranges::stable_sort(runs, {}, [](const RunSummary* run) { return std::pair(!run->ran(), run->cycles); });
    runs.resize(std::min(top, runs.size()));
  }
  std::vector<std::string> headings;
  for (const TilingAxis& axis : result.space) headings.push_back(">" + plain_key(axis.key));
  headings.insert(headings.end(), {">cycles", ">us", ">GM GB/s", ">HBM GB/s", "bottleneck"});
  TextTable table(headings);
  for (const RunSummary* run : runs) table.add(row_of(result, *run));
  return table.text();
}

std::string effort_text(const TuneResult& result) {
  const auto rejected = std::ranges::count(result.candidates, false, &RunSummary::ran);
  if (!result.search)
    return fmt::format("Tried {} {}; {} rejected.", count_text(std::ssize(result.candidates)),
                       sweeps_params(result) ? "combinations" : "tilings", rejected);
  const SearchCounts& counts = *result.search;
  const std::string combinations = counts.combinations < 1e15 ? count_text(std::llround(counts.combinations))
                                                              : fmt::format("{:.1e}", counts.combinations);
  std::string text = counts.simulated > counts.combinations
                         ? fmt::format("Simulated the default and all {} combinations", combinations)
                         : fmt::format("Simulated {} of {} combinations", count_text(counts.simulated), combinations);
  if (counts.inspected < counts.combinations && counts.combinations > 1)
    text += fmt::format(", and inspected {}", count_text(counts.inspected));
  text += fmt::format(": {} do not fit, and {} cannot beat the best.", count_text(counts.illegal),
                      count_text(counts.pruned));
  if (rejected > 0) text += fmt::format(" {} rejected.", rejected);
  const bool any_died = std::ranges::count(result.candidates, RunSummary::Status::Died, &RunSummary::status) > 0;
  return counts.proved_best && result.best && !any_died ? text + " None of the space is faster." : text;
}

std::string assurance_text(const TuneResult& result) {
  if (!result.best || !result.checked.contains(result.best->tiling.text())) return "";
  return fmt::format("The best passed the checker{}.\n",
                     result.compared_with.empty() ? "" : ", and its data matches " + result.compared_with);
}

// Those that the model is too coarse to tell from the best.
std::string rivals_text(const TuneResult& result) {
  constexpr double margin = 0.05;
  std::set<std::string> rivals;
  for (const RunSummary& run : result.candidates) {
    if (run.ran() && run.cycles <= (1 + margin) * result.best->statistics.cycles) rivals.insert(run.tiling);
  }
  if (rivals.size() < 2) return "";
  return fmt::format(
      "The first {} lie within {:.0f}% of each other, less than the model's error; a chip may rank them otherwise.\n",
      rivals.size(), 100 * margin);
}

Json candidate_json(const TuneResult& result, const RunSummary& run) {
  Json json = run.ran() ? summary_json(run) : Json{{"tiling", tiling_json(run.tiling)}, {"rejected", run.failure}};
  for (const auto& [key, value] : parse_assignments(run.tiling, "tiling")) {
    if (!is_param(key)) continue;
    json["params"][plain_key(key)] = value_json(value);
    json["tiling"].erase(key);
  }
  if (!run.ran()) return json;
  json["checked"] = result.checked.contains(run.tiling);
  json["gm_gb_per_s"] = gm_gb_per_s(run);
  json["hbm_gb_per_s"] = hbm_gb_per_s(run);
  return json;
}

Json search_json(const SearchCounts& counts) {
  Json json;
  json["combinations"] = counts.combinations;
  json["inspected"] = counts.inspected;
  json["illegal"] = counts.illegal;
  json["distinct"] = counts.distinct;
  json["pruned"] = counts.pruned;
  json["simulated"] = counts.simulated;
  json["proved_best"] = counts.proved_best;
  return json;
}

}  // namespace

std::string tuning_text(const TuneResult& result, std::size_t top) {
  std::string text = fmt::format("{}\n{}\n", table_text(result, top), effort_text(result));
  if (!result.best || sweeps_params(result)) return text;
  const Cycles cycles = result.best->statistics.cycles;
  const RunSummary& usual = result.by_default;
  std::string comparison = "and the default tiling is rejected";
  if (usual.ran()) {
    comparison = fmt::format("{:.3f} times as fast as the default tiling's {}", share_of(usual.cycles, cycles),
                             count_text(usual.cycles));
  }
  if (usual.ran() && usual.cycles == cycles) comparison = "the same as the default tiling";
  return fmt::format("{}{}{}Best: {} cycles, {}.\n  {}\n", text, rivals_text(result), assurance_text(result),
                     count_text(cycles), comparison, result.recipe);
}

Json tuning_json(const Machine& machine, const TuneResult& result) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  json["best"] = result.best ? run_json(machine, *result.best) : Json();
  json["default"] = candidate_json(result, result.by_default);
  json["compared_with"] = result.compared_with;
  json["warnings"] = result.warnings;
  json["space"] = Json::object();
  for (const TilingAxis& axis : result.space) {
    for (const std::string& value : axis.values) json["space"][plain_key(axis.key)].push_back(value_json(value));
  }
  if (result.search) json["search"] = search_json(*result.search);
  json["candidates"] = Json::array();
  for (const RunSummary& run : result.candidates) json["candidates"].push_back(candidate_json(result, run));
  return json;
}

std::string tuning_page(const Machine& machine, const TuneResult& result) {
  Json data = tuning_json(machine, result);
  data["effort"] = effort_text(result);
  data["assurance"] = assurance_text(result);
  data["recipe"] = result.recipe;
  for (Json& candidate : data["candidates"]) {
    candidate.erase("traffic");  // most of a large sweep's bytes, and not shown
    candidate.erase("pipes");
  }
  return html_page(result.best ? "Tilings of " + result.best->kernel : "Tilings", data, {"tune.js"});
}

}  // namespace npusim
