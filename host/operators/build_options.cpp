#include "host/operators/build_options.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"
#include "compiler/tokens.h"

namespace npusim::operators {
namespace {

using compiler::Tokens;
using Words = std::vector<std::string>;

struct ScriptCall {
  Words words;
  bool is_conditional = false;
};

// Adjacent tokens together, as CMake sees them, and what quotes hold apart.
Words words_of(Tokens tokens) {
  std::string text;
  for (const char* end = nullptr; const std::string_view token : tokens) {
    text.append(token.data() == end ? "" : " ").append(token);
    end = token.data() + token.size();
  }
  std::erase(text, '"');
  return split(text, ' ');
}

// The vendor's table of operators, as the calls that would say the same.
std::vector<ScriptCall> calls_in_table(const std::string& text) {
  std::vector<ScriptCall> calls;
  for (const nlohmann::json& row : nlohmann::json::parse(text, nullptr, false)) {
    if (!row.contains("name") || !row.contains("auto_sync") || !row.contains("compute_units")) continue;
    const std::string call = "OP_NAME " + row["name"].dump() + " AUTO_SYNC " + row["auto_sync"].dump() +
                             " COMPUTE_UNITS " + joined(split(row["compute_units"].dump(), ','), " ");
    Words& words = calls.emplace_back(ScriptCall{split(call, ' ')}).words;
    for (std::string& word : words) std::erase_if(word, std::not_fn(compiler::is_word_letter));
  }
  return calls;
}

std::vector<ScriptCall> calls_in_script(const std::string& text) {
  std::vector<ScriptCall> calls;
  int open_conditions = 0;
  const std::vector<std::string_view> tokens = compiler::tokenize(text);
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    const std::string command = tokens[i + 1] == "(" ? lower_case(tokens[i]) : "";
    open_conditions += command == "if" ? 1 : command == "endif" ? -1 : 0;
    if (command != "add_ops_compile_options" && command != "add_kernel_sources") continue;
    const std::size_t close = compiler::after_group(tokens, i + 1) - 1;
    if (close > i + 2) calls.push_back({words_of(Tokens(tokens).subspan(i + 2, close - i - 2)), open_conditions > 0});
  }
  return calls;
}

std::string word_after(const Words& call, std::string_view keyword) {
  const auto found = std::ranges::find(call, keyword);
  return call.end() - found > 1 ? found[1] : "";
}

bool applies(const Words& call, const std::string& type, Generation generation) {
  const auto& configs = names_of(generation).configs;
  const bool names_chips = !word_after(call, "COMPUTE_UNITS").empty() || !word_after(call, "COMPUTE_UNIT").empty();
  const std::string name = word_after(call, "OP_NAME");
  return (name.empty() || name == type) && (!names_chips || std::ranges::any_of(call, [&](const std::string& word) {
           return std::ranges::count(configs, lower_case(word)) > 0;
         }));
}

void take_macro(const std::string& definition, bool is_conditional, BuildOptions& options) {
  const std::string name = definition.substr(0, definition.find('='));
  if (!compiler::is_identifier(name)) return;
  if (is_conditional || definition.find_first_of("$\\") != std::string::npos) {
    options.doubtful_macros.insert(name);
  } else {
    options.macros[name] = name == definition ? "1" : definition.substr(name.size() + 1);
  }
}

}  // namespace

BuildOptions build_options(const Folder& folder, const std::string& type) {
  BuildOptions options;
  std::optional<bool> auto_sync;  // the first that is given
  for (const std::filesystem::path& file : folder.build_files()) {
    const std::string text = read_file(file, largest_source);
    for (const auto& [call, is_conditional] :
         file.extension() == ".json" ? calls_in_table(text) : calls_in_script(text)) {
      if (!applies(call, type, folder.generation())) continue;
      std::optional<bool> given = parse_flag(word_after(call, "AUTO_SYNC"));
      for (const std::string& word : call) {
        if (word.starts_with("--cce-auto-sync=")) given = parse_flag(word.substr(word.find('=') + 1));
        if (word.starts_with("-D")) take_macro(word.substr(2), is_conditional, options);
      }
      if (!auto_sync) auto_sync = given;
    }
  }
  options.auto_sync = auto_sync.value_or(true);
  return options;
}

}  // namespace npusim::operators
