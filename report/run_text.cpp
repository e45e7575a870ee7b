#include "report/run_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/bottleneck.h"
#include "analysis/metrics.h"
#include "base/text.h"
#include "report/format.h"

namespace npusim {
namespace {

constexpr std::size_t label_width = 12;
constexpr int bar_width = 20;

std::string labelled(std::string_view label, std::string_view text) {
  if (text.empty()) return "";
  return fmt::format("{:<{}} {}\n", label, label_width - 1, wrapped(text, std::max(label_width, label.size() + 1)));
}

// On one line however long, so that it can be pasted into a command.
std::string labelled(std::string_view label, const Settings& settings) {
  return settings.entries().empty() ? "" : fmt::format("{:<{}}{}\n", label, label_width, settings.text());
}

std::string time_text(const Machine& machine, const Statistics& statistics) {
  return fmt::format("{} cycles, {:.2f} us ({:.2f} us of it launch overhead); {} instructions",
                     count_text(statistics.cycles), machine.microseconds(statistics.cycles),
                     machine.microseconds(statistics.overhead_cycles), count_text(statistics.total().instructions));
}

std::string throughput_text(const Machine& machine, const RunResult& result) {
  if (result.flops <= 0) return "";
  const double achieved = achieved_tflops(machine, result.flops, result.statistics.cycles);
  const double peak = peak_tflops(machine, result.statistics, result.dtype);
  return fmt::format("{:.4g} {}, {} of the {} peak of {:.4g}", achieved, is_floating(result.dtype) ? "TFLOPS" : "TOPS",
                     percent_text(share_of(achieved, peak)),
                     result.statistics.total().cube_steps > 0 ? "cube" : "vector", peak);
}

std::string pipes_text(const Statistics& statistics) {
  TextTable table({"Pipe", ">Busy cycles", ">Share", ""});
  for (const PipeName& name : all_pipes) {
    const double busy = statistics.mean_busy_cycles(name.kind, name.pipe);
    const double share = share_of(busy, statistics.cycles);
    if (busy > 0)
      table.add(
          {std::string(name.label()), count_text(std::llround(busy)), percent_text(share), bar_text(share, bar_width)});
  }
  return table.empty() ? "" : table.text() + "\n";
}

std::string paths_text(const Machine& machine, const Statistics& statistics) {
  TextTable table({"Path", ">Bytes", ">With padding", ">GB/s", ">Of peak"});
  for (const PathFlow& flow : path_flows(machine, statistics)) {
    if (flow.bytes > 0)
      table.add({std::string(flow.name), bytes_text(flow.bytes), bytes_text(flow.padded_bytes),
                 fmt::format("{:.1f}", flow.gb_per_s), percent_text(share_of(flow.gb_per_s, flow.peak_gb_per_s))});
  }
  return table.empty() ? "" : table.text() + "\n";
}

std::string l2_text(const RunResult& result) {
  const Activity total = result.statistics.total();
  const Bytes read = total.l2_read_hit_bytes + total.l2_read_miss_bytes;
  if (read == 0) return "";
  const bool is_warm = result.l2 == L2State::Warm;
  return fmt::format("{} hit rate on {} read, {}", percent_text(total.l2_hit_rate()), bytes_text(read),
                     result.exit_status && is_warm ? "as earlier launches left it"
                     : is_warm                     ? "from a warm start"
                                                   : "from a cold start");
}

std::string buffers_text(const Machine& machine, const Statistics& statistics) {
  std::vector<std::string> parts;
  for (std::size_t i = index_of(Space::Ub); i < space_count; ++i) {
    const auto space = static_cast<Space>(i);
    if (const Bytes used = statistics.allocated_bytes(space); used > 0)
      parts.push_back(fmt::format("{} {:.4g}/{:.4g}", name_of(space), share_of(used, kibibyte),
                                  share_of(isa::capacity_of(machine, space), kibibyte)));
  }
  return parts.empty() ? "" : joined(parts, ", ") + " KiB";
}

std::string balance_text(const Machine& machine, const Statistics& statistics) {
  std::string text;
  for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    const Balance balance = balance_of(machine, statistics, kind);
    if (balance.used == 0) continue;
    text += labelled(
        text.empty() ? "Balance" : "",
        fmt::format("{} of {} {} cores, active {} to {} cycles; the mean is {} of the longest", balance.used,
                    balance.available, kind == CoreKind::Cube ? "cube" : "vector", count_text(balance.least_cycles),
                    count_text(balance.most_cycles), percent_text(share_of(balance.mean_cycles, balance.most_cycles))));
  }
  return text;
}

// Equal launches share a row. Of very many rows, those that take the most time are shown.
std::string launches_text(const Machine& machine, const RunResult& result) {
  constexpr std::size_t max_rows = 40;
  if (result.launches.size() < (result.exit_status ? 1 : 2)) return "";
  std::vector<const LaunchLog::Group*> groups;
  for (const LaunchLog::Group& group : result.launches.groups()) groups.push_back(&group);
  std::ranges::stable_sort(groups, std::greater(), [](const LaunchLog::Group* group) {
    return std::pair(!group->result.completed, group->count * group->result.statistics.cycles);
  });
  const std::size_t hidden = groups.size() - std::min(groups.size(), max_rows);
  groups.resize(groups.size() - hidden);
  std::ranges::sort(groups, {}, &LaunchLog::Group::first);
  TextTable table({">First", "Launch", ">Times", ">Blocks", ">Cycles", ">us", ">HBM GB/s", "Bottleneck"});
  for (const LaunchLog::Group* group : groups) {
    const auto& [name, blocks, statistics, completed] = group->result;
    const Activity total = statistics.total();
    table.add({std::to_string(group->first), name, count_text(group->count), count_text(blocks),
               count_text(statistics.cycles), fmt::format("{:.2f}", machine.microseconds(statistics.cycles)),
               fmt::format("{:.1f}", machine.gb_per_s(total.hbm_read_bytes + total.hbm_write_bytes, statistics.cycles)),
               completed ? bottleneck_of(machine, statistics).name : "unfinished"});
  }
  return table.text() + (hidden > 0 ? fmt::format("and {} shorter rows, which --json has\n\n", hidden) : "\n");
}

std::string exit_text(const RunResult& result) {
  if (result.exit_status.value_or(0) == 0) return "";
  return labelled("Exit", fmt::format("the program failed, with status {}", *result.exit_status));
}

std::string details_text(const std::vector<FactGroup>& details) {
  std::string text;
  for (const FactGroup& group : details) {
    std::vector<std::string> facts;
    for (const auto& [key, value] : group.facts.assignments()) facts.push_back(fmt::format("{}={}", key, value));
    text += labelled(text.empty() ? "Plan" : "", fmt::format("{}: {}", group.name, joined(facts, ", ")));
  }
  return text;
}

std::string check_text(const RunResult& result) {
  if (!result.check) return "";
  std::vector<std::string> parts;
  for (const TensorComparison& each : result.check->tensors) {
    parts.push_back(each.wrong == 0 ? fmt::format("{} matches (largest error {:.3g})", each.tensor, each.max_error)
                                    : fmt::format("{} differs in {} of {} elements", each.tensor,
                                                  count_text(each.wrong), count_text(each.elements)));
  }
  if (parts.empty() && result.completed && !result.exit_status) parts.emplace_back("no reference to compare with");
  const std::size_t found = result.diagnostics.size();
  parts.push_back(found == 0 ? "no hazards" : fmt::format("{} diagnostic{}", found, found == 1 ? "" : "s"));
  return labelled("Check", fmt::format("{}: {}", result.check->passed ? "passed" : "FAILED", joined(parts, "; ")));
}

std::string limits_text(const RunResult& result) {
  std::string text;
  for (const Diagnostic& limit : result.limits) {
    const std::string place = limit.locations.empty() ? "" : " (" + location_text(limit.locations.front()) + ")";
    text += labelled(text.empty() ? "Limits" : "", "- " + limit.message + place);
  }
  return text;
}

}  // namespace

