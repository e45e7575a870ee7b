#include "report/graph_parts.h"

#include <nlohmann/json.hpp>

#include "base/version.h"
#include "report/format.h"
#include "report/summary_json.h"

namespace npusim {

Json graph_header_json(const Machine& machine) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  json["chip"] = machine.name;
  json["clock_mhz"] = machine.clock_mhz;
  return json;
}

Json types_json(const std::vector<TensorType>& types) {
  Json json = Json::array();
  for (const TensorType& type : types) json.push_back(type.text());
  return json;
}

Json launch_json(const mapping::TimedStep& step) {
  const RunRequest& request = step.launch->request;
  Json json;
  json["kernel"] = step.launch->kernel();
  if (request.dtype) json["dtype"] = name_of(*request.dtype);
  json["params"] = Json::object();
  for (const auto& [key, text] : request.params) json["params"][key] = value_json(text);
  json["options"] = step.launch->options();
  json["flops"] = step.launch->flops;
  if (step.run->ran()) {
    json.update(summary_json(*step.run));
  } else {
    json["failure"] = step.run->failure;
  }
  return json;
}

TraceArgs launch_args(const mapping::TimedStep& step) {
  TraceArgs args;
  args.text("options", step.launch->options())
      .text("tiling", step.run->tiling)
      .text("bottleneck", step.run->bottleneck);
  args.number("cycles", static_cast<double>(step.run->cycles)).number("l2_hit_rate", step.run->l2_hit_rate);
  return args;
}

std::string limits_text(const std::vector<std::string>& limits) {
  std::string text = limits.empty() ? "" : "\nLimits:\n";
  for (const std::string& limit : limits) text += "  - " + wrapped(limit, 4) + "\n";
  return text;
}

Json limits_json(const std::vector<std::string>& limits) {
  Json json = Json::array();
  for (const std::string& limit : limits) json.emplace_back()["message"] = limit;
  return json;
}

std::string shortened(const std::string& name) {
  constexpr std::size_t longest = 40;
  if (name.size() <= longest) return name;
  std::size_t first = name.size() - longest + 3;
  while (first < name.size() && (name[first] & 0xC0) == 0x80) ++first;  // not within a UTF-8 character
  return "..." + name.substr(first);
}

}  // namespace npusim
