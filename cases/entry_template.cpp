#include "cases/entry_template.h"

#include <algorithm>

namespace npusim::cases {
namespace {

using compiler::Tokens;

// What lies between the commas of the list in angle brackets that `tokens` starts with. They are left just after it.
std::vector<Tokens> take_list(Tokens& tokens) {
  std::vector<Tokens> items;
  std::size_t i = 1;
  for (std::size_t first = 1, depth = 1; i < tokens.size() && depth > 0; i = compiler::after_group(tokens, i)) {
    if (tokens[i] == "<") ++depth;
    if (tokens[i] == ">") --depth;
    if (depth > 1 || (depth == 1 && tokens[i] != ",")) continue;
    if (i > first) items.push_back(tokens.subspan(first, i - first));
    first = i + 1;
  }
  tokens = tokens.subspan(std::min(i, tokens.size()));
  return items;
}

std::string text_of(Tokens tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i)
    text.append(i > 0 && tokens[i - 1].end() != tokens[i].begin() ? " " : "").append(tokens[i]);
  return text;
}

bool declares(Tokens tokens, std::string_view name) {
  for (std::size_t i = 0; i < tokens.size() && tokens[i] != ";" && tokens[i] != "{";
       i = compiler::after_group(tokens, i)) {
    if (compiler::starts_with(tokens.subspan(i), {name, "("})) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> template_arguments_in(std::string_view entry) {
  const std::vector<std::string_view> all = compiler::tokenize(entry.substr(std::min(entry.find('<'), entry.size())));
  Tokens tokens = all;
  std::vector<std::string> arguments;
  std::ranges::transform(take_list(tokens), std::back_inserter(arguments), text_of);
  return arguments;
}

Assignments named_template_arguments(Tokens source, std::string_view name, const std::vector<std::string>& arguments) {
  for (; !source.empty(); source = source.subspan(1)) {
    if (!compiler::starts_with(source, {"template", "<"})) continue;
    Tokens rest = source.subspan(1);
    const std::vector<Tokens> parameters = take_list(rest);
    if (parameters.size() < std::max<std::size_t>(arguments.size(), 1) || !declares(rest, name)) continue;
    Assignments named;
    for (const Tokens parameter : parameters) {
      const auto equals = std::ranges::find(parameter, "=");
      const bool is_given = named.size() < arguments.size();
      if (equals - parameter.begin() < 2 || *(equals - 2) == "." || !compiler::is_identifier(*(equals - 1)) ||
          (!is_given && equals == parameter.end())) {
        return {};
      }
      named.emplace_back(*(equals - 1), is_given ? arguments[named.size()] : text_of({equals + 1, parameter.end()}));
    }
    return named;
  }
  return {};
}

}  // namespace npusim::cases
