#include "cases/outline.h"

#include <algorithm>

namespace npusim::source {
namespace {

using Kind = Declaration::Kind;

constexpr std::size_t max_members = 4096;
constexpr int deepest_member = 8;

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, token) != words.end();
}

// These take brackets, but name no function.
bool is_decoration(std::string_view token) {
  return is_one_of(token, {"__attribute__", "alignas", "decltype", "requires", "noexcept", "npusim_cores"});
}

// The name before the bracket at `open`, which may have template arguments.
std::string_view name_before(Tokens tokens, std::size_t open) {
  for (std::int64_t angles = 0; open-- > 0;) {
    angles += tokens[open] == ">" ? 1 : tokens[open] == "<" ? -1 : 0;
    if (angles == 0 && tokens[open] != "<") return is_identifier(tokens[open]) ? tokens[open] : "";
  }
  return "";
}

std::string_view struct_name(Tokens head) {
  const auto keyword = std::ranges::find_if(head, [](auto token) { return token == "struct" || token == "class"; });
  for (auto i = static_cast<std::size_t>(keyword - head.begin()) + 1; i < head.size();) {
    if (is_identifier(head[i]) && !is_decoration(head[i])) return head[i];
    i = after_group(head, i);
  }
  return "";
}

// The declaration that `tokens` start with.
Declaration first_declaration(Tokens tokens) {
  Declaration found;
  std::size_t i = 0;
  while (starts_with(tokens.subspan(i), {"template", "<"})) i = after_group(tokens, i + 1);
  found.is_template = i > 0;
  const std::size_t start = i;
  bool is_operator = false;
  bool has_initializer = false;
  while (i < tokens.size() && tokens[i] != ";" && tokens[i] != "}" && found.kind != Kind::Function) {
    const std::size_t next = tokens[i] == "<" ? i + 1 : after_group(tokens, i);
    const bool may_name = !found.has_parameters && !has_initializer;
    if (tokens[i] == "operator") is_operator = true;
    if (tokens[i] == "=" && !is_operator && !found.has_parameters) has_initializer = true;
    if (tokens[i] == "(" && may_name && i > 0 && !is_decoration(tokens[i - 1])) {
      found.has_parameters = true;
      if (!is_operator) found.name = name_before(tokens, i);
    }
    // Braces after a constructor's colon initialise members, and more follows them.
    const bool goes_on = next < tokens.size() && (tokens[next] == "," || tokens[next] == "{");
    if (tokens[i] == "{" && !has_initializer && !(found.has_parameters && goes_on) && next >= i + 2) {
      found.head = tokens.first(i);
      found.body = tokens.subspan(i + 1, next - i - 2);
      if (found.has_parameters) found.kind = Kind::Function;
    }
    i = next;
  }
  found.tokens = tokens.first(std::max<std::size_t>(i, 1));
  if (found.kind == Kind::Function) return found;
  found.name = "";
  if (!found.head.empty() && is_one_of(tokens[start], {"struct", "class", "typedef"})) {
    found.kind = Kind::Struct;
    found.name = tokens[start] == "typedef" ? found.tokens.back() : struct_name(found.head.subspan(start));
  }
  return found;
}

struct Member {
  std::string_view type;
  std::string_view name;
};

std::vector<Member> members_in(Tokens tokens) {
  std::vector<Member> members;
  std::string_view type;
  bool expects_name = true;
  for (std::size_t i = 1; i < tokens.size(); i = tokens[i] == "<" && !expects_name ? i + 1 : after_group(tokens, i)) {
    if (tokens[i] == ",") expects_name = true;
    const bool ends = i + 1 == tokens.size() || is_one_of(tokens[i + 1], {",", "=", "[", "{"});
    if (!expects_name || !ends || !is_identifier(tokens[i])) continue;
    if (members.empty()) type = tokens[i - 1];
    members.push_back({type, tokens[i]});
    expects_name = false;
  }
  return members;
}

void add_members(const Declaration& definition, const std::vector<Declaration>& declarations, const std::string& prefix,
                 int depth, std::vector<std::string>& paths) {
  for (const Declaration& declaration : outline(definition.body)) {
    const bool holds_data = declaration.kind == Kind::Other && !declaration.has_parameters &&
                            !is_one_of(declaration.tokens.front(), {"static", "constexpr", "using", "typedef", "enum"});
    for (const auto& [type, name] : holds_data ? members_in(declaration.tokens) : std::vector<Member>{}) {
      if (paths.size() >= max_members) return;
      paths.push_back(prefix + std::string(name));
      const Declaration* inner = depth < deepest_member ? find_declaration(declarations, Kind::Struct, type) : nullptr;
      if (inner != nullptr) add_members(*inner, declarations, paths.back() + ".", depth + 1, paths);
    }
  }
}

}  // namespace

std::vector<Declaration> outline(Tokens tokens) {
  std::vector<Declaration> declarations;
  std::vector<std::string> scopes = {""};
  while (!tokens.empty()) {
    std::size_t used = 1;
    const auto stop = std::ranges::find_if(tokens, [](auto token) { return is_one_of(token, {"{", ";", "}"}); });
    const Tokens head(tokens.begin(), stop);
    const bool opens = stop != tokens.end() && *stop == "{";
    if (tokens.front() == "}") {
      if (scopes.size() > 1) scopes.pop_back();
    } else if (opens && (starts_with(head, {"namespace"}) || starts_with(head, {"inline", "namespace"}))) {
      scopes.push_back(scopes.back());
      for (const std::string_view token : head) {
        if (is_identifier(token) && token != "namespace" && token != "inline") scopes.back().append(token).append("::");
      }
      used = head.size() + 1;
    } else if (opens && head.size() == 2 && head.front() == "extern") {
      scopes.push_back(scopes.back());
      used = head.size() + 1;
    } else if (!is_one_of(tokens.front(), {";", ":", "public", "protected", "private"})) {
      declarations.push_back(first_declaration(tokens));
      declarations.back().scope = scopes.back();
      used = declarations.back().tokens.size();
    }
    tokens = tokens.subspan(used);
  }
  return declarations;
}

const Declaration* find_declaration(const std::vector<Declaration>& declarations, Kind kind, std::string_view name) {
  const Declaration* found = nullptr;
  for (const Declaration& declaration : declarations) {
    if (declaration.kind != kind || declaration.name.empty() || !name.ends_with(declaration.name)) continue;
    const std::string qualified = declaration.scope + std::string(declaration.name);
    if (qualified == name) return &declaration;
    if (found == nullptr && qualified.ends_with("::" + std::string(name))) found = &declaration;
  }
  return found;
}

std::vector<std::string> member_paths(const Declaration& definition, const std::vector<Declaration>& declarations) {
  std::vector<std::string> paths;
  add_members(definition, declarations, "", 0, paths);
  return paths;
}

}  // namespace npusim::source
