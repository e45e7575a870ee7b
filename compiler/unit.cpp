#include "compiler/unit.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "compiler/sdk.h"

namespace npusim::compiler {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, uses, effects)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParameterFacts, name, offset, is_pointer, is_workspace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypeOutline, name, bytes, number, is_array, is_pointer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FieldLayout, path, offset, is_optional, type)

void from_json(const Json& json, TypeLayout& layout) {
  json.get_to(layout.outline);
  json.at("fields").get_to(layout.fields);
}

void from_json(const Json& json, KernelFacts& kernel) {
  json.at("symbol").get_to(kernel.symbol);
  json.at("name").get_to(kernel.name);
  json.at("file").get_to(kernel.location.file);
  json.at("line").get_to(kernel.location.line);
  json.at("parameters").get_to(kernel.parameters);
  json.at("reach").get_to(kernel.reach);
  json.at("auto_sync").get_to(kernel.auto_sync);
  if (const Json& cores = json.at("cores"); !cores.is_null()) {
    const bool has_cube = cores[0] != 0;
    kernel.declared_shape = {has_cube, has_cube ? std::clamp<std::int64_t>(cores[1], 0, 2) : 1};
  }
}

namespace {

Reach reach_of(const Unit& unit, const std::string& symbol, CoreKind kind, std::span<const Unit* const> others) {
  const KernelFacts* kernel = unit.side(kind).find(symbol);
  if (kernel == nullptr) return {};
  Reach reach = kernel->reach;
  if (!reach.uses.contains("extern")) return reach;
  for (const Unit* other : others) {
    for (const Reach& more : other->side(kind).exported) {
      reach.uses.insert(more.uses.begin(), more.uses.end());
      reach.effects.insert(more.effects.begin(), more.effects.end());
    }
  }
  return reach;
}

// A side has work if it uses its own unit, copies and has its own memory, or does something that the other does not.
bool has_work(const Reach& side, const Reach& other, const std::string& own_unit, const std::string& own_memory) {
  return side.uses.contains(own_unit) || (side.uses.contains("copy") && side.uses.contains(own_memory)) ||
         !std::ranges::includes(other.effects, side.effects);
}

}  // namespace

std::string BlockShape::name() const {
  if (!has_cube) return "vector";
  return vectors == 0 ? "cube" : vectors == 1 ? "mix_1_1" : "mix";
}

const KernelFacts* DeviceCode::find(const std::string& symbol) const {
  const auto found = std::ranges::find(kernels, symbol, &KernelFacts::symbol);
  return found != kernels.end() ? &*found : nullptr;
}

const KernelFacts* Unit::find(const std::string& symbol) const {
  const KernelFacts* kernel = side(CoreKind::Vector).find(symbol);
  return kernel != nullptr ? kernel : side(CoreKind::Cube).find(symbol);
}

std::string encode_unit(const std::array<CompiledSide, 2>& sides, const KernelOptions& options) {
  const int workspace_from_end = options.workspace_from_end;
  Json json = {{"sdk", sdk_digest()}, {"generation", options.generation}, {"sides", Json::array()}};
  for (const CompiledSide& side : sides) {
    Json& entry = json["sides"].emplace_back();
    if (side.object.empty()) continue;
    entry = Json::parse(side.facts);
    entry["object"] = Json::binary({side.object.begin(), side.object.end()});
    for (Json& kernel : entry["kernels"]) {
      kernel["auto_sync"] = options.auto_sync;
      Json& parameters = kernel["parameters"];
      if (workspace_from_end == 0 || std::cmp_less(parameters.size(), workspace_from_end)) continue;
      parameters[parameters.size() - workspace_from_end]["is_workspace"] = true;
    }
  }
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Unit decode_unit(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes, true, false);
  if (!json.is_object() || json.value("sdk", "") != sdk_digest()) {
    throw InputError("the program was built with another version of npusim; build it again");
  }
  Unit unit{.generation = json.at("generation")};
  for (std::size_t i = 0; i < unit.sides.size(); ++i) {
    const Json& entry = json.at("sides").at(i);
    if (entry.is_null()) continue;
    DeviceCode& side = unit.sides[i];
    side.object.assign(entry.at("object").get_binary().begin(), entry.at("object").get_binary().end());
    entry.at("kernels").get_to(side.kernels);
    entry.at("exported").get_to(side.exported);
    entry.at("has_globals").get_to(side.has_globals);
    entry.at("types").get_to(side.types);
  }
  return unit;
}

BlockShape shape_of(const Unit& unit, const std::string& symbol, std::span<const Unit* const> others) {
  for (const CoreKind kind : {CoreKind::Vector, CoreKind::Cube}) {
    const KernelFacts* kernel = unit.side(kind).find(symbol);
    if (kernel != nullptr && kernel->declared_shape) return *kernel->declared_shape;
  }
  if (unit.side(CoreKind::Vector).find(symbol) == nullptr) return {true, 0};
  const Reach cube = reach_of(unit, symbol, CoreKind::Cube, others);
  const Reach vector = reach_of(unit, symbol, CoreKind::Vector, others);
  if (!has_work(cube, vector, "cube", "cube_memory")) return {};
  return {true, has_work(vector, cube, "vector", "ub") ? 2 : 0};
}

}  // namespace npusim::compiler
