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

// Without the zeros at its end, which fill most arrays.
std::string array_text(std::string_view bytes, NumberType type) {
  std::vector<std::string> numbers;
  for (std::size_t at = 0; at == 0 || bytes.find_first_not_of('\0', at) != std::string::npos; at += type.bytes()) {
    numbers.push_back(
        std::visit([](const auto& number) { return fmt::to_string(number); }, decoded(bytes.substr(at), type)));
  }
  return joined(numbers, "+");
}

// As ListTensorDesc reads it: where the pointers start; for each tensor its rank with its index, and its lengths; and
// room for the pointers.
std::string list_table(const std::vector<TensorSpec>& members) {
  std::vector<std::uint64_t> words = {0};
  for (std::uint64_t index = 0; const TensorSpec& member : members) {
    words.push_back(member.shape.size() | index++ << 32);
    words.insert(words.end(), member.shape.begin(), member.shape.end());
    if (member.shape.empty()) words.push_back(UINT32_MAX);
  }
  words.front() = words.size() * sizeof(std::uint64_t);
  words.resize(words.size() + members.size());
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::uint64_t)};
}

// Returns its position. One that is there already may now be written too.
std::size_t add_tensor(const TensorSpec& spec, Plan& plan) {
  const auto known = std::ranges::find(plan.tensors, spec.name, &TensorSpec::name);
  if (known == plan.tensors.end()) {
    plan.tensors.push_back(spec);
    return plan.tensors.size() - 1;
  }
  known->is_control |= spec.is_control;
  if (spec.role == TensorRole::Output || spec.role == TensorRole::InOut) {
    if (known->role == TensorRole::Input) known->role = TensorRole::InOut;
    if (known->role == TensorRole::Workspace) known->role = TensorRole::Output;
  }
  return known - plan.tensors.begin();
}

void require_count(const CaseFile& file, std::size_t parameters) {
  if (file.arguments.size() == parameters) return;
  if (!file.host) {
    (file.arguments.empty() ? file.root : file.root.at("args"))
        .fail(fmt::format("'args' lists {} arguments, but {} has {} parameters; list them all, in its order",
                          file.arguments.size(), file.entry_name(), parameters));
  }
  std::vector<std::string> names(file.arguments.size());
  std::ranges::transform(file.arguments, names.begin(), &CaseArgument::name);
  file.node_of("entry").fail(fmt::format("{} has {} parameters, but the operator's definition passes {}: {}",
                                         file.entry_name(), parameters, names.size(), joined(names, ", ")));
}

}  // namespace

TensorSpec struct_tensor(std::string name, const std::string& bytes) {
  return {std::move(name),
          DType::Uint8,
          {round_up(std::ssize(bytes), block_bytes)},
          TensorRole::Input,
          true,
          [bytes](std::span<std::uint8_t> memory) { std::ranges::copy(bytes, memory.begin()); }};
}

Binding::Binding(const CaseFile& file, const EntryLayout& entry, std::string prefix)
    : prefix_(std::move(prefix)), keys_{blocks_key()} {
  require_count(file, entry.parameters.size());
  keys_.front().name.insert(0, prefix_);
  auto next_struct = entry.structs.begin();
  for (std::size_t i = 0; i < file.arguments.size(); ++i) {
    const CaseArgument& given = file.arguments[i];
    const TypeOutline& parameter = entry.parameters[i].outline;
    require_form(given, parameter);
    Argument& bound = arguments_.emplace_back(Argument{given.name});
    if (given.kind == Kind::Tensor) bound.tensor = given.tensor;
    for (const CaseArgument& member : given.members) bound.members.push_back(member.tensor);
    if (given.kind == Kind::List) {
      bound.bytes = list_table(bound.members);
      bound.tensor = struct_tensor(given.tensor.name, bound.bytes);
    }
    if (given.kind == Kind::Absent) bound.bytes.resize(sizeof(void*));
    if (given.kind == Kind::Value) bind_value(given, parameter, bound);
    if (given.kind != Kind::Struct) continue;
    const StructLayout& layout = *next_struct++;
    require_same_struct(given, entry.parameters[i], layout.type);
    bind_struct(given, layout, parameter.is_pointer, bound);
    if (parameter.is_pointer) bound.tensor = struct_tensor(given.tensor.name, bound.bytes);
  }
  bind_workspace(entry.splits_workspace);
  adds_system_part_ = entry.sends_messages && !passes_system_part_;
  if (entry.sends_messages && workspace_) arguments_[*workspace_].tensor->is_control = true;
}

