#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

// Trimmed pieces, empty ones included. Empty text has none.
std::vector<std::string> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& pieces, std::string_view separator);

// The whole text must be the number. Reals are finite.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);
// 0 and 1, true and false, yes and no, on and off, in any letter case.
std::optional<bool> parse_flag(std::string_view text);

// Whether `text` matches one of the shell patterns, in any letter case.
bool matches_any(const std::vector<std::string>& patterns, const std::string& text);

// Users' text for a message: in quotes, cut short, with control characters escaped.
std::string in_quotes(std::string_view text);

// "did you mean 'x'?" when one of `known` is close to `word`, else "expected one of a, b, c".
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace npusim
