#include "compiler/tokens.h"

#include <algorithm>
#include <cctype>

namespace npusim::compiler {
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

std::vector<std::string_view> users_tokens(std::string_view preprocessed) {
  std::vector<std::string_view> tokens;
  bool is_users = false;
  scan(preprocessed, [&](std::string_view token) {
    if (token.front() != '#') {
      if (is_users) tokens.push_back(token);
    } else if (const std::size_t quote = token.find('"'); token.starts_with("# ") && quote != std::string_view::npos) {
      // A marker is `# line "file" flags`.
      const std::string_view file = token.substr(quote + 1);
      is_users = file.find("/include/c++/") == std::string_view::npos && !file.starts_with("/usr/include/") &&
                 file.find("/npusim-sdk-") == std::string_view::npos;
    }
  });
  return tokens;
}

std::size_t after_group(Tokens tokens, std::size_t open) {
  std::int64_t depth = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    const char mark = tokens[i].front();
    if (mark == '(' || mark == '[' || mark == '{') ++depth;
    if (mark == ')' || mark == ']' || mark == '}') --depth;
    if (depth <= 0) return i + 1;
  }
  return tokens.size();
}

bool starts_with(Tokens tokens, std::initializer_list<std::string_view> wanted) {
  return tokens.size() >= wanted.size() && std::ranges::equal(tokens.first(wanted.size()), wanted);
}

}  // namespace npusim::compiler
