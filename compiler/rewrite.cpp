#include "compiler/rewrite.h"

#include <algorithm>
#include <map>
#include <optional>

#include "compiler/twins.h"

namespace npusim::compiler {
namespace {

constexpr std::size_t chevrons = 3;
constexpr std::string_view in_ub = "npusim_in_ub";  // what __ubuf__ stands for

// The tokens from `<<<` to `>>>`, both included. None if no launch starts at `at`.
Tokens launch_at(Tokens tokens, std::size_t at) {
  if (!starts_with(tokens.subspan(at), {"<", "<", "<"}) || (at > 0 && tokens[at - 1] == "operator")) return {};
  std::size_t end = 0;
  // The configuration may itself hold `cast<A<B<C>>>(x)`, so the last such ending is the one.
  for (std::size_t i = at + chevrons; i < tokens.size() && tokens[i] != ";"; i = after_group(tokens, i)) {
    if (tokens[i] == ")" || tokens[i] == "}" || (end != 0 && starts_with(tokens.subspan(i), {"<", "<", "<"}))) break;
    if (starts_with(tokens.subspan(i), {">", ">", ">", "("})) end = i + chevrons;
  }
  return end == 0 ? Tokens() : tokens.subspan(at, end - at);
}

// On one line, with those tokens together that were.
std::string spelling(Tokens tokens) {
  std::string text;
  for (const char* end = nullptr; const std::string_view token : tokens) {
    text.append(token.data() == end ? "" : " ").append(token);
    end = token.data() + token.size();
  }
  return text;
}

// A subscript is followed by an operator, and a qualifier by more of the declaration.
std::size_t qualifier_length(Tokens tokens) {
  const std::size_t length = starts_with(tokens, {"[", "aicore", "]"})                ? 3
                             : starts_with(tokens, {"[", "host", ",", "aicore", "]"}) ? 5
                                                                                      : 0;
  if (length == 0 || length == tokens.size()) return 0;
  const std::string_view next = tokens[length];
  return is_identifier(next) || next == "{" || next == "~" || next == ":" ? length : 0;
}

// The position of the name of the class whose definition starts at `at`, and of its opening brace.
std::optional<std::pair<std::size_t, std::size_t>> class_at(Tokens tokens, std::size_t at) {
  if (tokens[at] != "struct" && tokens[at] != "class") return std::nullopt;
  std::size_t name = at + 1;
  while (name + 1 < tokens.size() && tokens[name + 1] == "(") name = after_group(tokens, name + 1);  // attributes
  if (name + 1 >= tokens.size() || !is_identifier(tokens[name])) return std::nullopt;
  const std::string_view next = tokens[name + 1];
  if (next != "{" && next != ":" && next != "<" && next != "final") return std::nullopt;
  for (std::size_t i = name + 1; i < tokens.size() && tokens[i] != ";" && tokens[i] != ")";
       i = after_group(tokens, i)) {
    if (tokens[i] == "{") return std::pair(name, i);
  }
  return std::nullopt;
}

// The device's C++17 lets braces fill in a struct whose constructors are all `= default`, and our C++20 only one that
// declares none. Returns those declarations, which say nothing that the compiler would not supply.
std::vector<Tokens> needless_constructors(Tokens tokens, std::size_t at) {
  const auto found = class_at(tokens, at);
  if (!found) return {};
  const auto [name, open] = *found;
  const std::size_t close = after_group(tokens, open) - 1;
  std::vector<Tokens> declarations;
  for (std::size_t i = open + 1, start = i; i < close; i = after_group(tokens, i)) {
    if (tokens[i] == ";" || tokens[i] == ":" || tokens[i] == "{") start = after_group(tokens, i);
    if (tokens[i] != tokens[name] || tokens[i + 1] != "(" || tokens[i - 1] == "~") continue;
    std::size_t end = after_group(tokens, i + 1);
    if (end < close && tokens[end] == "noexcept") ++end;
    if (!starts_with(tokens.subspan(end), {"=", "default", ";"})) return {};
    declarations.push_back(tokens.subspan(start, end + 3 - start));
  }
  return declarations;
}

// Clang 22 cannot order `Is<T<U>>` against `Is<Some<U>>` if T is a `template <class, int...>`, as the vendor's
// compilers can. Where T only ever gets one argument, it means the same without its pack. Returns the pack, with its
// comma.
Tokens needless_pack(Tokens tokens, std::size_t at) {
  constexpr std::size_t pack = 5;
  constexpr std::size_t name_at = 10;
  const Tokens head = tokens.subspan(at);
  if (head.size() <= name_at || !starts_with(head, {"template", "<"}) || head[3] != "," || head[4] == "class" ||
      head[4] == "typename" || !starts_with(head.subspan(5), {".", ".", ".", ">"})) {
    return {};
  }
  std::size_t end = name_at;
  while (end < head.size() && head[end] != ";" && head[end] != "{") ++end;
  end = end < head.size() ? after_group(head, end) : end;
  int uses = 0;
  for (std::size_t i = name_at + 1; i < end; ++i) {
    if (head[i] != head[name_at]) continue;
    if (i + 3 >= end || head[i + 1] != "<" || head[i + 3] != ">") return {};
    ++uses;
  }
  return uses > 0 ? head.subspan(3, pack) : Tokens();
}

// What is to stand for the __ubuf__ at `at` if it declares an array, and not a pointer, a parameter or a type.
std::optional<std::string> ub_array_at(Tokens tokens, std::size_t at) {
  if (tokens[at] != in_ub) return std::nullopt;
  const auto ends_statement = [](std::string_view token) { return token == ";" || token == "{" || token == "}"; };
  std::size_t first = at;
  while (first > 0 && !ends_statement(tokens[first - 1])) --first;
  bool has_storage = false;
  int open_angles = 0;
  for (std::size_t i = first; i < tokens.size() && !ends_statement(tokens[i]); ++i) {
    const std::string_view token = tokens[i];
    has_storage = has_storage || token == "static" || token == "extern";
    open_angles += token == "<" ? 1 : token == ">" ? -1 : 0;
    if (token == "__attribute__" || token == "alignas") i = after_group(tokens, i + 1) - 1;
    if (open_angles > 0 && i == at) break;
    if (open_angles > 0 || token == ">" || token == ":") continue;
    if (token == "[" && i > at)
      return std::string(has_storage ? "" : "static ") + R"(__attribute__((section("npusim.ub"))))";
    if (!is_identifier(token) || token == "typedef") break;
  }
  return std::nullopt;
}

// The brace that opens the body of the function that is marked at `at`, or the end if this is only a declaration.
std::size_t body_after(Tokens tokens, std::size_t at) {
  for (std::size_t i = at; i < tokens.size() && tokens[i] != ";"; i = after_group(tokens, i)) {
    // After a name, a brace initialises a member.
    const bool ends_head = tokens[i - 1] == ")" || tokens[i - 1] == "}" || tokens[i - 1] == "const";
    if (tokens[i] == "{" && ends_head) return i;
  }
  return tokens.size();
}

bool host_needs_body(std::string_view word) {
  return word == "constexpr" || word == "auto" || word == "\"npusim.host\"";
}

}  // namespace

std::string as_standard_cpp(std::string_view preprocessed, Side side) {
  const std::vector<std::string_view> all = users_tokens(preprocessed);
  const Tokens tokens(all);
  std::map<std::size_t, std::string> replacements;  // by token
  const auto erase = [&](std::size_t first, std::size_t count) {
    for (std::size_t i = first; i < first + count; ++i) replacements[i] = " ";
  };
  for (const std::size_t name : twins_for(tokens, side == Side::Cube || side == Side::Vector))
    replacements[name] = R"( __attribute__((enable_if(true, ""))) )" + std::string(tokens[name]);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    for (const Tokens declaration : needless_constructors(tokens, i))
      erase(declaration.data() - tokens.data(), declaration.size());
    if (const Tokens pack = needless_pack(tokens, i); !pack.empty()) erase(pack.data() - tokens.data(), pack.size());
    if (replacements.contains(i)) continue;
    if (const std::optional<std::string> storage = ub_array_at(tokens, i)) {
      replacements[i] = *storage;
    } else if (const std::size_t length = qualifier_length(tokens.subspan(i))) {
      erase(i, length);
      if (length == 3) replacements[i] = R"( __attribute__((annotate("npusim.device"))))";
    } else if (const Tokens launch = launch_at(tokens, i); !launch.empty()) {
      erase(i, launch.size());
      const std::size_t last = after_group(tokens, i + launch.size()) - 1;
      replacements[last] =
          "), ::npusim_launch(" + spelling(launch.subspan(chevrons, launch.size() - 2 * chevrons)) + ")";
      i += launch.size() - 1;
    }
  }
  std::string text;
  const char* copied = preprocessed.data();
  for (const auto& [index, replacement] : replacements) {
    text.append(copied, tokens[index].begin() - copied).append(replacement);
    copied = tokens[index].data() + tokens[index].size();
  }
  text.append(copied, preprocessed.data() + preprocessed.size());
  for (std::size_t at = text.find(in_ub); at != std::string::npos; at = text.find(in_ub, at))
    std::fill_n(&text[at], in_ub.size(), ' ');
  return text;
}

std::string without_device_bodies(std::string text) {
  const std::vector<std::string_view> all = users_tokens(text);
  const Tokens tokens(all);
  for (std::size_t first = 0, i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == ";" || tokens[i] == "{" || tokens[i] == "}") first = i + 1;
    if (tokens[i] != "\"npusim.device\"" && tokens[i] != "\"npusim.kernel\"") continue;
    const std::size_t open = body_after(tokens, i);
    if (open == tokens.size() || std::ranges::any_of(tokens.subspan(first, open - first), host_needs_body)) continue;
    i = after_group(tokens, open) - 1;
    for (const std::string_view token : tokens.subspan(open + 1, i - open - 1)) {
      std::fill_n(text.begin() + (token.data() - text.data()), token.size(), ' ');
    }
    first = i + 1;
  }
  return text;
}

bool looks_like_ascend_c(std::string_view preprocessed) {
  const std::vector<std::string_view> tokens = users_tokens(preprocessed);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "__global__" || tokens[i] == "__aicore__" || !launch_at(tokens, i).empty()) return true;
  }
  return false;
}

}  // namespace npusim::compiler
