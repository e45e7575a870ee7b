#include "cases/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cases/case_tensor.h"
#include "cases/shared_tensors.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

using compiler::is_identifier, compiler::is_word_letter;

constexpr std::size_t max_fields = 4096;
constexpr std::size_t longest_name = 1024;
constexpr double most_patience = 1e6;

constexpr std::array<BlockShape, 4> block_shapes = {{{false, 1}, {true, 0}, {true, 2}, {true, 1}}};

constexpr std::string_view entry_punctuation = ":<>, -";

// These texts become C++, so they are held to what a name can contain.
bool is_spelt_with(std::string_view text, std::string_view punctuation) {
  return text.size() <= longest_name && std::ranges::all_of(text, [&](char letter) {
           return is_word_letter(letter) || punctuation.find(letter) != std::string_view::npos;
         });
}

std::string name_in(const YamlNode& node, std::string_view text, std::string_view punctuation, std::string_view what) {
  if (!is_identifier(text.substr(0, 1)) || !is_spelt_with(text, punctuation)) {
    node.fail(fmt::format("{} is not {}", in_quotes(text), what));
  }
  return std::string(text);
}

BlockShape block_shape_in(const YamlNode& node) {
  std::vector<std::string> names(block_shapes.size());
  std::ranges::transform(block_shapes, names.begin(), &BlockShape::name);
  return block_shapes.at(node.choice(names));
}

std::uint64_t tiling_key_in(const YamlNode& node) {
  const std::string& text = node.text();
  try {
    return parse_tiling_key(trimmed(text));
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

void add_fields(const YamlNode& node, const std::string& path, std::vector<FieldValue>& fields) {
  if (node.is_map()) {
    for (const YamlNode& entry : node.entries()) {
      add_fields(entry, path + (path.empty() ? "" : ".") + name_in(entry, entry.key(), ".", "a field's name"), fields);
    }
  } else if (node.is_list() && !node.items().empty() && node.items().front().is_map()) {
    for (std::size_t i = 0; i < node.items().size(); ++i) {
      add_fields(node.items()[i], fmt::format("{}[{}]", path, i), fields);
    }
  } else {
    if (fields.size() == max_fields) node.fail(fmt::format("a struct takes at most {} fields", max_fields));
    if (path.ends_with('.') || path.find("..") != std::string::npos) {
      node.fail(fmt::format("{} is not a field's name", in_quotes(path)));
    }
    fields.push_back({path, node});
  }
}

void read_struct(CaseArgument& argument, const fs::path& folder) {
  const YamlNode& node = argument.node;
  node.allow_keys({"name", "struct", "fields", "file", "control"});
  argument.struct_name = name_in(node.at("struct"), trimmed(node.at("struct").text()), ":", "a struct's name");
  if (const YamlNode* file = node.find("file")) argument.struct_bytes = struct_file_bytes(*file, folder);
  const YamlNode* fields = node.find("fields");
  if (fields != nullptr && !fields->entries().empty()) add_fields(*fields, "", argument.fields);
}

CaseArgument argument_in(const YamlNode& node, SharedTensors& tensors) {
  node.allow_keys(tensor_keys({"name", "bytes", "output", "list", "struct", "fields", "value", "absent"}));
  CaseArgument argument;
  argument.name = name_in(node.at("name"), trimmed(node.at("name").text()), "", "an argument's name");
  argument.node = node;
  if (const YamlNode* dtype = node.find("dtype")) argument.dtype = dtype_in(*dtype);
  if (const YamlNode* absent = node.find("absent"); absent != nullptr && absent->flag()) {
    argument.kind = CaseArgument::Kind::Absent;
    if (const YamlNode* expect = node.find("expect")) expect->fail("an absent argument cannot have 'expect'");
  } else if (node.find("struct") != nullptr || node.find("fields") != nullptr) {
    argument.kind = CaseArgument::Kind::Struct;
    argument.tensor.name = tensors.private_name(argument.name);
    read_struct(argument, tensors.folder());
  } else if (node.find("value") != nullptr) {
    argument.kind = CaseArgument::Kind::Value;
    node.allow_keys({"name", "dtype", "value", "control"});
  } else if (node.find("list") != nullptr) {
    tensors.split_list(argument);
    for (CaseArgument& member : argument.members) tensors.read(member);
    if (!argument.members.empty()) argument.dtype = argument.members.front().dtype;
  } else {
    tensors.read(argument);
  }
  return argument;
}

void read_arguments(const YamlNode& list, CaseFile& file, SharedTensors& tensors) {
  if (list.items().size() > max_arguments) {
    list.fail(fmt::format("'args' has {} items; the limit is {}", list.items().size(), max_arguments));
  }
  std::set<std::string> names;
  for (const YamlNode& node : list.items()) {
    const std::string name(trimmed(node.at("name").text()));
    if (!names.insert(name).second) node.fail(fmt::format("two arguments are named {}", in_quotes(name)));
    file.arguments.push_back(argument_in(node, tensors));
    file.marks_control |= is_set(node, "control");
  }
}

}  // namespace

std::string CaseFile::entry_name() const {
  const std::string_view qualified = trimmed(std::string_view(entry).substr(0, entry.find('<')));
  return std::string(qualified.substr(qualified.rfind(':') + 1));
}

const CaseArgument* CaseFile::tiling_argument() const {
  const CaseArgument* last = nullptr;
  for (const CaseArgument& argument : arguments) {
    if (argument.kind == CaseArgument::Kind::Struct) last = &argument;
  }
  return last;
}

std::vector<fs::path> paths_in(const YamlNode* node, const fs::path& folder, fs::file_type type) {
  if (node == nullptr) return {};
  std::vector<fs::path> paths;
  for (const YamlNode& item : node->is_scalar() ? std::vector{*node} : node->items()) {
    paths.push_back(existing_path(item, folder, type));
  }
  return paths;
}

bool is_one_line(std::string_view macro_value) {
  return macro_value.find_first_of(std::string_view("\n\r\0", 3)) == std::string::npos && !macro_value.ends_with('\\');
}

void check_template_argument(const std::string& parameter, std::string_view text) {
  if (is_spelt_with(text, std::string(entry_punctuation) + "()*+")) return;
  throw InputError(
      fmt::format("template argument '{}' is {}; expected a whole number or a name", parameter, in_quotes(text)));
}

// Real keys pass 2^63.
std::uint64_t parse_tiling_key(std::string_view text) {
  std::uint64_t key = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), key);
  if (error == std::errc() && end == text.data() + text.size()) return key;
  throw InputError(
      fmt::format("'tiling_key' is {}; expected a whole number from 0 to {}", in_quotes(text), UINT64_MAX));
}

