#pragma once

// Splits C++ into tokens, as far as finding a launch or a macro takes: every punctuation mark stands alone.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npusim::compiler {

// Each is a view into the text. Comments and directives give none.
using Tokens = std::span<const std::string_view>;

bool is_word_letter(char letter);
bool is_identifier(std::string_view token);

std::vector<std::string_view> tokenize(std::string_view text);
// Of a preprocessor's output, without what comes from the system's headers or npusim's.
std::vector<std::string_view> users_tokens(std::string_view preprocessed);

// The position after the bracket that closes the one at `open`, or the end.
std::size_t after_group(Tokens tokens, std::size_t open);
bool starts_with(Tokens tokens, std::initializer_list<std::string_view> wanted);

}  // namespace npusim::compiler
