#include "cases/device_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace npusim::source {
namespace {

using Kind = Declaration::Kind;

// ascendc/user_source.h turns the device's qualifiers into these.
constexpr std::string_view entry_mark = "npusim_global";
constexpr std::string_view cores_mark = "npusim_cores";  // (cubes, vectors[, tiling key])

bool contains(Tokens tokens, std::string_view word) { return std::ranges::find(tokens, word) != tokens.end(); }

bool is_prototype(const Declaration& declaration) {
  return declaration.kind == Kind::Other && declaration.has_parameters &&
         !contains(declaration.tokens, "static_assert");
}

std::optional<std::uint64_t> literal_value(std::string_view token) {
  if (token.front() < '0' || token.front() > '9') return std::nullopt;
  return std::strtoull(std::string(token).c_str(), nullptr, 0);
}

// How many tokens at the start are not C++.
std::size_t foreign_length(Tokens tokens) {
  if (tokens.front() == entry_mark) return 1;
  if (starts_with(tokens, {"[", "aicore", "]"})) return 3;
  if (starts_with(tokens, {"[", "host", ",", "aicore", "]"})) return 5;
  if (starts_with(tokens, {cores_mark, "("})) return after_group(tokens, 1);
  if (!starts_with(tokens, {"<", "<", "<"})) return 0;
  for (std::size_t i = 3; i < tokens.size() && tokens[i] != ";"; ++i) {
    if (starts_with(tokens.subspan(i), {">", ">", ">", "("})) return i + 3;
  }
  return 0;
}

// The mark for this tiling key, or else the default one.
std::optional<BlockShape> shape_marked(Tokens tokens, std::uint64_t tiling_key) {
  std::optional<BlockShape> usual;
  for (; tokens.size() >= 7; tokens = tokens.subspan(1)) {
    if (!starts_with(tokens, {cores_mark, "("}) || tokens[3] != ",") continue;
    const BlockShape shape{tokens[2] != "0", tokens[4] == "0" ? 0 : tokens[4] == "2" && tokens[2] != "0" ? 2 : 1};
    if (tokens[5] == ")") usual = shape;
    if (tokens[5] == "," && literal_value(tokens[6]) == tiling_key) return shape;
  }
  return usual;
}

}  // namespace

DeviceSource::DeviceSource(std::string preprocessed, std::string_view own_folder, const CaseFile& file)
    : file_(file),
      text_(std::move(preprocessed)),
      code_(user_code(text_, own_folder)),
      declarations_(outline(code_.tokens)),
      entry_(find_declaration(declarations_, Kind::Function, trimmed(file.entry.substr(0, file.entry.find('<'))))) {}

bool DeviceSource::mentions(std::initializer_list<std::string_view> names) const {
  return std::ranges::find_first_of(code_.tokens, names) != code_.tokens.end();
}

bool DeviceSource::defines_struct(std::string_view name) const {
  return find_declaration(declarations_, Kind::Struct, name) != nullptr;
}

void DeviceSource::require_entry() const {
  const YamlNode& node = file_.root.at("entry");
  if (entry_ == nullptr) {
    std::vector<std::string> names;
    for (const Declaration& declaration : declarations_) {
      if (contains(declaration.head, entry_mark)) names.emplace_back(declaration.name);
    }
    node.fail(
        fmt::format("{} defines no function {}; {}", file_.source.filename().string(), in_quotes(file_.entry_name()),
                    names.empty() ? "it has no __global__ function at all" : suggestion(file_.entry_name(), names)));
  }
  if (entry_->is_template && file_.entry.find('<') == std::string::npos) {
    const Tokens parameters = entry_->tokens.first(after_group(entry_->tokens, 1));
    node.fail(fmt::format("'{0}' is a template; write {0}<...>, with arguments for {1}", file_.entry,
                          fmt::join(parameters.subspan(1), " ")));
  }
  require_tiling_key();
}

