#include "cases/params.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cases/expression.h"
#include "compiler/tokens.h"

namespace npusim::cases {
namespace {

constexpr std::size_t max_params = 256;

// Nothing if the text is no expression of params.
std::optional<std::string> value_of(const std::string& text, const Settings& params) {
  const Assignments values = params.assignments();
  const auto named = [&](std::string_view name) {
    return std::ranges::find(values, name, &Assignments::value_type::first);
  };
  if (const auto alone = named(trimmed(text)); alone != values.end()) return alone->second;
  const std::optional<Wide> value = evaluate(text, [&](std::string_view name) -> std::optional<Wide> {
    return named(name) != values.end() ? parse_integer(named(name)->second) : std::nullopt;
  });
  return value ? std::optional(fmt::to_string(*value)) : std::nullopt;
}

bool names_a_param(const std::string& text, const Settings& params) {
  return std::ranges::any_of(compiler::tokenize(text), [&](std::string_view token) { return params.has(token); });
}

template <class Change>
YamlNode with_each_child(const YamlNode& node, const Change& change) {
  if (!node.is_map() && !node.is_list()) return node;
  std::vector<YamlNode> children;
  std::ranges::transform(node.is_map() ? node.entries() : node.items(), std::back_inserter(children), change);
  return node.with_children(std::move(children));
}

// A macro's value may be any C++ that happens to have a param's name in it.
YamlNode macro_with_values(const YamlNode& node, const Settings& params) {
  if (!node.is_scalar() || !names_a_param(node.text(), params)) return node;
  return node.with_text(value_of(node.text(), params).value_or(node.text()));
}

}  // namespace

std::vector<KeySpec> params_in(const YamlNode& root) {
  const YamlNode* params = root.find("params");
  if (params == nullptr) return {};
  if (params->entries().size() > max_params) params->fail(fmt::format("a case takes at most {} params", max_params));
  std::vector<KeySpec> keys;
  for (const YamlNode& entry : params->entries()) {
    if (!compiler::is_identifier(entry.key()))
      entry.fail(fmt::format("{} is not a param's name", in_quotes(entry.key())));
    const bool is_whole = parse_integer(entry.text()).has_value();
    if (!is_whole && !parse_real(entry.text())) {
      entry.fail(fmt::format("param '{}' is {}; expected a number", entry.key(), in_quotes(entry.text())));
    }
    keys.push_back({.name = entry.key(),
                    .type = is_whole ? KeySpec::Type::Integer : KeySpec::Type::Real,
                    .default_value = entry.text(),
                    .min = INT64_MIN,
                    .max = INT64_MAX});
  }
  return keys;
}

YamlNode with_values(const YamlNode& node, const Settings& params) {
  if (!node.is_scalar())
    return with_each_child(node, [&](const YamlNode& child) { return with_values(child, params); });
  if (!names_a_param(node.text(), params)) return node;
  if (const std::optional<std::string> value = value_of(node.text(), params)) return node.with_text(*value);
  node.fail(fmt::format("'{}' is {}, which has no value with {}; use whole params and numbers, + - * / % and brackets",
                        node.key(), in_quotes(node.text()), params.text()));
}

YamlNode with_params(const YamlNode& launch, const Settings& params) {
  if (params.entries().empty()) return launch;
  return with_each_child(launch, [&](const YamlNode& child) {
    constexpr std::array numeric = {"blocks", "tiling_key", "shape",  "origin_shape", "bytes",
                                    "fields", "value",      "values", "fill",         "range"};
    const std::string key = launch.is_map() ? lower_case(child.key()) : "";
    if (std::ranges::count(numeric, key) > 0 || (key == "expect" && child.is_list())) return with_values(child, params);
    if (key == "defines")
      return with_each_child(child, [&](const YamlNode& each) { return macro_with_values(each, params); });
    return key == "attrs" || key == "tune" || key == "params" ? child : with_params(child, params);
  });
}

}  // namespace npusim::cases
