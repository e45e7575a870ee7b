#include "cli/command.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace npusim::cli {
namespace {

// An unset shell variable must not silently stand for the default.
auto store_text(const std::string& name, std::string& target) {
  return [name, &target](const std::string& text) {
    if (text.empty()) throw InputError(fmt::format("{} is empty", name));
    target = text;
  };
}

template <class Number, class Parse>
auto store_number(const std::string& name, Number& target, Number min, Number max, const char* what, Parse parse) {
  return [=, &target](const std::string& text) {
    const auto value = parse(text);
    if (!value || *value < min || *value > max)
      throw InputError(fmt::format("{} is {}; expected {} from {} to {}", name, in_quotes(text), what, min, max));
    target = *value;
  };
}

}  // namespace

void Options::add(Option option) {
  option.heading = heading_;
  options_.push_back(std::move(option));
}

void Options::flag(std::string name, bool& target, std::string help) {
  add({std::move(name), "", std::move(help), "", Arity::Flag, [&target](const std::string&) { target = true; }});
}

void Options::text(std::string name, std::string value_name, std::string& target, std::string help) {
  auto store = store_text(name, target);
  add({std::move(name), std::move(value_name), std::move(help), "", Arity::Optional, store});
}

void Options::required(std::string name, std::string value_name, std::string& target, std::string help) {
  auto store = store_text(name, target);
  add({std::move(name), std::move(value_name), std::move(help), "", Arity::Required, store});
}

void Options::repeated(std::string name, std::string value_name, std::vector<std::string>& target, std::string help) {
  auto store = [&target](const std::string& text) { target.push_back(text); };
  add({std::move(name), std::move(value_name), std::move(help), "", Arity::Repeated, store});
}

void Options::choice(std::string name, std::vector<std::string> choices, std::string& target, std::string help) {
  std::string value_name = joined(choices, "|");
  auto store = [name, choices = std::move(choices), &target](const std::string& text) {
    target = lower_case(trimmed(text));
    if (std::ranges::find(choices, target) == choices.end())
      throw InputError(fmt::format("{} is {}; {}", name, in_quotes(text), suggestion(target, choices)));
  };
  add({std::move(name), std::move(value_name), std::move(help), "", Arity::Optional, store});
}

void Options::integer(std::string name, std::int64_t& target, std::int64_t min, std::int64_t max, std::string help) {
  auto store = store_number(name, target, min, max, "an integer", parse_integer);
  add({std::move(name), "N", std::move(help), "", Arity::Optional, store});
}

void Options::real(std::string name, double& target, double min, double max, std::string help) {
  auto store = store_number(name, target, min, max, "a number", parse_real);
  add({std::move(name), "X", std::move(help), "", Arity::Optional, store});
}

}  // namespace npusim::cli