std::string run_text(const Machine& machine, const RunResult& result) {
  const Statistics& statistics = result.statistics;
  const std::string type = result.exit_status ? "" : fmt::format(" ({})", name_of(result.dtype));
  const std::string head =
      fmt::format("{}{} on {} at {:g} MHz\n", result.kernel, type, machine.name, machine.clock_mhz) +
      labelled("Params", result.params) + labelled("Tiling", result.tiling) + details_text(result.details) + "\n";
  const std::string tail = limits_text(result) + check_text(result) + exit_text(result);
  if (result.exit_status && result.launches.size() == 0) return head + labelled("Time", "no kernel ran") + tail;
  if (!result.completed) {
    return head + launches_text(machine, result) +
           labelled("Stopped", fmt::format("unfinished after {} cycles", count_text(statistics.cycles))) + tail;
  }

  return head + labelled("Time", time_text(machine, statistics)) +
         labelled("Throughput", throughput_text(machine, result)) +
         labelled("Bottleneck", bottleneck_of(machine, statistics).sentence) + "\n" + launches_text(machine, result) +
         pipes_text(statistics) + paths_text(machine, statistics) + labelled("L2", l2_text(result)) +
         labelled("Buffers", buffers_text(machine, statistics)) + balance_text(machine, statistics) + tail;
}

std::string diagnostics_text(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> lines;
  for (const auto& [kind, message, locations, severity] : diagnostics) {
    const std::string place = locations.empty() ? "" : location_text(locations.front());
    lines.push_back(
        fmt::format("{}{}{}: {}: {}", place, place.empty() ? "" : ": ", name_of(severity), name_of(kind), message));
    for (const Location& location : locations) {
      const std::string here = location_text(location);
      if (&location != &locations.front()) lines.push_back(here + ": note: also involved");
      if (!location.api_call.empty() && message.find(location.api_call) == std::string::npos) {
        lines.push_back(fmt::format("{}: note: in {}", here, location.api_call));
      }
      for (const Location& caller : location.callers)
        lines.push_back(location_text(caller) + ": note: called from here");
    }
  }
  return joined(lines, "\n");
}

}  // namespace npusim
