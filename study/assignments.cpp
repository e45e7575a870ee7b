#include "study/assignments.h"

#include "base/text.h"

namespace npusim {
namespace {

std::string value_text(const YamlNode& entry) {
  if (!entry.is_list()) return entry.text();
  std::vector<std::string> pieces;
  for (const YamlNode& item : entry.items()) pieces.push_back(item.text());
  return joined(pieces, matches_any({"*shape*"}, entry.key()) ? "x" : "+");
}

}  // namespace

Assignments read_assignments(const YamlNode* node) {
  if (node == nullptr) return {};
  if (node->is_scalar()) return parse_assignments(node->text(), node->place());
  Assignments assignments;
  for (const YamlNode& entry : node->entries()) assignments.emplace_back(entry.key(), value_text(entry));
  return assignments;
}

}  // namespace npusim
