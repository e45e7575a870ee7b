#include "compiler/twins.h"

#include <algorithm>
#include <array>
#include <map>

namespace npusim::compiler {
namespace {

bool has(Tokens tokens, std::string_view word) { return std::ranges::find(tokens, word) != tokens.end(); }

bool ends_a_type(std::string_view word) {
  constexpr std::array<std::string_view, 6> keywords = {"int", "long", "short", "char", "double", "const"};
  return !is_identifier(word) || has(keywords, word);
}

// Its name and the types of its parameters, as they are spelt.
std::string signature_at(Tokens tokens, std::size_t name) {
  std::string text(tokens[name]);
  const std::size_t close = after_group(tokens, name + 1) - 1;
  bool is_default = false;
  for (std::size_t i = name + 2; i < close; i = after_group(tokens, i)) {
    is_default = tokens[i] == "=" || (is_default && tokens[i] != ",");
    const bool is_last = i + 1 == close || tokens[i + 1] == "," || tokens[i + 1] == "=";
    const bool is_first = i == name + 2 || tokens[i - 1] == "," || tokens[i - 1] == ":";
    if (!is_default && (!is_last || is_first || ends_a_type(tokens[i]))) text.append(" ").append(tokens[i]);
  }
  return text;
}

// 0 if the declaration is of no function, or of a member.
std::size_t function_name_in(Tokens tokens, std::size_t first, std::size_t end) {
  for (std::size_t i = first + 1; i + 1 < end && tokens[i] != "="; i = after_group(tokens, i)) {
    if (tokens[i + 1] != "(" || !is_identifier(tokens[i]) || tokens[i] == "__attribute__") continue;
    return tokens[i - 1] != ":" && tokens[i] != "operator" ? i : 0;
  }
  return 0;
}

}  // namespace

std::vector<std::size_t> twins_for(Tokens tokens, bool is_device) {
  struct Version {
    std::vector<std::size_t> names;
    bool is_defined = false;
  };
  // By namespace and signature: the host's, and the device's.
  std::map<std::pair<std::vector<std::string_view>, std::string>, std::array<Version, 2>> functions;
  std::vector<std::string_view> scopes;
  for (std::size_t first = 0, i = 0; i < tokens.size();) {
    const std::string_view token = tokens[i];
    if (token != ";" && token != "{" && token != "}") {
      i = after_group(tokens, i);
      continue;
    }
    const Tokens head = tokens.subspan(first, i - first);
    const bool opens_scope = token == "{" && (has(head, "namespace") || (head.size() == 2 && head[0] == "extern"));
    if (opens_scope) scopes.push_back(head.back());
    if (token == "}" && !scopes.empty()) scopes.pop_back();
    if (const std::size_t name = opens_scope ? 0 : function_name_in(tokens, first, i)) {
      const bool is_marked = has(head, "\"npusim.device\"") || has(head, "aicore");
      Version& version = functions[{scopes, signature_at(tokens, name)}][is_marked ? 1 : 0];
      version.names.push_back(name);
      version.is_defined = version.is_defined || token == "{";
    }
    first = i = token == "{" && !opens_scope ? after_group(tokens, i) : i + 1;
  }
  std::vector<std::size_t> names;
  for (const auto& [key, versions] : functions) {
    if (std::ranges::all_of(versions, &Version::is_defined))
      std::ranges::copy(versions[is_device ? 1 : 0].names, std::back_inserter(names));
  }
  return names;
}

}  // namespace npusim::compiler
