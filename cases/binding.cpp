#include "cases/binding.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "kernels/common/planning.h"

namespace npusim::source {
namespace {

using Kind = CaseArgument::Kind;
using Form = api::Layout::Form;

// The host pads its tiling data to this.
constexpr Bytes struct_padding = 8;

void require_form(const CaseArgument& given, const api::Layout& parameter) {
  const bool suits = given.kind == Kind::Value    ? parameter.form == Form::Number
                     : given.kind == Kind::Struct ? parameter.form != Form::Number
                                                  : parameter.form == Form::Pointer;
  if (suits) return;
  given.node.fail(fmt::format("argument '{}' stands where the entry point takes {}", given.name,
                              parameter.form == Form::Number    ? "a number; give it 'value'"
                              : parameter.form == Form::Pointer ? "a pointer; give it 'shape', 'bytes' or 'struct'"
                                                                : "a struct; give it 'struct' and 'fields'"));
}

const FieldLayout& layout_of(const FieldValue& field, const StructLayout& layout, const std::string& struct_name) {
  const auto found = std::ranges::find(layout.fields, field.path, &FieldLayout::path);
  if (found == layout.fields.end()) {
    std::vector<std::string> known(layout.fields.size());
    std::ranges::transform(layout.fields, known.begin(), &FieldLayout::path);
    field.value.fail(fmt::format("struct {} has no field {}{}", struct_name, in_quotes(field.path),
                                 known.empty() ? "" : "; " + suggestion(field.path, known)));
  }
  if (found->layout.form != Form::Number) {
    field.value.fail(fmt::format("field '{}' is not a number; give a map of its own fields", field.path));
  }
  return *found;
}

std::string field_bytes(const FieldValue& field, const api::Layout& layout) {
  if (!layout.is_array) return encoded_number(field.value, layout.type);
  std::string bytes = encoded_numbers(field.value, layout.type);
  if (std::ssize(bytes) > layout.bytes) {
    field.value.fail(fmt::format("field '{}' holds {} numbers, not {}", field.path, layout.bytes / layout.type.bytes(),
                                 bytes.size() / layout.type.bytes()));
  }
  return bytes;
}

}  // namespace

Binding::Binding(const CaseFile& file, const EntryLayout& entry) : keys_{blocks_key()} {
  if (file.arguments.size() != entry.parameters.size()) {
    (file.arguments.empty() ? file.root : file.root.at("args"))
        .fail(fmt::format("'args' lists {} arguments, but {} has {} parameters; list them all, in its order",
                          file.arguments.size(), file.entry_name(), entry.parameters.size()));
  }
  keys_.front().default_value = std::to_string(file.blocks);
  auto next_struct = entry.structs.begin();
  for (std::size_t i = 0; i < file.arguments.size(); ++i) {
    const CaseArgument& given = file.arguments[i];
    const api::Layout& parameter = entry.parameters[i];
    require_form(given, parameter);
    Argument& bound = arguments_.emplace_back();
    if (given.kind == Kind::Tensor) bound.tensor = given.tensor;
    if (given.kind == Kind::Absent) bound.bytes.resize(sizeof(void*));
    if (given.kind == Kind::Value) bind_value(given, parameter, bound);
    if (given.kind != Kind::Struct) continue;
    const StructLayout& layout = *next_struct++;
    bind_struct(given, layout, bound);
    if (parameter.form == Form::Pointer) {
      bound.tensor = {
          given.name, DType::Uint8, {round_up(std::ssize(bound.bytes), block_bytes)}, TensorRole::Input, true};
    } else if (parameter.bytes != std::ssize(layout.initial_bytes)) {
      given.node.fail(fmt::format("struct {} has {} B, but the entry point takes one of {} B", given.struct_name,
                                  layout.initial_bytes.size(), parameter.bytes));
    }
  }
}

void Binding::bind_value(const CaseArgument& given, const api::Layout& parameter, Argument& bound) {
  if (given.dtype && is_floating(*given.dtype) != is_floating(parameter.type.dtype)) {
    given.node.fail(fmt::format("argument '{}' is {}, but the entry point takes {} there", given.name,
                                name_of(*given.dtype), name_of(parameter.type.dtype)));
  }
  bound.bytes.resize(parameter.bytes);
  add_slot({given.name, 0, parameter.type, number_in(given.node.at("value"), parameter.type)}, "args", bound);
}

void Binding::bind_struct(const CaseArgument& given, const StructLayout& layout, Argument& bound) {
  bound.bytes = layout.initial_bytes;
  if (const YamlNode* file = given.node.find("file")) {
    if (round_up(std::ssize(given.struct_bytes), struct_padding) < std::ssize(bound.bytes)) {
      file->fail(fmt::format("{} has {} B, but struct {} has {} B", in_quotes(file->text()), given.struct_bytes.size(),
                             given.struct_name, bound.bytes.size()));
    }
    bound.bytes.replace(0, given.struct_bytes.size(), given.struct_bytes);
  }
  for (const FieldValue& field : given.fields) {
    const FieldLayout& place = layout_of(field, layout, given.struct_name);
    const std::string bytes = field_bytes(field, place.layout);
    bound.bytes.replace(place.offset, bytes.size(), bytes);
  }
  for (const auto& [path, offset, field] : layout.fields) {
    if (field.form != Form::Number || field.is_array) continue;
    const auto listed = std::ranges::find(given.fields, path, &FieldValue::path);
    add_slot({path, offset, field.type,
              listed != given.fields.end() ? number_in(listed->value, field.type)
                                           : decoded(std::string_view(bound.bytes).substr(offset), field.type)},
             given.name, bound);
  }
}

void Binding::add_slot(Slot slot, const std::string& fallback_prefix, Argument& bound) {
  if (std::ranges::find(keys_, slot.key, &KeySpec::name) != keys_.end()) slot.key = fallback_prefix + "." + slot.key;
  keys_.push_back(key_of(slot.key, slot.type));
  bound.slots.push_back(std::move(slot));
}

std::vector<PassedValue> Binding::apply(Plan& plan) const {
  std::vector<PassedValue> values;
  for (const Argument& argument : arguments_) {
    std::string bytes = argument.bytes;
    for (const Slot& slot : argument.slots) {
      if (!plan.tiling.has(slot.key)) plan.tiling.set(slot.key, slot.value);
      const Settings::Value value = is_floating(slot.type.dtype)
                                        ? Settings::Value(checked_real(plan.tiling, slot.key, slot.type))
                                        : Settings::Value(plan.tiling.integer(slot.key));
      bytes.replace(slot.offset, slot.type.bytes(), encoded(value, slot.type));
    }
    if (!argument.tensor) {
      values.push_back({.bytes = std::move(bytes)});
      continue;
    }
    values.push_back({.tensor = plan.tensors.size()});
    TensorSpec& tensor = plan.tensors.emplace_back(*argument.tensor);
    if (bytes.empty()) continue;
    tensor.generate = [bytes](std::span<std::uint8_t> memory) { std::ranges::copy(bytes, memory.begin()); };
  }
  return values;
}

}  // namespace npusim::source
