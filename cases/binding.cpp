#include "cases/binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ascendc/source/case_entry.h"
#include "base/text.h"
#include "kernels/common/planning.h"

namespace npusim::cases {
namespace {

using Kind = CaseArgument::Kind;
using compiler::FieldLayout, compiler::TypeLayout, compiler::TypeOutline;

// The host pads its tiling data to this.
constexpr Bytes struct_padding = 8;

void require_form(const CaseArgument& given, const TypeOutline& parameter) {
  const bool is_number = !parameter.number.empty();
  if (given.kind == Kind::Value ? is_number : given.kind == Kind::Struct ? !is_number : parameter.is_pointer) return;
  given.node.fail(fmt::format("argument '{}' stands where the entry point takes {}", given.name,
                              is_number              ? "a number; give it 'value'"
                              : parameter.is_pointer ? "a pointer; give it 'shape', 'bytes' or 'struct'"
                                                     : "a struct; give it 'struct' and 'fields'"));
}

// The host and the kernel may each declare the struct, so its name does not matter.
void require_same_struct(const CaseArgument& given, const TypeLayout& parameter, const TypeLayout& type) {
  if (parameter.outline.is_pointer && parameter.fields.empty()) return;
  const auto place = [](const FieldLayout& field) {
    return std::tie(field.path, field.offset, field.type.bytes, field.type.number);
  };
  const bool fits = parameter.outline.is_pointer || parameter.outline.bytes == type.outline.bytes;
  if (fits && std::ranges::equal(parameter.fields, type.fields, {}, place, place)) return;
  given.node.fail(fmt::format("argument '{}' is a struct {} of {} B, but the entry point takes {}, whose fields differ",
                              given.name, given.struct_name, type.outline.bytes,
                              parameter.outline.name.empty() ? "another" : parameter.outline.name));
}

const FieldLayout& layout_of(const FieldValue& field, const TypeLayout& layout, const std::string& struct_name) {
  const auto found = std::ranges::find(layout.fields, field.path, &FieldLayout::path);
  if (found == layout.fields.end()) {
    std::vector<std::string> known(layout.fields.size());
    std::ranges::transform(layout.fields, known.begin(), &FieldLayout::path);
    field.value.fail(fmt::format("struct {} has no field {}{}", struct_name, in_quotes(field.path),
                                 known.empty() ? "" : "; " + suggestion(field.path, known)));
  }
  if (found->type.number.empty()) {
    field.value.fail(fmt::format("field '{}' is not a number; give a map of its own fields", field.path));
  }
  return *found;
}

std::string field_bytes(const FieldValue& field, const TypeOutline& layout) {
  const NumberType type = NumberType::named(layout.number);
  if (!layout.is_array) return encoded_number(field.value, type);
  std::string bytes = encoded_numbers(field.value, type);
  if (std::ssize(bytes) > layout.bytes) {
    field.value.fail(fmt::format("field '{}' holds {} numbers, not {}", field.path, layout.bytes / type.bytes(),
                                 bytes.size() / type.bytes()));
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
    const TypeOutline& parameter = entry.parameters[i].outline;
    require_form(given, parameter);
    Argument& bound = arguments_.emplace_back();
    if (given.kind == Kind::Tensor) bound.tensor = given.tensor;
    if (given.kind == Kind::Absent) bound.bytes.resize(sizeof(void*));
    if (given.kind == Kind::Value) bind_value(given, parameter, bound);
    if (given.kind != Kind::Struct) continue;
    const StructLayout& layout = *next_struct++;
    require_same_struct(given, entry.parameters[i], layout.type);
    bind_struct(given, layout, bound);
    if (parameter.is_pointer) {
      bound.tensor = {
          given.name, DType::Uint8, {round_up(std::ssize(bound.bytes), block_bytes)}, TensorRole::Input, true};
    }
  }
  bind_workspace(entry.splits_workspace);
}

// The case gives the user's part. A kernel that looks for the system's part before it gets one.
void Binding::bind_workspace(bool splits_workspace) {
  int best = 0;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const std::optional<TensorSpec>& tensor = arguments_[i].tensor;
    if (!tensor) continue;
    const std::string name = lower_case(tensor->name);
    const bool is_named = name.find("workspace") != std::string::npos || name == "ws";
    const int score = (is_named ? 2 : 0) + (tensor->role == TensorRole::Workspace ? 1 : 0);
    if (score > 0 && score >= std::exchange(best, std::max(best, score))) workspace_ = i;
  }
  if (!workspace_ || !splits_workspace) return;
  TensorSpec& tensor = *arguments_[*workspace_].tensor;
  // What the user gives or reads is all the tensor.
  passes_system_part_ = tensor.role == TensorRole::Workspace;
  if (passes_system_part_)
    tensor.shape = {element_count(tensor.shape) + system_workspace_bytes / bytes_of(tensor.dtype)};
}

void Binding::bind_value(const CaseArgument& given, const TypeOutline& parameter, Argument& bound) {
  const NumberType type = NumberType::named(parameter.number);
  if (given.dtype && is_floating(*given.dtype) != is_floating(type.dtype)) {
    given.node.fail(fmt::format("argument '{}' is {}, but the entry point takes {} there", given.name,
                                name_of(*given.dtype), parameter.number));
  }
  bound.bytes.resize(parameter.bytes);
  add_slot({given.name, 0, type, number_in(given.node.at("value"), type)}, "args", bound);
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
    const FieldLayout& place = layout_of(field, layout.type, given.struct_name);
    const std::string bytes = field_bytes(field, place.type);
    bound.bytes.replace(place.offset, bytes.size(), bytes);
  }
  for (const auto& [path, offset, is_optional, field] : layout.type.fields) {
    const auto listed = std::ranges::find(given.fields, path, &FieldValue::path);
    if (field.number.empty() || field.is_array || (is_optional && listed == given.fields.end())) continue;
    const NumberType type = NumberType::named(field.number);
    add_slot({path, offset, type,
              listed != given.fields.end() ? number_in(listed->value, type)
                                           : decoded(std::string_view(bound.bytes).substr(offset), type)},
             given.name, bound);
  }
}