// Without its key such a kernel does nothing, and seems very fast.
void DeviceSource::require_tiling_key() const {
  std::set<std::uint64_t> tested;
  bool tests_any = false;
  for (Tokens rest = code_.tokens; rest.size() > 4; rest = rest.subspan(1)) {
    if (!starts_with(rest, {absent_tiling_key, "=", "=", "("})) continue;
    tests_any = true;
    if (const auto key = literal_value(rest[4])) tested.insert(*key);
  }
  if (!tests_any || tested.contains(0)) return;
  file_.root.fail(fmt::format("the source chooses its path with TILING_KEY_IS, so the case needs 'tiling_key'{}{}",
                              tested.empty() ? "" : ": one of ", fmt::join(tested, ", ")));
}

std::optional<BlockShape> DeviceSource::declared_shape() const {
  if (entry_ == nullptr) return std::nullopt;
  return shape_marked(entry_->tokens, file_.tiling_key.value_or(0));
}

// The device's compiler drops all functions that are not marked as its own. Here those stay that other code names.
// The other entry points go too, as they only cost time.
std::vector<Tokens> DeviceSource::host_functions() const {
  std::multimap<std::string_view, Tokens> unused;
  std::vector<Tokens> used;
  for (const Declaration& declaration : declarations_) {
    const bool may_go = declaration.kind == Kind::Function && !declaration.name.empty() && &declaration != entry_ &&
                        (contains(declaration.head, entry_mark) || !contains(declaration.head, "aicore"));
    if (may_go) {
      unused.emplace(declaration.name, declaration.tokens);
    } else if (!is_prototype(declaration)) {
      used.push_back(declaration.tokens);
    }
  }
  const std::vector<std::string_view> entry_words = tokenize(file_.entry);
  used.emplace_back(entry_words);
  for (std::size_t i = 0; i < used.size(); ++i) {
    for (const std::string_view token : Tokens(used[i])) {
      while (const auto named = unused.extract(token)) used.push_back(named.mapped());
    }
  }
  std::vector<Tokens> functions;
  functions.reserve(unused.size());
  for (const auto& [name, tokens] : unused) functions.push_back(tokens);
  return functions;
}

std::string DeviceSource::exports() const {
  const std::string entry = entry_->scope + std::string(entry_->name) +
                            file_.entry.substr(std::min(file_.entry.find('<'), file_.entry.size()));
  std::string structs;
  for (const CaseArgument& argument : file_.arguments) {
    if (argument.kind != CaseArgument::Kind::Struct) continue;
    const Declaration* definition = find_declaration(declarations_, Kind::Struct, argument.struct_name);
    std::vector<std::string> paths;
    if (definition != nullptr) paths = member_paths(*definition, declarations_);
    for (const FieldValue& field : argument.fields) {
      if (std::ranges::find(paths, field.path) == paths.end()) paths.push_back(field.path);
    }
    structs +=
        fmt::format("::npusim::api::describe_struct<{}>(npusim_listener, [](auto& npusim_value, auto npusim_add) {{\n",
                    definition != nullptr ? definition->scope + std::string(definition->name) : argument.struct_name);
    for (const std::string& path : paths) {
      structs += fmt::format(
          "if constexpr (requires {{ &npusim_value.{0}; }}) npusim_add(\"{0}\", &npusim_value.{0});\n", path);
    }
    structs += "});\n";
  }
  return fmt::format(R"(
# 1 "<the case's entry and structs>"
extern "C" [[gnu::visibility("default"), gnu::externally_visible]] void npusim_enter(const void* const* npusim_values) {{
::npusim::api::enter(&::{0}, npusim_values);
}}
extern "C" [[gnu::visibility("default"), gnu::externally_visible]] void npusim_describe(::npusim::api::LayoutListener& npusim_listener) {{
::npusim::api::describe_parameters(static_cast<decltype(&::{0})>(nullptr), npusim_listener);
{1}}}
)",
                     entry, structs);
}

std::string DeviceSource::translation_unit() const {
  std::string text = text_;
  // Line ends stay, so that every line keeps its number.
  const auto erase = [&](Tokens tokens) {
    for (const std::string_view token : tokens) {
      const auto begin = text.begin() + (token.data() - text_.data());
      std::replace_if(begin, begin + std::ssize(token), [](char letter) { return letter != '\n'; }, ' ');
    }
  };
  for (const Tokens function : host_functions()) erase(function);
  for (Tokens rest = code_.tokens; !rest.empty(); rest = rest.subspan(1)) erase(rest.first(foreign_length(rest)));
  return text + exports();
}

}  // namespace npusim::source