// The case gives the user's part. A kernel that looks for the system's part before it gets one.
void Binding::bind_workspace(bool splits_workspace) {
  int best = 0;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const std::optional<TensorSpec>& tensor = arguments_[i].tensor;
    if (!tensor) continue;
    const std::string name = lower_case(arguments_[i].name);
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

void Binding::bind_struct(const CaseArgument& given, const StructLayout& layout, bool is_pointer, Argument& bound) {
  bound.bytes = layout.initial_bytes;
  if (const YamlNode* file = given.node.find("file")) {
    const Bytes size = std::ssize(given.struct_bytes);
    const Bytes needed = std::ssize(bound.bytes);
    const std::string sizes =
        fmt::format("{} has {} B, but struct {} has {} B", in_quotes(file->text()), size, given.struct_name, needed);
    const auto is_cut = [&](const FieldLayout& field) { return field.offset + field.type.bytes > size; };
    if (round_up(size, struct_padding) < needed || std::ranges::any_of(layout.type.fields, is_cut)) file->fail(sizes);
    const bool has_more = given.struct_bytes.find_first_not_of('\0', needed) != std::string::npos;
    constexpr std::string_view advice = "were its numbers saved in a wider type?";
    if (has_more && !is_pointer) file->fail(fmt::format("{}, and is passed by value; {}", sizes, advice));
    if (has_more || size > round_up(needed, struct_padding))
      warnings_.push_back(
          {FaultKind::Bounds, fmt::format("{}: {}; {}", file->place(), sizes, advice), {}, Severity::Warning});
  }
  bound.bytes.replace(0, given.struct_bytes.size(),
                      given.struct_bytes.substr(0, is_pointer ? std::string::npos : bound.bytes.size()));
  for (const FieldValue& field : given.fields) {
    const FieldLayout& place = layout_of(field, layout.type, given.struct_name);
    const std::string bytes = field_bytes(field, place.type);
    bound.bytes.replace(place.offset, bytes.size(), bytes);
  }
  for (const auto& [path, offset, is_optional, field] : layout.type.fields) {
    const auto listed = std::ranges::find(given.fields, path, &FieldValue::path);
    if (field.number.empty() || field.bytes == 0) continue;
    const NumberType type = NumberType::named(field.number);
    if (field.is_array || (is_optional && listed == given.fields.end())) {
      const std::string_view bytes = std::string_view(bound.bytes).substr(offset, field.bytes);
      const bool is_unused = is_optional && bytes.find_first_not_of('\0') == std::string::npos;
      if (!is_unused) arrays_.set(path, array_text(bytes, type));
      continue;
    }
    add_slot({path, offset, type,
              listed != given.fields.end() ? number_in(listed->value, type)
                                           : decoded(std::string_view(bound.bytes).substr(offset), type)},
             given.name, bound);
  }
}

void Binding::add_slot(Slot slot, const std::string& fallback_prefix, Argument& bound) {
  const bool is_taken = std::ranges::count(keys_, prefix_ + slot.key, &KeySpec::name) > 0;
  slot.key.insert(0, is_taken ? prefix_ + fallback_prefix + "." : prefix_);
  keys_.push_back(key_of(slot.key, slot.type));
  bound.slots.push_back(std::move(slot));
}

LaunchArguments Binding::apply(Plan& plan) const {
  plan.warnings.insert(plan.warnings.end(), warnings_.begin(), warnings_.end());
  std::string block;
  // Where a tensor's address goes: among the arguments, or into a list's table.
  struct Pointer {
    std::size_t tensor;
    std::size_t offset;
    std::optional<std::size_t> table;
  };
  std::vector<Pointer> pointers;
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
      const std::size_t tensor =
          add_tensor(bytes.empty() ? *argument.tensor : struct_tensor(argument.tensor->name, bytes), plan);
      if (workspace_ && &argument == &arguments_[*workspace_]) workspace = tensor;
      pointers.push_back({tensor, block.size()});
      for (std::size_t left = argument.members.size(); const TensorSpec& member : argument.members) {
        pointers.push_back({add_tensor(member, plan), bytes.size() - left-- * sizeof(void*), tensor});
      }
      bytes.assign(sizeof(void*), 0);
    }
    block += bytes;
    block.resize(round_up(std::ssize(block), api::case_argument_alignment));
  }
  block.resize(block.size() + api::case_argument_alignment);
  if (adds_system_part_) {
    workspace = plan.tensors.size();
    plan.tensors.push_back({"system_workspace", DType::Uint8, {system_workspace_bytes}, TensorRole::Workspace, true});
  }
  const Bytes system_bytes_before = passes_system_part_ || adds_system_part_ ? 0 : system_workspace_bytes;
  return {block, [=](KernelArguments tensors, std::byte* bytes) {
            for (const auto& [tensor, offset, table] : pointers) {
              std::byte* base = table ? reinterpret_cast<std::byte*>(tensors[*table]) : bytes;
              std::memcpy(base + offset, static_cast<const void*>(&tensors[tensor]), sizeof(void*));
            }
            return workspace ? tensors[*workspace] - system_bytes_before : nullptr;
          }};
}

}  // namespace npusim::cases
