#include "cases/shared_tensors.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cases/case_tensor.h"
#include "compiler/tokens.h"
#include "kernels/tensor_type.h"

namespace npusim::cases {
namespace {

constexpr std::size_t longest_list = 4096;

bool has_any(const YamlNode& node, std::initializer_list<const char*> keys) {
  return std::ranges::any_of(keys, [&](const char* key) { return node.find(key) != nullptr; });
}

bool has_contents(const YamlNode& node) { return has_any(node, {"file", "fill", "values", "range"}); }
bool is_described(const YamlNode& node) { return has_contents(node) || has_any(node, {"shape", "bytes"}); }

}  // namespace

std::vector<std::string> tensor_keys(std::initializer_list<std::string> more) {
  std::vector<std::string> keys = more;
  keys.insert(keys.end(),
              {"tensor", "dtype", "shape", "file", "fill", "values", "range", "expect", "rtol", "atol", "control"});
  return keys;
}

std::string SharedTensors::name_of_tensor(const CaseArgument& argument) const {
  const YamlNode& node = argument.node;
  if (const YamlNode* given = node.find("tensor")) {
    std::string name(trimmed(given->text()));
    if (name.empty() ||
        !std::ranges::all_of(name, [](char each) { return each == '.' || compiler::is_word_letter(each); })) {
      given->fail(fmt::format("{} is not a tensor's name", in_quotes(name)));
    }
    return name;
  }
  if (!argument.tensor.name.empty()) return argument.tensor.name;
  const bool is_workspace = has_any(node, {"bytes"}) && !has_contents(node) && !has_any(node, {"output", "expect"});
  return is_workspace ? private_name(argument.name) : argument.name;
}

const TensorSpec* SharedTensors::meant_by(const CaseArgument& argument) const {
  const YamlNode& node = argument.node;
  const std::string name = name_of_tensor(argument);
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) return nullptr;
  const bool is_explicit = node.find("tensor") != nullptr || !argument.tensor.name.empty();
  if (has_contents(node) || (!is_explicit && (argument.is_output || is_described(node)))) {
    node.fail(
        fmt::format("there already is a tensor '{0}'; write 'tensor: {0}' and no contents to use that one, or "
                    "give this one another name under 'tensor'",
                    name));
  }
  return &found->second;
}

void SharedTensors::read(CaseArgument& argument, const Shape* shape) {
  const YamlNode& node = argument.node;
  const TensorSpec* earlier = meant_by(argument);
  TensorSpec& spec = argument.tensor;
  spec.name = name_of_tensor(argument);
  if (earlier == nullptr && shape == nullptr && !is_described(node) && !has_any(node, {"expect"}) && !prefix_.empty()) {
    std::vector<std::string> names;
    for (const auto& [name, known] : tensors_) names.push_back(name);
    node.fail(fmt::format("there is no tensor '{}' so far, so it needs a 'shape'{}", spec.name,
                          names.empty() ? "" : "; " + suggestion(spec.name, names)));
  }
  if (earlier != nullptr && !argument.dtype) argument.dtype = earlier->dtype;
  read_tensor(argument, folder_, earlier != nullptr ? &earlier->shape : shape);
  if (argument.is_output) spec.role = spec.generate ? TensorRole::InOut : TensorRole::Output;
  if (spec.role == TensorRole::Output || spec.role == TensorRole::InOut) note_written(spec.name);
  if (earlier == nullptr) {
    tensors_[spec.name] = spec;
  } else if (spec.dtype == earlier->dtype && spec.bytes() == earlier->bytes()) {
    spec.generate = earlier->generate;
  } else {
    node.fail(fmt::format("'{}' is {}, but tensor '{}' is {}", argument.name, TensorType{spec.dtype, spec.shape}.text(),
                          spec.name, TensorType{earlier->dtype, earlier->shape}.text()));
  }
}

void SharedTensors::split_list(CaseArgument& argument) const {
  const YamlNode* list = argument.node.find("list");
  if (list != nullptr) argument.node.allow_keys({"name", "list"});
  const std::vector<YamlNode> nodes = list != nullptr ? list->items() : std::vector{argument.node};
  if (nodes.size() > longest_list) {
    list->fail(fmt::format("'list' has {} tensors; the limit is {}", nodes.size(), longest_list));
  }
  argument.kind = CaseArgument::Kind::List;
  argument.tensor.name = private_name(argument.name + (argument.is_output ? ".output_list" : ".list"));
  for (const YamlNode& node : nodes) {
    if (list != nullptr) node.allow_keys(tensor_keys({"output", "format", "origin_shape"}));
    CaseArgument member{.name = fmt::format("{}.{}", argument.name, argument.members.size()),
                        .node = node,
                        .is_output = argument.is_output};
    if (const YamlNode* dtype = node.find("dtype")) member.dtype = dtype_in(*dtype);
    argument.members.push_back(std::move(member));
  }
}

}  // namespace npusim::cases
