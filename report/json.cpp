#include "report/json.h"

#include <nlohmann/json.hpp>

#include "analysis/bottleneck.h"
#include "analysis/metrics.h"
#include "analysis/quantities.h"
#include "base/text.h"
#include "base/version.h"
#include "study/run.h"

namespace npusim {
namespace {

Json l2_json(const Activity& total) {
  Json json;
  json["hit_rate"] = total.l2_hit_rate();
  json["read_hit_bytes"] = total.l2_read_hit_bytes;
  json["read_miss_bytes"] = total.l2_read_miss_bytes;
  json["write_hit_bytes"] = total.l2_write_hit_bytes;
  json["write_miss_bytes"] = total.l2_write_miss_bytes;
  return json;
}

Json buffers_json(const Machine& machine, const Statistics& statistics) {
  Json json = Json::object();
  for (const BufferUse& buffer : statistics.buffers) {
    Json& memory = json[lower_case(name_of(buffer.space))];
    if (memory.is_null()) {
      memory["allocated_bytes"] = statistics.allocated_bytes(buffer.space);
      memory["capacity_bytes"] = isa::capacity_of(machine, buffer.space);
    }
    Json& entry = memory["allocations"].emplace_back();
    entry["name"] = buffer.name;
    entry["label"] = buffer.label;
    entry["offset"] = buffer.offset;
    entry["bytes"] = buffer.bytes;
    entry["file"] = buffer.location.file;
    entry["line"] = buffer.location.line;
  }
  return json;
}

Json balance_json(const Balance& balance) {
  Json json;
  json["used"] = balance.used;
  json["available"] = balance.available;
  json["min_cycles"] = balance.least_cycles;
  json["mean_cycles"] = balance.mean_cycles;
  json["max_cycles"] = balance.most_cycles;
  return json;
}

Json check_json(const CheckResult& check) {
  Json json;
  json["passed"] = check.passed;
  Json& tensors = json["tensors"] = Json::object();
  for (const TensorComparison& comparison : check.tensors) {
    Json& entry = tensors[comparison.tensor];
    entry["elements"] = comparison.elements;
    entry["wrong"] = comparison.wrong;
    entry["max_error"] = comparison.max_error;
    if (comparison.wrong > 0) entry["first_mismatch"] = comparison.first_mismatch;
  }
  return json;
}

}  // namespace

std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json settings_json(const Settings& settings) {
  Json json = Json::object();
  for (const Settings::Entry& entry : settings.entries())
    std::visit([&](const auto& value) { json[entry.first] = value; }, entry.second);
  return json;
}

Json diagnostics_json(const std::vector<Diagnostic>& diagnostics) {
  Json json = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) {
    Json& entry = json.emplace_back();
    entry["kind"] = name_of(diagnostic.kind);
    entry["severity"] = name_of(diagnostic.severity);
    entry["message"] = diagnostic.message;
    Json& locations = entry["locations"] = Json::array();
    const auto add = [&](const Location& location) -> Json& {
      return locations.emplace_back(Json{{"file", location.file}, {"line", location.line}});
    };
    for (const Location& location : diagnostic.locations) {
      Json& added = add(location);
      if (!location.api_call.empty()) added["call"] = location.api_call;
    }
    for (std::size_t i = 0; i < diagnostic.locations.size(); ++i) {
      for (const Location& caller : diagnostic.locations[i].callers) add(caller)["caller_of"] = i;
    }
  }
  return json;
}

namespace {

Json pipes_json(const Statistics& statistics) {
  Json json;
  for (const PipeName& name : all_pipes) {
    const double busy = statistics.mean_busy_cycles(name.kind, name.pipe);
    Json& entry = json[std::string(name.label())];
    entry["busy_cycles"] = busy;
    entry["busy_share"] = share_of(busy, statistics.cycles);
  }
  return json;
}

Json traffic_json(const Machine& machine, const Statistics& statistics) {
  Json json;
  for (const PathFlow& flow : path_flows(machine, statistics)) {
    Json& entry = json[std::string(flow.name)];
    entry["bytes"] = flow.bytes;
    entry["padded_bytes"] = flow.padded_bytes;
    entry["gb_per_s"] = flow.gb_per_s;
    entry["peak_gb_per_s"] = flow.peak_gb_per_s;
  }
  return json;
}

Json statistics_json(const Machine& machine, const Statistics& statistics) {
  const Activity total = statistics.total();
  const Bottleneck bottleneck = bottleneck_of(machine, statistics);
  Json json;
  json["cycles"] = statistics.cycles;
  json["time_us"] = machine.microseconds(statistics.cycles);
  json["overhead_cycles"] = statistics.overhead_cycles;
  json["instructions"] = total.instructions;
  json["bottleneck"] = bottleneck.name;
  json["bottleneck_text"] = bottleneck.sentence;
  json["pipes"] = pipes_json(statistics);
  json["traffic"] = traffic_json(machine, statistics);
  json["l2"] = l2_json(total);
  json["buffers"] = buffers_json(machine, statistics);
  json["cores"]["cube"] = balance_json(balance_of(machine, statistics, CoreKind::Cube));
  json["cores"]["vector"] = balance_json(balance_of(machine, statistics, CoreKind::Vector));
  return json;
}

}  // namespace

