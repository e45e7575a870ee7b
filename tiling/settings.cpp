#include "tiling/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace npusim {
namespace {

using Type = KeySpec::Type;

std::optional<std::vector<std::int64_t>> parse_integers(std::string_view text, char separator) {
  std::vector<std::int64_t> values;
  for (const std::string& piece : split(text, separator)) {
    const auto value = parse_integer(piece);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

std::optional<Settings::Value> parse_value(const KeySpec& spec, std::string_view typed) {
  std::string text = lower_case(trimmed(typed));
  const auto in_range = [&](std::int64_t value) { return value >= spec.min && value <= spec.max; };
  if (std::ranges::find(spec.choices, text) != spec.choices.end()) return text;
  switch (spec.type) {
    case Type::Integer:
      if (const auto value = parse_integer(text); value && in_range(*value) && *value % spec.step == 0) return *value;
      break;
    case Type::Real:
      if (const auto value = parse_real(text)) return *value;
      break;
    case Type::Flag:
      if (const auto value = parse_flag(text)) return std::int64_t{*value ? 1 : 0};
      break;
    case Type::Dimensions:
      if (const auto shape = parse_integers(text, 'x');
          shape && shape->size() <= max_rank && std::ranges::all_of(*shape, in_range)) {
        return shape_text(*shape);
      }
      break;
    case Type::List:
      if (const auto list = parse_integers(text, '+'); list && std::ranges::all_of(*list, in_range)) {
        return list_text(*list);
      }
      break;
    case Type::Text:
      if (const auto value = parse_integer(text); value && std::to_string(*value) == text) return *value;
      if (!text.empty() && text.back() != '\\' && std::ranges::none_of(text, [](unsigned char c) { return c < ' '; })) {
        return std::string(trimmed(typed));
      }
      break;
    case Type::Choice:
      break;
  }
  return std::nullopt;
}

Settings::Value checked_value(const KeySpec& spec, std::string_view text, std::string_view what) {
  auto value = parse_value(spec, text);
  if (!value) {
    throw InputError(fmt::format("{} '{}' is {}; expected {}", what, spec.name, in_quotes(text), spec.range_text()));
  }
  return std::move(*value);
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  // Zeros are left out of the check, so that every partial product of an accepted shape is small too.
  std::int64_t count = 1;
  for (const std::int64_t length : shape) {
    if (length > max_elements / count) {
      throw InputError(fmt::format("shape {} has more than the limit of {} elements", shape_text(shape), max_elements));
    }
    count *= std::max<std::int64_t>(length, 1);
  }
  return std::ranges::find(shape, 0) == shape.end() ? count : 0;
}

Shape broadcast_shape(const Shape& first, const Shape& second) {
  Shape shape = first.size() >= second.size() ? first : second;
  const Shape& shorter = first.size() >= second.size() ? second : first;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    std::int64_t& length = shape[shape.size() - back];
    const std::int64_t other = shorter[shorter.size() - back];
    if (length != other && length != 1 && other != 1) {
      throw InputError(
          fmt::format("shapes {} and {} do not broadcast: on axis -{} their lengths differ and neither is 1",
                      shape_text(first), shape_text(second), back));
    }
    if (length == 1) length = other;
  }
  element_count(shape);  // refuses one that is too large
  return shape;
}

std::string shape_text(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::string list_text(const std::vector<std::int64_t>& values) { return fmt::format("{}", fmt::join(values, "+")); }

Assignments parse_assignments(std::string_view text, std::string_view origin) {
  Assignments assignments;
  for (const std::string& piece : split(text, ',')) {
    if (piece.empty()) continue;
    const auto equals = piece.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw InputError(fmt::format("{}: {} is not key=value; write k=v,k=v, with shapes as 8x1024 and lists as 0+2",
                                   origin, in_quotes(piece)));
    }
    const std::string_view whole = piece;
    assignments.emplace_back(trimmed(whole.substr(0, equals)), trimmed(whole.substr(equals + 1)));
  }
  return assignments;
}

std::string KeySpec::range_text() const {
  const std::string others = choices.empty() ? "" : ", or " + joined(choices, " or ");
  switch (type) {
    case Type::Integer:
      return step == 1 ? fmt::format("a whole number from {} to {}{}", min, max, others)
                       : fmt::format("a multiple of {} from {} to {}{}", step, min, max, others);
    case Type::Real:
      return "a finite number";
    case Type::Flag:
      return "0 or 1";
    case Type::Dimensions:
      return fmt::format("up to {} lengths from {} to {} joined by x{}", max_rank, min, max, others);
    case Type::List:
      return fmt::format("whole numbers from {} to {} joined by +{}", min, max, others);
    case Type::Text:
      return "one line of text";
    case Type::Choice:
      break;
  }
  return "one of " + joined(choices, ", ");
}

Settings Settings::resolve(const std::vector<KeySpec>& specs, const Assignments& given, std::string_view what) {
  Settings settings;
  for (const auto& [key, text] : given) {
    const KeySpec& spec = find_spec(specs, key, what);
    if (settings.has(spec.name)) throw InputError(fmt::format("{} '{}' is given twice", what, spec.name));
    settings.set(spec.name, checked_value(spec, text, what));
  }
  for (const KeySpec& spec : specs) {
    if (settings.has(spec.name) || spec.default_value.empty()) continue;
    settings.set(spec.name, checked_value(spec, spec.default_value, what));
  }
  settings.sort_as(specs);
  return settings;
}

bool Settings::has(std::string_view key) const {
  return std::ranges::find(entries_, key, &Entry::first) != entries_.end();
}

const Settings::Value& Settings::at(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  if (found == entries_.end()) throw std::logic_error(fmt::format("setting '{}' has no value", key));
  return found->second;
}

std::int64_t Settings::integer(std::string_view key) const { return std::get<std::int64_t>(at(key)); }

std::int64_t Settings::integer_or(std::string_view key, std::int64_t fallback) const {
  return has(key) ? integer(key) : fallback;
}

double Settings::real(std::string_view key) const { return std::get<double>(at(key)); }

const std::string& Settings::word(std::string_view key) const { return std::get<std::string>(at(key)); }

Shape Settings::shape(std::string_view key) const { return parse_integers(word(key), 'x').value(); }

std::vector<std::int64_t> Settings::list(std::string_view key) const { return parse_integers(word(key), '+').value(); }

void Settings::set(std::string_view key, Value value) {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  if (found == entries_.end()) {
    entries_.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

std::int64_t Settings::choose(std::string_view key, std::int64_t value) {
  if (!has(key)) set(key, value);
  return integer(key);
}

void Settings::sort_as(const std::vector<KeySpec>& specs) {
  std::ranges::stable_sort(entries_, {}, [&](const Entry& entry) {
    return std::ranges::find(specs, entry.first, &KeySpec::name) - specs.begin();
  });
}

Assignments Settings::assignments() const {
  Assignments result;
  for (const auto& [key, value] : entries_) {
    result.emplace_back(key, std::visit([](const auto& held) { return fmt::to_string(held); }, value));
  }
  return result;
}

std::string Settings::text() const { return assignments_text(assignments()); }

std::string assignments_text(const Assignments& assignments) {
  std::vector<std::string> pieces;
  for (const auto& [key, value] : assignments) pieces.push_back(fmt::format("{}={}", key, value));
  return joined(pieces, ",");
}

const KeySpec& find_spec(const std::vector<KeySpec>& specs, const std::string& key, std::string_view what) {
  auto found = std::ranges::find(specs, key, &KeySpec::name);
  if (found == specs.end()) {
    found = std::ranges::find(specs, lower_case(key), [](const KeySpec& spec) { return lower_case(spec.name); });
  }
  if (found != specs.end()) return *found;
  std::vector<std::string> known;
  known.reserve(specs.size());
  for (const KeySpec& spec : specs) known.push_back(spec.name);
  throw InputError(fmt::format("unknown {} {}; {}", what, in_quotes(key), suggestion(key, known)));
}

}  // namespace npusim
