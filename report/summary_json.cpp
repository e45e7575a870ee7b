#include "report/summary_json.h"

#include <nlohmann/json.hpp>

#include "analysis/metrics.h"
#include "base/text.h"

namespace npusim {

Json value_json(const std::string& text) {
  if (const auto integer = parse_integer(text); integer && text == std::to_string(*integer)) return *integer;
  if (const auto real = parse_real(text); real && text.find('x') == std::string::npos) return *real;
  return text;
}

Json tiling_json(const std::string& tiling) {
  Json json = Json::object();
  for (const auto& [key, text] : parse_assignments(tiling, "tiling")) json[key] = value_json(text);
  return json;
}

Json summary_json(const RunSummary& summary) {
  Json json;
  json["tiling"] = tiling_json(summary.tiling);
  json["cycles"] = summary.cycles;
  json["time_us"] = summary.time_us;
  json["instructions"] = summary.instructions;
  json["bottleneck"] = summary.bottleneck;
  for (const PipeName& pipe : all_pipes) {
    const std::string name(pipe.label());
    json["pipes"][name]["busy_cycles"] = summary.busy(name);
  }
  std::vector<std::string> paths(path_names.begin(), path_names.end());
  paths.insert(paths.end(), {"hbm_read", "hbm_write"});
  for (const std::string& name : paths) {
    Json& path = json["traffic"][name];
    path["bytes"] = summary.traffic(name);
    path["gb_per_s"] = summary.gb_per_s(summary.traffic(name));
  }
  json["l2"]["hit_rate"] = summary.l2_hit_rate;
  return json;
}

}  // namespace npusim
