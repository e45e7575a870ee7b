#include "cases/operator_types.h"

#include <fmt/format.h>
#include <graph/utils/type_utils.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "cases/vendor_types.h"

namespace npusim::cases {
namespace {

constexpr std::size_t combinations_shown = 12;

bool has(const std::vector<int>& numbers, int number) { return std::ranges::count(numbers, number) > 0; }

std::string type_name(int number) {
  const VendorType* type = vendor_type_numbered(number);
  return type != nullptr ? std::string(name_of(type->dtype))
                         : ge::TypeUtils::DataTypeToSerialString(static_cast<ge::DataType>(number));
}

std::string format_name(int number) { return ge::GetFormatName(static_cast<ge::Format>(number)); }

std::string names_of(const std::vector<int>& numbers, std::string (*name)(int), std::string_view separator = ", ") {
  std::vector<std::string> names(numbers.size());
  std::ranges::transform(numbers, names.begin(), name);
  return joined(names, separator);
}

std::vector<int> in_column(const std::vector<int>& numbers, bool is_list, std::size_t column) {
  return is_list || numbers.empty() ? numbers : std::vector{numbers[std::min(column, numbers.size() - 1)]};
}

}  // namespace

int format_in(const YamlNode& node) {
  std::vector<std::string> names(ge::FORMAT_END);
  for (int number = 0; std::string& name : names) name = lower_case(format_name(number++));
  return static_cast<int>(node.choice(names));
}

Combinations::Combinations(std::string operator_type, std::vector<TypeChoice> choices, const YamlNode& launch)
    : operator_type_(std::move(operator_type)), choices_(std::move(choices)) {
  std::size_t count = 1;
  for (const TypeChoice& choice : choices_) {
    if (!choice.parameter->lists_types) count = std::max(count, choice.parameter->types.size());
    if (!choice.parameter->lists_formats) count = std::max(count, choice.parameter->formats.size());
  }
  columns_.resize(count);
  std::iota(columns_.begin(), columns_.end(), 0);
  std::vector<std::size_t> fitting = columns_;
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    std::erase_if(fitting, [&](std::size_t column) { return !fits(i, column); });
  }
  if (fitting.empty()) refuse(launch);
  // A tensor that names no format is a plain array.
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    std::vector<std::size_t> plain = fitting;
    std::erase_if(plain, [&](std::size_t column) { return !has(formats_of(i, column), ge::FORMAT_ND); });
    if (choices_[i].is_present && !choices_[i].format && !plain.empty()) fitting = plain;
  }
  columns_ = fitting;
}

// Only an earlier parameter can be followed, so this ends.
std::optional<std::size_t> Combinations::followed(std::size_t index, const std::string& name) const {
  for (std::size_t i = 0; i < index; ++i) {
    if (choices_[i].parameter->name == name) return i;
  }
  return std::nullopt;
}

// None means any.
std::vector<int> Combinations::types_of(std::size_t index, std::size_t column) const {
  const operators::Parameter& parameter = *choices_[index].parameter;
  const std::optional<std::size_t> source = followed(index, parameter.type_from);
  if (!source) return in_column(parameter.types, parameter.lists_types, column);
  return choices_[*source].type ? std::vector{*choices_[*source].type} : types_of(*source, column);
}

std::vector<int> Combinations::formats_of(std::size_t index, std::size_t column) const {
  const operators::Parameter& parameter = *choices_[index].parameter;
  const std::optional<std::size_t> source = followed(index, parameter.format_from);
  if (!source) return in_column(parameter.formats, parameter.lists_formats, column);
  return choices_[*source].format ? std::vector{*choices_[*source].format} : formats_of(*source, column);
}

std::vector<int> Combinations::all_of(std::size_t index, bool formats) const {
  std::vector<int> all;
  for (const std::size_t column : columns_) {
    for (const int number : formats ? formats_of(index, column) : types_of(index, column)) {
      if (!has(all, number)) all.push_back(number);
    }
  }
  return all;
}

bool Combinations::fits(std::size_t index, std::size_t column) const {
  const auto allows = [](const std::vector<int>& numbers, std::optional<int> given) {
    return !given || numbers.empty() || has(numbers, *given);
  };
  return allows(types_of(index, column), choices_[index].type) &&
         allows(formats_of(index, column), choices_[index].format);
}

void Combinations::refuse(const YamlNode& launch) const {
  std::vector<std::string> given;
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    const TypeChoice& choice = choices_[i];
    for (const bool formats : {false, true}) {
      const std::optional<int> number = formats ? choice.format : choice.type;
      const std::vector<int> taken = all_of(i, formats);
      if (!number || taken.empty() || has(taken, *number)) continue;
      const auto name = formats ? format_name : type_name;
      choice.node.fail(fmt::format("'{}' is {}, but there {} takes {}", choice.parameter->name, name(*number),
                                   operator_type_, names_of(taken, name)));
    }
    if (choice.type) given.push_back(choice.parameter->name + " " + type_name(*choice.type));
  }
  std::vector<std::string> rows;
  for (const std::size_t column : columns_) {
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      const TypeChoice& choice = choices_[i];
      if (!choice.type) continue;
      cells.push_back(choice.parameter->name + " " + names_of(types_of(i, column), type_name, "|") +
                      (choice.format ? " " + names_of(formats_of(i, column), format_name, "|") : ""));
    }
    const std::string row = joined(cells, ", ");
    if (std::ranges::count(rows, row) == 0) rows.push_back(row);
  }
  if (rows.size() > combinations_shown) {
    rows[combinations_shown] = fmt::format("and {} more", rows.size() - combinations_shown);
    rows.resize(combinations_shown + 1);
  }
  launch.fail(fmt::format("{} does not take {} together; it takes:\n  {}", operator_type_, joined(given, ", "),
                          joined(rows, "\n  ")));
}

void Combinations::prefer(std::size_t index, int type) {
  if (choices_[index].type || vendor_type_numbered(type) == nullptr) return;
  choices_[index].type = type;
  std::vector<std::size_t> fitting = columns_;
  std::erase_if(fitting, [&](std::size_t column) { return !fits(index, column); });
  if (fitting.empty()) {
    choices_[index].type.reset();
  } else {
    columns_ = fitting;
  }
}

int Combinations::type(std::size_t index) const {
  const TypeChoice& choice = choices_[index];
  if (choice.type) return *choice.type;
  if (!choice.is_present)
    return types_of(index, column()).empty() ? ge::DT_UNDEFINED : types_of(index, column()).front();
  const std::vector<int> open = all_of(index, false);
  if (open.size() == 1 && vendor_type_numbered(open.front()) != nullptr) return open.front();
  choice.node.fail(fmt::format("{} does not infer a type that npusim has for '{}'; list it with its 'dtype'{}{}",
                               operator_type_, choice.parameter->name, open.empty() ? "" : ", one of ",
                               names_of(open, type_name)));
}

int Combinations::format(std::size_t index) const {
  const std::vector<int> formats = formats_of(index, column());
  return choices_[index].format.value_or(formats.empty() || has(formats, ge::FORMAT_ND) ? ge::FORMAT_ND
                                                                                        : formats.front());
}

}  // namespace npusim::cases
