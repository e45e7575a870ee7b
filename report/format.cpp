#include "report/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace npusim {

std::string bar_text(double fraction, int width) {
  const auto filled = std::lround(std::clamp(fraction, 0.0, 1.0) * width);
  return std::string(filled, '#') + std::string(width - filled, '.');
}

std::string printable(std::string_view text) {
  std::string result(text);
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; };
  std::ranges::replace_if(result, is_control, '?');
  return result;
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t width) {
  const std::size_t room = std::max(width, indent + 30) - indent;
  std::string result;
  while (text.size() > room) {
    std::size_t cut = text.rfind(' ', room);
    if (cut == std::string_view::npos) cut = text.rfind(',', room);
    if (cut == std::string_view::npos) break;
    result.append(text.substr(0, text[cut] == ',' ? cut + 1 : cut)).append("\n").append(indent, ' ');
    text.remove_prefix(cut + 1);
  }
  return result.append(text);
}

TextTable::TextTable(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    aligns_right_.push_back(heading.starts_with('>'));
    if (aligns_right_.back()) heading.erase(0, 1);
  }
  rows_.push_back(std::move(headings));
}

void TextTable::add(std::vector<std::string> cells) {
  cells.resize(aligns_right_.size());
  rows_.push_back(std::move(cells));
}

std::string TextTable::text(std::size_t indent) const {
  std::vector<std::size_t> widths(aligns_right_.size());
  for (const auto& row : rows_)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());

  std::string result;
  for (const auto& row : rows_) {
    std::string line(indent, ' ');
    // fmt pads to the columns that a text takes on a screen, which are never more than its bytes.
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format(fmt::runtime(aligns_right_[i] ? "{:>{}}  " : "{:<{}}  "), row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) result += line + "\n";
  }
  return result;
}

std::string replaced(std::string_view text, const std::map<char, std::string_view>& replacements) {
  std::string result;
  for (const char c : text) {
    const auto found = replacements.find(c);
    result += found == replacements.end() ? std::string_view(&c, 1) : found->second;
  }
  return result;
}

}  // namespace npusim