static Json launch_json(const Machine& machine, const LaunchResult& launch) {
  Json entry = {{"name", launch.name}, {"blocks", launch.blocks}, {"completed", launch.completed}};
  entry.update(statistics_json(machine, launch.statistics));
  return entry;
}

Json run_outline_json(const Machine& machine, const RunResult& result) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  json["chip"] = machine.name;
  json["clock_mhz"] = machine.clock_mhz;
  json["kernel"] = result.kernel;
  json["dtype"] = name_of(result.dtype);
  json["params"] = settings_json(result.params);
  json["tiling"] = settings_json(result.tiling);
  json["completed"] = result.completed;
  json["flops"] = result.flops;
  json["tflops"] = result.completed ? achieved_tflops(machine, result.flops, result.statistics.cycles) : 0;
  json["peak_tflops"] = peak_tflops(machine, result.statistics, result.dtype);
  json.update(statistics_json(machine, result.statistics));
  json["l2"]["state"] = result.l2 == L2State::Warm ? "warm" : "cold";
  json["launches"] = Json::array();
  Json& groups = json["launch_groups"] = Json::array();
  for (const auto& [launch, first, count] : result.launches.groups()) {
    groups.push_back({{"name", launch.name},
                      {"blocks", launch.blocks},
                      {"first", first},
                      {"count", count},
                      {"completed", launch.completed},
                      {"cycles", launch.statistics.cycles},
                      {"time_us", machine.microseconds(launch.statistics.cycles)},
                      {"bottleneck_text", bottleneck_of(machine, launch.statistics).sentence}});
  }
  json["details"] = Json::object();
  for (const FactGroup& group : result.details) json["details"][group.name] = settings_json(group.facts);
  if (result.check) json["check"] = check_json(*result.check);
  json["diagnostics"] = diagnostics_json(result.diagnostics);
  json["limits"] = diagnostics_json(result.limits);
  for (Json& limit : json["limits"]) limit = {{"message", limit["message"]}, {"locations", limit["locations"]}};
  if (result.exit_status) json["exit_status"] = *result.exit_status;
  return json;
}

Json run_json(const Machine& machine, const RunResult& result) {
  Json json = run_outline_json(machine, result);
  for (std::size_t i = 0; i < result.launches.size(); ++i)
    json["launches"].push_back(launch_json(machine, result.launches[i]));
  return json;
}

void write_run_json(const Machine& machine, const RunResult& result, const Json& json, const TextSink& sink) {
  // No string can hold a line end.
  constexpr std::string_view opening = "\n  \"launches\": [";
  Json outline = json;
  outline.erase("timeline");
  std::string text = json_text(outline);
  // Its thousands of numbers would each take a line.
  if (json.contains("timeline"))
    text.insert(text.rfind("\n}"),
                ",\n  \"timeline\": " + json["timeline"].dump(-1, ' ', false, Json::error_handler_t::replace));
  const std::size_t gap = text.find(opening) + opening.size();
  sink(std::string_view(text).substr(0, gap));
  for (std::size_t i = 0; i < result.launches.size(); ++i) {
    std::string indented = i == 0 ? "\n    " : ",\n    ";
    const std::string lines = json_text(launch_json(machine, result.launches[i]));
    for (const char letter : trimmed(lines)) indented.append(1, letter).append(letter == '\n' ? 4 : 0, ' ');
    sink(i + 1 < result.launches.size() ? indented : indented + "\n  ");
  }
  sink(std::string_view(text).substr(gap));
}

}  // namespace npusim
