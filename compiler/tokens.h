#pragma once

// Splits C++ into tokens, as far as finding declarations takes: every punctuation mark stands alone.

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npusim::source {

// Each is a view into the text. Comments and directives give none.
using Tokens = std::span<const std::string_view>;

bool is_word_letter(char letter);
bool is_identifier(std::string_view token);

std::vector<std::string_view> tokenize(std::string_view text);

struct UserCode {
  std::vector<std::string_view> tokens;
  std::set<std::string> files;
};

// The part of a preprocessor's output that comes neither from the system's headers nor from below `own_folder`.
UserCode user_code(std::string_view preprocessed, std::string_view own_folder);

// The position after the bracket that closes the one at `open`, or the end.
std::size_t after_group(Tokens tokens, std::size_t open);
bool starts_with(Tokens tokens, std::initializer_list<std::string_view> wanted);

}  // namespace npusim::source
