#pragma once

// Matches a call's types and formats with the combinations that an operator's definition lists.

#include <optional>

#include "base/yaml.h"
#include "host/operators/messages.h"

namespace npusim::cases {

// What is known of one input or output, in the graph engine's numbers.
struct TypeChoice {
  const operators::Parameter* parameter;
  YamlNode node;
  bool is_present = false;
  std::optional<int> type;
  std::optional<int> format;
};

class Combinations {
 public:
  // Keeps those that agree with what is known. Throws InputError, with what the operator takes, if none does.
  Combinations(std::string operator_type, std::vector<TypeChoice> choices, const YamlNode& launch);

  // Narrows them, unless none would be left: inference is often unused, and wrong.
  void prefer(std::size_t index, int type);
  // Of the best one left. Throws InputError if a present tensor's type is still open.
  int type(std::size_t index) const;
  int format(std::size_t index) const;
  std::size_t column() const { return columns_.front(); }

 private:
  std::vector<int> types_of(std::size_t index, std::size_t column) const;
  std::vector<int> formats_of(std::size_t index, std::size_t column) const;
  std::optional<std::size_t> followed(std::size_t index, const std::string& name) const;
  std::vector<int> all_of(std::size_t index, bool formats) const;
  bool fits(std::size_t index, std::size_t column) const;
  [[noreturn]] void refuse(const YamlNode& launch) const;

  std::string operator_type_;
  std::vector<TypeChoice> choices_;
  std::vector<std::size_t> columns_;
};

int format_in(const YamlNode& node);

}  // namespace npusim::cases
