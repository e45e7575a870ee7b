#include "cases/operator_attributes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cases/numbers.h"
#include "cases/params.h"

namespace npusim::cases {
namespace {

using operators::Attribute;

std::string kind_text(const Attribute& attribute) {
  constexpr std::array one = {"a whole number", "a number", "true or false", "a text"};
  constexpr std::array many = {"whole numbers", "numbers", "flags", "texts"};
  const std::size_t type = index_of(attribute.type);
  if (attribute.depth == 0) return one.at(type);
  return fmt::format("a list of {}{}", attribute.depth > 1 ? "lists of " : "", many.at(type));
}

void add_values(const YamlNode& node, int depth, Attribute& attribute) {
  if (depth > 0) {
    if (depth < attribute.depth) attribute.list_lengths.push_back(std::ssize(node.items()));
    for (const YamlNode& item : node.items()) add_values(item, depth - 1, attribute);
  } else if (attribute.type == Attribute::Type::Float) {
    attribute.reals.push_back(static_cast<float>(std::get<double>(number_in(node, {DType::Fp32}))));
  } else {
    const DType type = attribute.type == Attribute::Type::Bool ? DType::Bool : DType::Int64;
    attribute.integers.push_back(std::get<std::int64_t>(number_in(node, {type})));
  }
}

}  // namespace

std::size_t position_of(const YamlNode& node, const std::string& name, const std::vector<std::string>& names,
                        const std::string& operator_type, std::string_view what) {
  auto found = std::ranges::find(names, name);
  if (found == names.end() && std::ranges::count(names, lower_case(name), lower_case) == 1) {
    found = std::ranges::find(names, lower_case(name), lower_case);
  }
  if (found != names.end()) return found - names.begin();
  node.fail(fmt::format("{} has no {} {}; it has {}", operator_type, what, in_quotes(name),
                        names.empty() ? "none" : joined(names, ", ")));
}

std::vector<Attribute> attributes_of(const operators::Definition& definition, const YamlNode& launch,
                                     const Settings& params) {
  std::vector<Attribute> attributes = definition.attributes;
  std::vector<std::string> names(attributes.size());
  std::ranges::transform(attributes, names.begin(), &Attribute::name);
  const YamlNode* given = launch.find("attrs");
  for (const YamlNode& entry : given != nullptr ? given->entries() : std::vector<YamlNode>()) {
    Attribute& attribute = attributes[position_of(entry, entry.key(), names, definition.type, "attribute")];
    attribute = {attribute.name, attribute.type, attribute.depth, true};
    if (attribute.type == Attribute::Type::String) {
      attribute.text = entry.text();
    } else {
      add_values(with_values(entry, params), attribute.depth, attribute);
    }
  }
  for (const Attribute& attribute : attributes) {
    if (attribute.has_value) continue;
    (given != nullptr ? *given : launch)
        .fail(fmt::format("{} has no default for its attribute '{}'; give it {} under 'attrs'", definition.type,
                          attribute.name, kind_text(attribute)));
  }
  return attributes;
}

}  // namespace npusim::cases
