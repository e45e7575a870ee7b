#include "report/plan.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/version.h"
#include "report/format.h"

namespace npusim {
namespace {

std::string role_text(TensorRole role) {
  constexpr std::array<const char*, 4> names = {"input", "output", "inout", "workspace"};
  return names[index_of(role)];
}

std::string cores_text(const Launch& launch) {
  if (launch.cube && launch.vector) return "mixed";
  return launch.cube ? "cube" : "vector";
}

}  // namespace

std::string plan_text(const std::string& kernel, DType dtype, const Plan& plan) {
  TextTable tensors({"tensor", "role", "dtype", "shape", ">bytes"});
  for (const TensorSpec& spec : plan.tensors) {
    tensors.add({spec.name, role_text(spec.role), std::string(name_of(spec.dtype)), shape_text(spec.shape),
                 count_text(spec.bytes())});
  }
  TextTable launches({"launch", "cores", ">blocks"});
  for (const Launch& launch : plan.launches) launches.add({launch.name, cores_text(launch), count_text(launch.blocks)});
  const std::string params = plan.params.entries().empty() ? "" : fmt::format("  --params {}\n", plan.params.text());
  return fmt::format("{}, {}\n{}  --tiling {}\n\n{}\n{}", kernel, name_of(dtype), params, plan.tiling.text(),
                     tensors.text(), launches.text());
}

Json plan_json(const std::string& kernel, DType dtype, const Plan& plan) {
  Json json;
  json["schema"] = json_schema;
  json["npusim_version"] = version();
  json["kernel"] = kernel;
  json["dtype"] = name_of(dtype);
  json["params"] = settings_json(plan.params);
  json["tiling"] = settings_json(plan.tiling);
  json["least_cycles"] = plan.least_cycles;
  json["tensors"] = Json::object();
  for (const TensorSpec& spec : plan.tensors) {
    Json& entry = json["tensors"][spec.name];
    entry["role"] = role_text(spec.role);
    entry["dtype"] = name_of(spec.dtype);
    entry["shape"] = spec.shape;
    entry["bytes"] = spec.bytes();
  }
  json["launches"] = Json::array();
  for (const Launch& launch : plan.launches) {
    Json& entry = json["launches"].emplace_back();
    entry["name"] = launch.name;
    entry["cores"] = cores_text(launch);
    entry["blocks"] = launch.blocks;
  }
  return json;
}

}  // namespace npusim
