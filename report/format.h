#pragma once

// Numbers and tables as people read them.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/quantities.h"

namespace npusim {

// "######....", for a fraction from 0 to 1.
std::string bar_text(double fraction, int width);

// The text with control characters other than line ends and tabs replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

std::string replaced(std::string_view text, const std::map<char, std::string_view>& replacements);

// Breaks lines after spaces or commas. `indent` is the column that the text starts in, and is kept on later lines.
std::string wrapped(std::string_view text, std::size_t indent, std::size_t width = 100);

class TextTable {
 public:
  // A heading that starts with '>' aligns its column to the right. If all are empty, no heading line is printed.
  explicit TextTable(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);  // missing cells are empty
  bool empty() const { return rows_.size() == 1; }
  std::string text(std::size_t indent = 0) const;

 private:
  std::vector<bool> aligns_right_;
  std::vector<std::vector<std::string>> rows_;  // the headings first
};

}  // namespace npusim
