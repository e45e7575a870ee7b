#include "cases/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"
#include "cases/case_tensor.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace fs = std::filesystem;
namespace {

using compiler::is_identifier, compiler::is_word_letter;

constexpr std::int64_t newest_version = 1;
constexpr std::size_t max_fields = 4096;
constexpr std::size_t longest_name = 1024;
constexpr double most_patience = 1e6;

constexpr std::array<BlockShape, 4> block_shapes = {{{false, 1}, {true, 0}, {true, 2}, {true, 1}}};

// These texts become C++, so they are held to what a name can contain.
std::string name_in(const YamlNode& node, std::string_view text, std::string_view punctuation, std::string_view what) {
  const auto is_allowed = [&](char letter) {
    return is_word_letter(letter) || punctuation.find(letter) != std::string_view::npos;
  };
  if (text.size() > longest_name || !is_identifier(text.substr(0, 1)) || !std::ranges::all_of(text, is_allowed)) {
    node.fail(fmt::format("{} is not {}", in_quotes(text), what));
  }
  return std::string(text);
}

std::vector<fs::path> paths_in(const YamlNode* node, const fs::path& folder, fs::file_type type) {
  if (node == nullptr) return {};
  std::vector<fs::path> paths;
  for (const YamlNode& item : node->is_scalar() ? std::vector{*node} : node->items()) {
    paths.push_back(existing_path(item, folder, type));
  }
  return paths;
}

BlockShape block_shape_in(const YamlNode& node) {
  std::vector<std::string> names(block_shapes.size());
  std::ranges::transform(block_shapes, names.begin(), &BlockShape::name);
  return block_shapes.at(node.choice(names));
}

// Real keys pass 2^63.
std::uint64_t tiling_key_in(const YamlNode& node) {
  const std::string_view text = trimmed(node.text());
  std::uint64_t key = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), key);
  if (error != std::errc() || end != text.data() + text.size()) {
    node.fail(fmt::format("'tiling_key' is {}; expected a whole number from 0 to {}", in_quotes(text), UINT64_MAX));
  }
  return key;
}

Assignments defines_in(const YamlNode& node) {
  Assignments defines;
  for (const YamlNode& entry : node.entries()) {
    const std::string value(entry.is_null() ? "1" : trimmed(entry.text()));
    if (value.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos || value.ends_with('\\')) {
      entry.fail(fmt::format("the value of {} must be one line", in_quotes(entry.key())));
    }
    defines.emplace_back(name_in(entry, entry.key(), "", "a macro's name"), value);
  }
  return defines;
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

CaseArgument argument_in(const YamlNode& node, const fs::path& folder) {
  node.allow_keys({"name", "dtype", "shape", "bytes", "file", "fill", "values", "range", "output", "expect", "rtol",
                   "atol", "control", "struct", "fields", "value", "absent"});
  CaseArgument argument;
  argument.name = name_in(node.at("name"), trimmed(node.at("name").text()), "", "an argument's name");
  argument.node = node;
  if (const YamlNode* dtype = node.find("dtype")) argument.dtype = dtype_in(*dtype);
  if (const YamlNode* absent = node.find("absent"); absent != nullptr && absent->flag()) {
    argument.kind = CaseArgument::Kind::Absent;
    if (const YamlNode* expect = node.find("expect")) expect->fail("an absent argument cannot have 'expect'");
  } else if (node.find("struct") != nullptr || node.find("fields") != nullptr) {
    argument.kind = CaseArgument::Kind::Struct;
    read_struct(argument, folder);
  } else if (node.find("value") != nullptr) {
    argument.kind = CaseArgument::Kind::Value;
    node.allow_keys({"name", "dtype", "value", "control"});
  } else {
    read_tensor(argument, folder);
  }
  return argument;
}

void read_arguments(const YamlNode& list, CaseFile& file) {
  if (list.items().size() > max_arguments) {
    list.fail(fmt::format("'args' has {} items; the limit is {}", list.items().size(), max_arguments));
  }
  std::set<std::string> names;
  for (const YamlNode& node : list.items()) {
    const CaseArgument& argument = file.arguments.emplace_back(argument_in(node, file.folder));
    if (!names.insert(argument.name).second) node.fail(fmt::format("two arguments are named '{}'", argument.name));
    if (const YamlNode* control = node.find("control"); control != nullptr && control->flag()) {
      file.marks_control = true;
    }
  }
}

TilingSpace tiling_space_in(const YamlNode& node) {
  TilingSpace space;
  for (const YamlNode& entry : node.entries()) {
    TilingAxis& axis = space.emplace_back(TilingAxis{entry.key()});
    for (const YamlNode& value : entry.items()) axis.values.push_back(value.text());
    if (axis.values.empty()) entry.fail(fmt::format("{} lists no values to try", in_quotes(entry.key())));
  }
  return space;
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

CaseFile read_case_file(const fs::path& path) {
  CaseFile file{.root = YamlNode::load(path), .folder = fs::weakly_canonical(fs::absolute(path).parent_path())};
  const YamlNode& root = file.root;
  root.format_version(newest_version);
  root.allow_keys({"version", "source", "entry", "blocks", "core", "defines", "include", "tiling_header", "tiling_key",
                   "args", "tune", "timeout_s", "auto_sync"});
  file.source = existing_path(root.at("source"), file.folder, fs::file_type::regular);
  file.entry = name_in(root.at("entry"), trimmed(root.at("entry").text()), ":<>, -",
                       "a function's name, such as add_custom or add_custom<half, 256>");
  file.blocks = root.at("blocks").integer(1, max_blocks);
  file.include_folders = paths_in(root.find("include"), file.folder, fs::file_type::directory);
  file.tiling_headers = paths_in(root.find("tiling_header"), file.folder, fs::file_type::regular);
  if (const YamlNode* core = root.find("core")) file.core = block_shape_in(*core);
  if (const YamlNode* key = root.find("tiling_key")) file.tiling_key = tiling_key_in(*key);
  if (const YamlNode* defines = root.find("defines")) file.defines = defines_in(*defines);
  if (const YamlNode* arguments = root.find("args")) read_arguments(*arguments, file);
  if (const YamlNode* tune = root.find("tune")) file.tune = tiling_space_in(*tune);
  if (const YamlNode* auto_sync = root.find("auto_sync")) file.auto_sync = auto_sync->flag();
  if (const YamlNode* timeout = root.find("timeout_s")) {
    file.patience = timeout->real(0.1, most_patience);
  }
  return file;
}

}  // namespace npusim::cases
