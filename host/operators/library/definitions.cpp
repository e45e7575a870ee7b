#include <register/op_def.h>

#include <algorithm>

#include "host/operators/library/library.h"

namespace npusim::operators {
namespace {

struct Makers {
  ops::OpDef (*definition)(const char*) = nullptr;
  std::map<std::string, ops::OpAICoreConfig (*)()> configs;
};

std::map<std::string, Makers>& makers() {
  static std::map<std::string, Makers> by_type;
  return by_type;
}

// A chip's config may give a parameter other types and formats.
Parameter parameter_of(const ops::OpParamDef& usual, const std::list<ops::OpParamDef>& on_chip) {
  const auto own = std::ranges::find(on_chip, usual.name, &ops::OpParamDef::name);
  const ops::OpParamDef& typed = own != on_chip.end() && !own->types.empty() ? *own : usual;
  const ops::OpParamDef& formatted = own != on_chip.end() && !own->formats.empty() ? *own : usual;
  Parameter parameter{.name = usual.name,
                      .is_optional = usual.kind == ops::OPTIONAL,
                      .is_list = usual.kind == ops::DYNAMIC,
                      .types = {typed.types.begin(), typed.types.end()},
                      .formats = {formatted.formats.begin(), formatted.formats.end()},
                      .lists_types = typed.lists_types,
                      .lists_formats = formatted.lists_formats,
                      .type_from = usual.type_from,
                      .format_from = usual.format_from,
                      .shape_from = usual.shape_from,
                      .is_read_by_host = usual.value_use != ops::IGNORE || typed.value_use != ops::IGNORE,
                      .is_shaped_by_kernel = usual.is_shaped_by_kernel};
  for (const ops::ScalarVar& initial : (typed.initial_values.empty() ? usual : typed).initial_values) {
    parameter.initial_values.push_back(initial.value);
  }
  return parameter;
}

Definition definition_of(const std::string& type, const Makers& made_by, const std::vector<std::string>& chip_names) {
  ops::OpDef source = made_by.definition(type.c_str());
  std::map<std::string, ops::OpAICoreConfig>& configs = source.npusim_core.configs;
  for (const auto& [chip, make] : made_by.configs) configs[chip] = make();
  gert::OpImplRegisterV2(type.c_str()).Tiling(source.npusim_core.tiling);
  const gert::OpImplFunctions& functions = gert::OpImplFunctions::all()[type];

  Definition definition{
      .type = type, .has_tiling = functions.tiling != nullptr, .infers_shapes = functions.infer_shape != nullptr};
  const auto chip = std::ranges::find_if(chip_names, [&](const std::string& name) { return configs.contains(name); });
  if (chip == chip_names.end()) {
    for (const auto& [name, config] : configs) definition.other_chips.push_back(name);
  }
  ops::OpAICoreConfig config = chip != chip_names.end() ? configs[*chip] : ops::OpAICoreConfig();
  definition.kernel_file = config.settings["opFile.value"];
  definition.kernel_entry = config.settings["opInterface.value"];

  for (const ops::OpParamDef& input : source.npusim_inputs) {
    const bool is_read = functions.inputs_read.contains(static_cast<std::int32_t>(definition.inputs.size()));
    definition.inputs.push_back(parameter_of(input, config.npusim_inputs));
    definition.inputs.back().is_read_by_host |= is_read;
  }
  for (const ops::OpParamDef& output : source.npusim_outputs) {
    definition.outputs.push_back(parameter_of(output, config.npusim_outputs));
  }
  for (const ops::OpAttrDef& attribute : source.npusim_attributes) {
    // An optional one that names no default has its type's zero.
    definition.attributes.emplace_back(attribute).has_value |= attribute.is_optional;
  }
  std::ranges::copy(functions.private_attrs, std::back_inserter(definition.attributes));
  return definition;
}

}  // namespace

std::vector<Definition> definitions(const std::vector<std::string>& chip_names) {
  std::vector<Definition> all;
  for (const auto& [type, made_by] : makers()) {
    if (made_by.definition != nullptr) all.push_back(definition_of(type, made_by, chip_names));
  }
  return all;
}

}  // namespace npusim::operators

std::map<std::string, gert::OpImplFunctions>& gert::OpImplFunctions::all() {
  static std::map<std::string, OpImplFunctions> by_type;
  return by_type;
}

bool ops::register_definition(const char* type, OpDef (*make)(const char*)) {
  npusim::operators::makers()[type].definition = make;
  return true;
}

bool ops::register_config(const char* type, const char* chip, OpAICoreConfig (*make)()) {
  npusim::operators::makers()[type].configs[chip] = make;
  return true;
}
