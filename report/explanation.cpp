#include "report/explanation.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>

#include "base/text.h"
#include "report/format.h"

namespace npusim {
namespace {

constexpr std::size_t critical_rows = 12;
constexpr double least_critical_share = 0.005;
constexpr std::size_t idle_rows_per_pipe = 3;
constexpr std::size_t function_rows = 8;
constexpr double least_idle_share = 0.02;

std::string rounded(double cycles) { return count_text(std::llround(cycles)); }

// Files within the working directory go by their short names.
std::string place_text(Location location) {
  const std::string folder = (std::filesystem::current_path() / "").string();
  if (location.file.starts_with(folder)) location.file.erase(0, folder.size());
  return location_text(location);
}

// A line in a helper says little without the one that called it.
std::string place_with_caller_text(const Location& location) {
  if (location.callers.empty() || location.callers.front() == location) return place_text(location);
  const Location& caller = location.callers.front();
  return fmt::format("{}, from {}", place_text(location),
                     caller.file == location.file ? fmt::format("line {}", caller.line) : place_text(caller));
}

std::string gain_text(Cycles after, Cycles before) {
  return fmt::format("{} cycles, {} less", count_text(after), percent_text(1 - share_of(after, before)));
}

std::string cure_text(const Cure& cure, Cycles cycles) {
  return fmt::format("{}, the run takes {}{}.", cure.change, cure.is_estimate ? "about " : "",
                     gain_text(cure.cycles, cycles));
}

std::string all_cures_text(const Explanation& explanation, Cycles cycles) {
  const std::string together =
      explanation.all_cures ? "All together: " + cure_text(*explanation.all_cures, cycles) : "";
  return std::string(trimmed(fmt::format("{} {}", together, fmt::join(explanation.cures_notes, " "))));
}

std::string tiling_advice_text(const Finding& finding, Cycles cycles) {
  const std::string keys = joined(finding.keys, ", ");
  if (finding.keys_exhausted) return fmt::format("No single step in {} helps.", keys);
  if (!finding.advice) return keys.empty() ? "" : fmt::format("Tiling keys that bear on it: {}.", keys);
  std::vector<std::string> changes;
  for (const auto& [key, value] : finding.advice->changes) changes.push_back(fmt::format("{}={}", key, value));
  if (!finding.advice->cycles) return fmt::format("Try {}, which fits but was not simulated.", joined(changes, ","));
  return fmt::format("With {} the run takes {}.", joined(changes, ","), gain_text(*finding.advice->cycles, cycles));
}

std::string advice_text(const Finding& finding, Cycles cycles) {
  if (finding.cure) return "Tried: " + cure_text(*finding.cure, cycles);
  return std::string(trimmed(finding.note + " " + tiling_advice_text(finding, cycles)));
}

// The argument has a line of its own, unwrapped, so that it can be pasted.
std::string fastest_text(const Explanation& explanation, Cycles cycles) {
  if (explanation.awaits_trials) return "\nAdd --trials 20 to try other values of the tiling keys.\n";
  if (!explanation.fastest) return "";
  return fmt::format("\nThe fastest tiling of {} tried takes {}; `npusim tune` searches further.\n  --tiling {}\n",
                     explanation.trials, gain_text(*explanation.fastest->cycles, cycles), explanation.fastest->tiling);
}

std::string critical_text(const std::vector<CriticalEntry>& path, Cycles cycles) {
  TextTable table({">Cycles", ">Share", "Pipe", "Instruction", "Line"});
  Cycles left = cycles;
  std::size_t hidden = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    const CriticalEntry& entry = path[i];
    if ((i >= critical_rows || entry.cycles < least_critical_share * cycles) && entry.pipe != "launch") {
      ++hidden;
      continue;
    }
    table.add({count_text(entry.cycles), percent_text(share_of(entry.cycles, cycles)), std::string(entry.pipe),
               std::string(entry.call), place_text(entry.location)});
    left -= entry.cycles;
  }
  if (hidden > 0)
    table.add({count_text(left), percent_text(share_of(left, cycles)), "", fmt::format("{} more", hidden)});
  table.add({count_text(cycles), percent_text(1), "", "total"});
  return "\nCritical path\n" + table.text(2);
}

std::string idle_text(const std::vector<PipeIdleTime>& pipes, Cycles cycles) {
  TextTable table({"Pipe", ">Idle", ">Cycles", ">Share", "Waiting for", "Line"});
  for (const PipeIdleTime& pipe : pipes) {
    // Time without a block is the same for every pipe of a core, so it is told once.
    std::vector<IdleShare> shares = pipe.shares;
    if (pipe.pipe.pipe != Pipe::Scalar && shares.size() > 1)
      std::erase_if(shares, [](const IdleShare& share) { return share.cause == IdleCause::NoBlock; });
    for (std::size_t i = 0; i < std::min(shares.size(), idle_rows_per_pipe); ++i) {
      const IdleShare& share = shares[i];
      if (i > 0 && share.cycles < least_idle_share * cycles) break;
      table.add({i == 0 ? std::string(pipe.pipe.label()) : "",
                 i == 0 ? percent_text(1 - share_of(pipe.busy_cycles, cycles)) : "", rounded(share.cycles),
                 percent_text(share_of(share.cycles, cycles)), share.reason, place_with_caller_text(share.location)});
    }
  }
  return table.empty() ? "" : "\nIdle time, by its main causes\n" + table.text(2);
}

std::string losses_text(const std::vector<Loss>& losses) {
  TextTable table({"Cause", ">Per core", ">On the critical path", "Worst line"});
  for (const Loss& loss : losses) {
    std::string name(loss_kind_names[index_of(loss.kind)]);
    std::ranges::replace(name, '_', ' ');
    table.add({name, rounded(loss.cycles), rounded(loss.critical_cycles), place_text(loss.worst.location)});
  }
  return "\nLost cycles\n" + table.text(2);
}

std::string functions_text(const std::vector<FunctionCost>& functions) {
  TextTable table({">Cycles a call", ">Calls", "Line", "Bound by", "Most of all at"});
  for (const FunctionCost& function : std::span(functions).first(std::min(functions.size(), function_rows))) {
    table.add({rounded(share_of(function.cycles, function.calls)), count_text(function.calls),
               place_text(function.location), function.bound_text(),
               function.culprit == function.location ? "" : place_text(function.culprit)});
  }
  return table.empty() ? "" : "\nVector functions\n" + table.text(2);
}

std::string findings_text(const std::vector<Finding>& findings, Cycles cycles) {
  constexpr std::size_t indent = 5;
  std::string text = "\nFindings, by the cycles at stake\n";
  int number = 0;
  for (const Finding& finding : findings) {
    const std::string place = place_with_caller_text(finding.location);
    text += fmt::format("  {}. {} cycles ({}){}{}\n", ++number, count_text(finding.cycles),
                        percent_text(share_of(finding.cycles, cycles)), place.empty() ? "" : " at ", place);
    for (const std::string& paragraph : {finding.message, advice_text(finding, cycles)})
      if (!paragraph.empty()) text += std::string(indent, ' ') + wrapped(paragraph, indent) + "\n";
  }
  return text;
}

Json& add_entry(Json& list, const Location& location) {
  Json& entry = list.emplace_back();
  entry["file"] = location.file;
  entry["line"] = location.line;
  for (const Location& caller : location.callers)
    entry["callers"].push_back({{"file", caller.file}, {"line", caller.line}});
  return entry;
}

Json cure_json(const std::optional<Cure>& cure) {
  return cure ? Json{{"change", cure->change}, {"cycles", cure->cycles}, {"is_estimate", cure->is_estimate}} : Json();
}

Json functions_json(const std::vector<FunctionCost>& functions) {
  Json list = Json::array();
  for (const FunctionCost& function : functions) {
    add_entry(list, function.location)
        .update({{"instruction", function.call},
                 {"calls", function.calls},
                 {"cycles", function.cycles},
                 {"bound", function_bound_names[index_of(function.bound)]},
                 {"bound_text", function.bound_text()},
                 {"bound_cycles", function.bound_cycles},
                 {"port_cycles", function.port_cycles},
                 {"culprit", {{"file", function.culprit.file}, {"line", function.culprit.line}}}});
  }
  return list;
}

Json lines_json(const std::vector<LineCost>& lines) {
  Json list = Json::array();
  for (const LineCost& line : lines) {
    Json callers = Json::array();
    for (const auto& [location, calls, critical_cycles, wait_cycles] : line.callers) {
      callers.push_back({{"file", location.file},
                         {"line", location.line},
                         {"instructions", calls},
                         {"critical_cycles", critical_cycles},
                         {"wait_cycles", wait_cycles}});
    }
    list.push_back({{"file", line.location.file},
                    {"line", line.location.line},
                    {"pipe", line.pipe},
                    {"instructions", line.calls},
                    {"critical_cycles", line.critical_cycles},
                    {"busy_cycles", line.busy_cycles},
                    {"wait_cycles", line.wait_cycles},
                    {"callee_critical_cycles", line.callee_critical_cycles},
                    {"callee_wait_cycles", line.callee_wait_cycles},
                    {"callers", std::move(callers)}});
  }
  return list;
}

Json advice_json(const std::optional<TilingAdvice>& advice) {
  Json json;
  if (!advice) return json;
  for (const auto& [key, value] : advice->changes) json["changes"][key] = value;
  json["tiling"] = advice->tiling;
  json["cycles"] = advice->cycles ? Json(*advice->cycles) : Json();
  return json;
}

Json findings_json(const std::vector<Finding>& findings, Cycles cycles) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& entry = add_entry(list, finding.location);
    entry["kind"] = finding.kind;
    entry["cycles"] = finding.cycles;
    entry["message"] = finding.message;
    entry["keys"] = finding.keys;
    entry["advice_text"] = advice_text(finding, cycles);
    entry["advice"] = advice_json(finding.advice);
    entry["cure"] = cure_json(finding.cure);
  }
  return list;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, Cycles cycles) {
  const std::string together = all_cures_text(explanation, cycles);
  return critical_text(explanation.critical_path, cycles) + idle_text(explanation.idle, cycles) +
         losses_text(explanation.losses) + functions_text(explanation.functions) +
         findings_text(explanation.findings, cycles) + (together.empty() ? "" : "\n" + wrapped(together, 0) + "\n") +
         fastest_text(explanation, cycles);
}

