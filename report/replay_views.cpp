#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/format.h"
#include "report/graph_parts.h"
#include "report/graph_views.h"
#include "report/page.h"
#include "study/workload.h"

namespace npusim {
namespace {

using replay::Group;
using replay::Replay;
using replay::Times;

std::string us_text(double time_us) { return fmt::format("{:.1f}", time_us); }

std::string rest_text(std::int64_t count, std::int64_t rows) {
  return count > rows ? fmt::format("  and {} more; --rows lists them\n", count_text(count - rows)) : "";
}

std::string groups_text(const Replay& replay, std::int64_t rows) {
  TextTable table({">line", "type", ">count", ">measured us", ">simulated us", ">at stake us", "simulated as"});
  for (std::int64_t i = 0; i < std::min(rows, std::ssize(replay.groups)); ++i) {
    const auto& [first, assumed, times] = replay.groups[i];
    const replay::Task& task = replay.profile.tasks[first];
    const mapping::PlannedLaunch& launch = *replay.tasks[first].step.launch;
    table.add({std::to_string(task.line), shortened(replay.profile.signatures[task.signature].type),
               count_text(times.launches), us_text(times.measured_us), us_text(times.simulated_us),
               us_text(times.at_stake_us()),
               fmt::format("{} {} {}{}", launch.kernel(),
                           launch.request.dtype ? name_of(*launch.request.dtype) : launch.case_file,
                           assignments_text(launch.request.params),
                           assumed.empty() ? "" : " (assuming " + joined(assumed, "; ") + ")")});
  }
  return (table.empty() ? "" : "\nEqual launches together, by the time at stake:\n" + table.text(2)) +
         rest_text(std::ssize(replay.groups), rows);
}

std::string gaps_text(const Replay& replay, std::int64_t rows) {
  TextTable table({">line", "type", ">count", ">measured us", ">share", "why"});
  for (std::int64_t i = 0; i < std::min(rows, std::ssize(replay.gaps)); ++i) {
    const replay::Gap& gap = replay.gaps[i];
    table.add({std::to_string(gap.first_line), shortened(gap.type), count_text(gap.times.launches),
               us_text(gap.times.measured_us), percent_text(share_of(gap.times.measured_us, replay.all.measured_us)),
               gap.reason});
  }
  return (table.empty() ? "" : "\nNot covered:\n" + table.text(2)) + rest_text(std::ssize(replay.gaps), rows);
}

std::vector<std::string> limits_of(const Replay& replay) {
  std::vector<std::string> limits = replay.limits;
  if (replay.l2 == replay::L2Rule::Inferred)
    limits.emplace_back(
        "a profile has no addresses, so each input is taken to be the latest output of its type and size");
  return limits;
}

std::string replay_text(const Machine& machine, const Replay& replay, std::int64_t rows) {
  const Times& covered = replay.covered;
  TextTable summary({"", ""});
  summary.add({"covered", fmt::format("{} of {} launches; {} of the measured time, {} of that on the AI cores",
                                      count_text(covered.launches), count_text(replay.all.launches),
                                      percent_text(share_of(covered.measured_us, replay.all.measured_us)),
                                      percent_text(share_of(covered.measured_us, replay.on_ai_cores.measured_us)))});
  summary.add(
      {"those", fmt::format("{:.1f} us measured, {:.1f} us simulated", covered.measured_us, covered.simulated_us)});
  summary.add({"all", fmt::format("{:.1f} us measured, {:.1f} us projected{}, with the rest as measured",
                                  replay.all.measured_us, replay.all.projected_us,
                                  replay.measured_on.empty() ? "" : " from " + replay.measured_on)});
  return fmt::format("{} on {}, L2 {}\n", replay.profile.path, machine.name,
                     replay::l2_rule_names[index_of(replay.l2)]) +
         summary.text(2) + groups_text(replay, rows) + gaps_text(replay, rows) + limits_text(limits_of(replay));
}

void add_times(Json& json, const Times& times) {
  json["measured_us"] = times.measured_us;
  json["simulated_us"] = times.simulated_us;
  json["projected_us"] = times.projected_us;
  json["at_stake_us"] = times.at_stake_us();
}

Json task_json(const Replay& replay, std::size_t index) {
  const replay::Task& task = replay.profile.tasks[index];
  return {{"line", task.line}, {"name", task.name}, {"type", replay.profile.signatures[task.signature].type}};
}

Json launches_json(const Replay& replay) {
  std::map<std::size_t, std::size_t> groups;  // by signature
  for (std::size_t i = 0; i < replay.groups.size(); ++i)
    groups[replay.profile.tasks[replay.groups[i].first_task].signature] = i;
  std::vector<std::size_t> covered;
  for (std::size_t i = 0; i < replay.tasks.size(); ++i) {
    if (replay.tasks[i].step.launch != nullptr) covered.push_back(i);
  }
  std::ranges::stable_sort(covered, std::greater(), [&](std::size_t i) { return replay.tasks[i].times.at_stake_us(); });
  Json json = Json::array();
  for (const std::size_t i : covered) {
    Json& entry = json.emplace_back(task_json(replay, i));
    entry["kernel"] = replay.tasks[i].step.launch->kernel();
    entry["group"] = groups.at(replay.profile.tasks[i].signature);
    add_times(entry, replay.tasks[i].times);
  }
  return json;
}

// Without the list of single launches, which only the JSON file has.
Json summary_json(const Machine& machine, const Replay& replay) {
  Json json = graph_header_json(machine);
  json["profile"] = replay.profile.path;
  json["steps"] = replay.profile.steps;
  json["l2"]["state"] = replay::l2_rule_names[index_of(replay.l2)];
  if (!replay.measured_on.empty()) json["measured_on"] = replay.measured_on;
  json["launch_count"] = replay.all.launches;
  json["measured_us"] = replay.all.measured_us;
  json["projected_us"] = replay.all.projected_us;
  json["covered"] = {{"launch_count", replay.covered.launches},
                     {"share", share_of(replay.covered.measured_us, replay.all.measured_us)},
                     {"share_of_ai_cores", share_of(replay.covered.measured_us, replay.on_ai_cores.measured_us)}};
  add_times(json["covered"], replay.covered);
  json["simulations"] = replay.simulations;
  json["groups"] = json["not_covered"] = Json::array();
  for (const Group& group : replay.groups) {
    Json& entry = json["groups"].emplace_back(task_json(replay, group.first_task));
    entry["count"] = group.times.launches;
    add_times(entry, group.times);
    entry["assumed"] = group.assumed;
    entry["run"] = launch_json(replay.tasks[group.first_task].step);
  }
  for (const replay::Gap& gap : replay.gaps) {
    json["not_covered"].push_back({{"line", gap.first_line},
                                   {"type", gap.type},
                                   {"count", gap.times.launches},
                                   {"measured_us", gap.times.measured_us},
                                   {"reason", gap.reason}});
  }
  json["notes"] = replay.notes;
  json["limits"] = limits_json(limits_of(replay));
  return json;
}

// Each launch starts at one time in both lanes. Spreadsheets round the profile's own start times, so they are not used.
void write_replay_trace(const Machine& machine, const Replay& replay, std::ostream& out) {
  TraceWriter trace(out);
  const TraceWriter::Lane measured("replay", "measured");
  const TraceWriter::Lane simulated("replay", "simulated on " + machine.name);
  trace.order_lane(measured, 0);
  trace.order_lane(simulated, 1);
  double now_us = 0;
  for (std::size_t i = 0; i < replay.tasks.size(); ++i) {
    const replay::Task& task = replay.profile.tasks[i];
    const std::string& type = replay.profile.signatures[task.signature].type;
    const auto& [step, times] = replay.tasks[i];
    trace.slice(measured, type, now_us, now_us + times.measured_us,
                TraceArgs().text("name", task.name).number("line", task.line));
    if (step.launch != nullptr) trace.slice(simulated, type, now_us, now_us + times.simulated_us, launch_args(step));
    now_us += std::max(times.measured_us, times.simulated_us);
  }
  trace.finish(TraceArgs().text("profile", replay.profile.path));
}

}  // namespace

GraphViews replay_views(const Machine& machine, const Replay& replay, std::int64_t rows) {
  const auto json = [&] {
    Json whole = summary_json(machine, replay);
    whole["launches"] = launches_json(replay);
    return whole;
  };
  return {
      [&, rows] { return replay_text(machine, replay, rows); }, json,
      [&] { return html_page("npusim replay: " + replay.profile.path, summary_json(machine, replay), {"replay.js"}); },
      [&](std::ostream& out) { write_replay_trace(machine, replay, out); }};
}

}  // namespace npusim
