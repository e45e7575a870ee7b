#include "compiler/tokens.h"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <sstream>

namespace npusim::source {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::size_t through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

// Up to `end` or the end of the line, where a backslash escapes either.
std::size_t through_unescaped(std::string_view text, char end) {
  std::size_t length = 1;
  while (length < text.size() && text[length] != end && text[length] != '\n') {
    length += text[length] != '\\' ? 1 : text.substr(length + 1).starts_with("\r\n") ? 3 : 2;
  }
  return std::min(length + 1, text.size());
}

std::size_t word_length(std::string_view text) {
  const bool is_number = is_digit(text.front());
  const auto continues = [&](char letter) {
    return is_word_letter(letter) || (is_number && (letter == '\'' || letter == '.'));
  };
  const std::size_t length = std::ranges::find_if_not(text, continues) - text.begin();
  const std::string_view word = text.substr(0, length);
  if ((word != "R" && word != "LR" && word != "u8R") || !text.substr(length).starts_with('"')) return length;
  const std::size_t body = through(text, "(", length);
  return through(text, ")" + std::string(text.substr(length + 1, body - length - 2)) + '"', body);
}

// Calls `visit` with each token and each directive.
template <class Visit>
void scan(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const char first = text.front();
    std::size_t length = 1;
    if (text.starts_with("//")) {
      length = through(text, "\n", 0);
    } else if (text.starts_with("/*")) {
      length = through(text, "*/", 2);
    } else if (std::isgraph(static_cast<unsigned char>(first)) != 0) {
      if (first == '#') length = through_unescaped(text, '\n');
      if (first == '"' || first == '\'') length = through_unescaped(text, first);
      if (is_word_letter(first)) length = word_length(text);
      visit(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
}

}  // namespace

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

bool is_identifier(std::string_view token) {
  return !token.empty() && !is_digit(token.front()) && std::ranges::all_of(token, is_word_letter);
}

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  scan(text, [&](std::string_view token) {
    if (token.front() != '#') tokens.push_back(token);
  });
  return tokens;
}

UserCode user_code(std::string_view preprocessed, std::string_view own_folder) {
  UserCode code;
  std::set<std::string> system_files;
  bool is_users = false;
  scan(preprocessed, [&](std::string_view token) {
    if (token.front() != '#') {
      if (is_users) code.tokens.push_back(token);
      return;
    }
    // A marker is `# line "file" flags`, where flag 1 enters the file and 3 says that it is the system's.
    std::istringstream marker{std::string(token.substr(1))};
    std::string file;
    std::string flags;
    if (std::int64_t line = 0; !(marker >> line >> std::quoted(file))) return;
    std::getline(marker, flags);
    if (flags.starts_with(" 1 3")) system_files.insert(file);
    is_users =
        file.starts_with('/') && !file.ends_with('/') && !file.starts_with(own_folder) && !system_files.contains(file);
    if (is_users) code.files.insert(file);
  });
  return code;
}

std::size_t after_group(Tokens tokens, std::size_t open) {
  const bool is_angled = tokens[open] == "<";
  std::int64_t depth = 0;
  std::int64_t angles = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    const char mark = tokens[i].front();
    if (mark == '(' || mark == '[' || mark == '{') ++depth;
    if (mark == ')' || mark == ']' || mark == '}') --depth;
    if (is_angled && depth == 0) angles += mark == '<' ? 1 : mark == '>' ? -1 : 0;
    if (depth <= 0 && angles == 0) return i + 1;
  }
  return tokens.size();
}

bool starts_with(Tokens tokens, std::initializer_list<std::string_view> wanted) {
  return tokens.size() >= wanted.size() && std::ranges::equal(tokens.first(wanted.size()), wanted);
}

}  // namespace npusim::source