Assignments defines_in(const YamlNode& launch) {
  Assignments defines;
  if (launch.find("defines") == nullptr) return defines;
  for (const YamlNode& entry : launch.at("defines").entries()) {
    const std::string value(entry.is_null() ? "1" : trimmed(entry.text()));
    if (!is_one_line(value)) entry.fail(fmt::format("the value of {} must be one line", in_quotes(entry.key())));
    defines.emplace_back(name_in(entry, entry.key(), "", "a macro's name"), value);
  }
  return defines;
}

double patience_in(const YamlNode& launch) {
  const YamlNode* timeout = launch.find("timeout_s");
  return timeout != nullptr ? timeout->real(0.1, most_patience) : default_patience;
}

std::vector<std::string> launch_keys(const YamlNode& launch, std::vector<std::string> more) {
  if (launch.find("operator") != nullptr) {
    more.insert(more.end(), {"type", "inputs", "outputs", "attrs", "deterministic"});
  } else {
    more.insert(more.end(), {"source", "entry", "blocks", "tiling_header", "tiling_key", "args"});
  }
  more.insert(more.end(), {"operator", "core", "defines", "include", "timeout_s", "auto_sync"});
  return more;
}

void read_common_keys(CaseFile& file) {
  if (const YamlNode* core = file.root.find("core")) file.core = block_shape_in(*core);
  if (const YamlNode* auto_sync = file.root.find("auto_sync")) file.auto_sync = auto_sync->flag();
  file.patience = patience_in(file.root);
}

CaseFile read_kernel_launch(const YamlNode& node, SharedTensors& tensors) {
  CaseFile file{.root = node, .folder = tensors.folder()};
  file.source = existing_path(node.at("source"), file.folder, fs::file_type::regular);
  file.entry = name_in(node.at("entry"), trimmed(node.at("entry").text()), entry_punctuation,
                       "a function's name, such as add_custom or add_custom<half, 256>");
  file.blocks = node.at("blocks").integer(1, max_blocks);
  file.include_folders = paths_in(node.find("include"), file.folder, fs::file_type::directory);
  file.tiling_headers = paths_in(node.find("tiling_header"), file.folder, fs::file_type::regular);
  if (const YamlNode* key = node.find("tiling_key")) file.tiling_key = tiling_key_in(*key);
  if (const YamlNode* arguments = node.find("args")) read_arguments(*arguments, file, tensors);
  read_common_keys(file);
  return file;
}

}  // namespace npusim::cases