void Binding::add_slot(Slot slot, const std::string& fallback_prefix, Argument& bound) {
  if (std::ranges::find(keys_, slot.key, &KeySpec::name) != keys_.end()) slot.key = fallback_prefix + "." + slot.key;
  keys_.push_back(key_of(slot.key, slot.type));
  bound.slots.push_back(std::move(slot));
}

LaunchArguments Binding::apply(Plan& plan) const {
  std::string block;
  std::vector<std::size_t> pointer_offsets;  // by tensor
  std::optional<std::size_t> workspace;
  for (const Argument& argument : arguments_) {
    std::string bytes = argument.bytes;
    for (const Slot& slot : argument.slots) {
      if (!plan.tiling.has(slot.key)) plan.tiling.set(slot.key, slot.value);
      const Settings::Value value = is_floating(slot.type.dtype)
                                        ? Settings::Value(checked_real(plan.tiling, slot.key, slot.type))
                                        : Settings::Value(plan.tiling.integer(slot.key));
      bytes.replace(slot.offset, slot.type.bytes(), encoded(value, slot.type));
    }
    if (argument.tensor) {
      if (workspace_ && &argument == &arguments_[*workspace_]) workspace = plan.tensors.size();
      pointer_offsets.push_back(block.size());
      TensorSpec& tensor = plan.tensors.emplace_back(*argument.tensor);
      if (!bytes.empty()) {
        tensor.generate = [bytes](std::span<std::uint8_t> memory) { std::ranges::copy(bytes, memory.begin()); };
      }
      bytes.assign(sizeof(void*), 0);
    }
    block += bytes;
    block.resize(round_up(std::ssize(block), api::case_argument_alignment));
  }
  block.resize(block.size() + api::case_argument_alignment);
  const Bytes system_bytes_before = passes_system_part_ ? 0 : system_workspace_bytes;
  return {block, [=](KernelArguments tensors, std::byte* bytes) {
            for (std::size_t i = 0; i < tensors.size(); ++i)
              std::memcpy(bytes + pointer_offsets[i], &tensors[i], sizeof(void*));
            return workspace ? tensors[*workspace] - system_bytes_before : nullptr;
          }};
}

}  // namespace npusim::cases