Json profile_json(const Explanation& explanation) {
  Json json;
  Json& path = json["critical_path"] = Json::array();
  for (const CriticalEntry& step : explanation.critical_path) {
    Json& entry = add_entry(path, step.location);
    entry["pipe"] = step.pipe;
    entry["instruction"] = step.call;
    entry["cycles"] = step.cycles;
  }
  json["idle"] = Json::object();
  for (const PipeIdleTime& pipe : explanation.idle) {
    for (const IdleShare& share : pipe.shares) {
      Json& entry = add_entry(json["idle"][std::string(pipe.pipe.label())], share.location);
      entry["cause"] = idle_cause_names[index_of(share.cause)];
      entry["waiting_for"] = share.reason;
      entry["cycles"] = share.cycles;
    }
  }
  for (const Loss& loss : explanation.losses) {
    Json& entry = json["losses"][std::string(loss_kind_names[index_of(loss.kind)])];
    entry["cycles"] = loss.cycles;
    entry["critical_cycles"] = loss.critical_cycles;
    entry["file"] = loss.worst.location.file;
    entry["line"] = loss.worst.location.line;
  }
  json["lines"] = lines_json(explanation.lines);
  json["vector_functions"] = functions_json(explanation.functions);
  return json;
}

Json explanation_json(const Explanation& explanation, Cycles cycles) {
  Json json = profile_json(explanation);
  json["findings"] = findings_json(explanation.findings, cycles);
  json["all_cures"] = cure_json(explanation.all_cures);
  json["all_cures_text"] = all_cures_text(explanation, cycles);
  json["trials"] = explanation.trials;
  json["fastest_trial"] = advice_json(explanation.fastest);
  return json;
}

}  // namespace npusim
