#include "report/catalogue.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/format.h"
#include "sim/config/config.h"

namespace npusim {
namespace {

std::vector<std::string> dtype_list(const KernelInfo& info) {
  std::vector<std::string> names;
  names.reserve(info.dtypes.size());
  for (const DType type : info.dtypes) names.emplace_back(name_of(type));
  return names;
}

std::string keys_text(std::string_view title, const std::vector<KeySpec>& keys) {
  if (keys.empty()) return "";
  std::size_t width = 0;
  for (const KeySpec& key : keys) width = std::max(width, key.name.size() + 2);
  std::string text = fmt::format("\n{}\n", title);
  for (const KeySpec& key : keys) {
    const std::string fallback = key.default_value.empty() ? "" : "; default " + key.default_value;
    text += fmt::format("  {:<{}}{}\n", key.name, width, wrapped(key.help, width + 2));
    text +=
        fmt::format("  {:<{}}{}\n", "", width, wrapped(fmt::format("[{}{}]", key.range_text(), fallback), width + 2));
  }
  return text;
}

Json keys_json(const std::vector<KeySpec>& keys) {
  Json json = Json::object();
  for (const KeySpec& key : keys) {
    Json& entry = json[key.name];
    entry["default"] = key.default_value.empty() ? Json() : Json(key.default_value);
    entry["range"] = key.range_text();
    entry["help"] = key.help;
  }
  return json;
}

}  // namespace

std::string catalogue_text() {
  TextTable kernels({"", ""});
  for (const auto& kernel : registered_kernels()) kernels.add({kernel->info().name, kernel->info().summary});
  TextTable configs({"", "", ""});
  for (const std::string& name : shipped_configs()) {
    const Machine machine = load_machine(name);
    configs.add(
        {name, machine.name,
         fmt::format("{} cube and {} vector cores at {:g} MHz, {} of L2, HBM at {:g} GB/s", machine.cube_cores,
                     machine.vector_cores, machine.clock_mhz, bytes_text(machine.l2_bytes), machine.hbm_gb_per_s)});
  }
  return fmt::format("Kernels (--kernel; `npusim list KERNEL` gives each one's keys)\n{}\nConfigs (--config)\n{}",
                     kernels.text(2), configs.text(2));
}

Json catalogue_json() {
  Json json;
  json["schema"] = json_schema;
  json["kernels"] = Json::array();
  for (const auto& kernel : registered_kernels()) json["kernels"].push_back(kernel_json(kernel->info()));
  json["configs"] = shipped_configs();
  return json;
}

std::string kernel_text(const KernelInfo& info) {
  return fmt::format("{}: {}\n\nTypes (--dtype; the first is the default)\n  {}\n", info.name, info.summary,
                     joined(dtype_list(info), ", ")) +
         keys_text("Parameters (--params)", info.params) +
         keys_text("Tiling keys (--tiling; the kernel chooses those left out)", info.tiling_keys);
}

Json kernel_json(const KernelInfo& info) {
  Json json;
  json["schema"] = json_schema;
  json["name"] = info.name;
  json["summary"] = info.summary;
  json["dtypes"] = dtype_list(info);
  json["params"] = keys_json(info.params);
  json["tiling"] = keys_json(info.tiling_keys);
  return json;
}

}  // namespace npusim
