#include "cases/expression.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace {

constexpr int deepest = 64;
constexpr Wide limit = Wide{1} << 64;

struct Operator {
  std::string_view sign;
  int rank;
  Wide (*apply)(Wide, Wide);  // gives `limit` if there is no result
};

// A sign comes before those that it begins with.
constexpr Operator operators[] = {
    {"||", 1, [](Wide a, Wide b) -> Wide { return a != 0 || b != 0; }},
    {"&&", 2, [](Wide a, Wide b) -> Wide { return a != 0 && b != 0; }},
    {"|", 3, [](Wide a, Wide b) { return a | b; }},
    {"&", 4, [](Wide a, Wide b) { return a & b; }},
    {"==", 5, [](Wide a, Wide b) -> Wide { return a == b; }},
    {"!=", 5, [](Wide a, Wide b) -> Wide { return a != b; }},
    {"<<", 7, [](Wide a, Wide b) { return a >= 0 && b >= 0 && b < 64 ? a << b : limit; }},
    {">>", 7, [](Wide a, Wide b) { return b >= 0 && b < 64 ? a >> b : limit; }},
    {"<=", 6, [](Wide a, Wide b) -> Wide { return a <= b; }},
    {">=", 6, [](Wide a, Wide b) -> Wide { return a >= b; }},
    {"<", 6, [](Wide a, Wide b) -> Wide { return a < b; }},
    {">", 6, [](Wide a, Wide b) -> Wide { return a > b; }},
    {"+", 8, [](Wide a, Wide b) { return a + b; }},
    {"-", 8, [](Wide a, Wide b) { return a - b; }},
    {"*", 9, [](Wide a, Wide b) { return b != 0 && std::max(a, -a) > limit / std::max(b, -b) ? limit : a * b; }},
    {"/", 9, [](Wide a, Wide b) { return b != 0 ? a / b : limit; }},
    {"%", 9, [](Wide a, Wide b) { return b != 0 ? a % b : limit; }},
};
constexpr int unary_rank = 10;

std::optional<Wide> literal(std::string_view word) {
  word = word.substr(0, word.find_last_not_of("uUlL") + 1);
  const int base = word.starts_with("0x") || word.starts_with("0X") ? 16 : word.starts_with("0b") ? 2 : 10;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data() + (base == 10 ? 0 : 2), word.data() + word.size(), value, base);
  return error == std::errc() && end == word.data() + word.size() ? std::optional<Wide>(value) : std::nullopt;
}

class Parser {
 public:
  Parser(std::string_view text, const Lookup& lookup) : rest_(text), lookup_(lookup) {}

  std::optional<Wide> whole() {
    const std::optional<Wide> value = binding_at(1, 0);
    return trimmed(rest_).empty() ? value : std::nullopt;
  }

 private:
  bool takes(std::string_view sign) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  std::optional<Wide> operand(int depth) {
    if (depth > deepest) return std::nullopt;
    if (takes("(")) {
      const std::optional<Wide> value = binding_at(1, depth + 1);
      return takes(")") ? value : std::nullopt;
    }
    if (const bool negates = takes("-"); negates || takes("!")) {
      const std::optional<Wide> value = binding_at(unary_rank, depth + 1);
      return !value ? value : negates ? -*value : Wide{*value == 0};
    }
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, compiler::is_word_letter));
    rest_.remove_prefix(word.size());
    return compiler::is_identifier(word) ? lookup_(word) : literal(word);
  }

  std::optional<Wide> binding_at(int rank, int depth) {
    std::optional<Wide> left = operand(depth);
    while (left) {
      const auto* next =
          std::ranges::find_if(operators, [&](const Operator& each) { return trimmed(rest_).starts_with(each.sign); });
      if (next == std::end(operators) || next->rank < rank) break;
      takes(next->sign);
      const std::optional<Wide> right = binding_at(next->rank + 1, depth + 1);
      left = right ? next->apply(*left, *right) : limit;
      if (*left >= limit || *left <= -limit) return std::nullopt;
    }
    return left;
  }

  std::string_view rest_;
  const Lookup& lookup_;
};

}  // namespace

std::optional<Wide> evaluate(std::string_view text, const Lookup& lookup) { return Parser(text, lookup).whole(); }

}  // namespace npusim::cases
