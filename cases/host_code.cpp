#include "cases/host_code.h"

#include <algorithm>
#include <regex>
#include <set>

#include "base/text.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace {

using compiler::Tokens;

// Where the lines of the text begin that the errors name.
std::set<const char*> lines_in_error(const std::string& text, std::string_view compiler_output) {
  std::set<std::pair<std::string, long>> named;
  for (const std::string& line : split(compiler_output, '\n')) {
    std::smatch match;
    const std::string place = line.substr(0, line.find(" error: ") + 1);
    if (std::regex_match(place, match, std::regex("(.*):([0-9]{1,9}): "))) named.emplace(match[1], std::stol(match[2]));
  }
  std::set<const char*> starts;
  std::pair<std::string, long> place;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    const std::string_view line(&text[at], end - at);
    if (line.starts_with("# ") && line.find('"') != std::string_view::npos) {
      const std::size_t first = line.find('"') + 1;
      place = {std::string(line.substr(first, line.rfind('"') - first)), std::strtol(&line[2], nullptr, 10)};
      continue;
    }
    if (named.contains(place)) starts.insert(&text[std::min(text.find_first_not_of(" \t", at), end)]);
    ++place.second;
  }
  return starts;
}

bool has(Tokens tokens, std::string_view word) { return std::ranges::find(tokens, word) != tokens.end(); }

bool is_host_function(Tokens head) {
  const auto ends_a_signature = [](std::string_view last) {
    return last == ")" || last == "const" || last == "noexcept";
  };
  return !head.empty() && ends_a_signature(head.back()) && !has(head, "\"npusim.device\"") &&
         !has(head, "\"npusim.kernel\"");
}

}  // namespace

bool erase_failing_host_code(std::string& text, std::string_view compiler_output) {
  const std::set<const char*> errors = lines_in_error(text, compiler_output);
  const std::vector<std::string_view> all = compiler::users_tokens(text);
  const Tokens tokens(all);
  bool found = false;
  for (std::size_t first = 0, i = 0; i < tokens.size();) {
    const Tokens head = tokens.subspan(first, i - first);
    const bool opens_scope = tokens[i] == "{" && (has(head, "namespace") || (!head.empty() && head.back() == "\"C\""));
    if (opens_scope || tokens[i] == ";" || tokens[i] == "}") {
      first = ++i;
      continue;
    }
    const bool is_body = tokens[i] == "{";
    i = compiler::after_group(tokens, i);
    if (!is_body) continue;
    const Tokens whole = tokens.subspan(first, i - first);
    first = i;
    if (!is_host_function(head)) continue;
    const char* line_start = &text[text.rfind('\n', whole.front().data() - text.data()) + 1];
    const auto error = errors.lower_bound(line_start);
    if (error == errors.end() || *error > whole.back().data()) continue;
    found = true;
    for (const std::string_view token : whole) {
      const auto begin = text.begin() + (token.data() - text.data());
      std::replace_if(begin, begin + std::ssize(token), [](char letter) { return letter != '\n'; }, ' ');
    }
  }
  return found;
}

}  // namespace npusim::cases
