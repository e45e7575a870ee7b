#include "study/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "tiling/search.h"

namespace npusim {
namespace {

constexpr std::int64_t largest_range_end = std::int64_t{1} << 60;

[[noreturn]] void fail_as_too_large(double combinations) {
  throw InputError(
      fmt::format("--sweep has {:.0f} combinations, more than the limit of {}; sweep fewer values, or leave "
                  "it out to search",
                  combinations, max_sweep_combinations));
}

std::vector<std::string> range_values(const std::string& text) {
  std::vector<std::int64_t> parts;
  for (const std::string& piece : split(text, ':')) parts.push_back(parse_integer(piece).value_or(-1));
  if (parts.size() == 2) parts.push_back(1);
  if (parts.size() != 3 || parts[0] < 0 || parts[1] < parts[0] || parts[1] > largest_range_end || parts[2] < 1) {
    throw InputError(
        fmt::format("--sweep: {} is not a range; write first:last:step, such as 64:256:32", in_quotes(text)));
  }
  const std::int64_t count = (parts[1] - parts[0]) / parts[2] + 1;
  if (count > max_sweep_combinations) fail_as_too_large(count);
  std::vector<std::string> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = std::to_string(parts[0] + i * parts[2]);
  return values;
}

std::string key_of(const std::string& text) { return std::string(trimmed(text.substr(0, text.find('=')))); }

TilingAxis axis_of(const std::string& text, const std::vector<KeySpec>& keys, const TilingSpace& declared) {
  const auto equals = text.find('=');
  TilingAxis axis{find_spec(keys, key_of(text), "tiling key").name};
  if (equals == std::string::npos) {
    const auto found = std::ranges::find(declared, axis.key, &TilingAxis::key);
    if (found != declared.end()) return *found;
  } else if (text.find('=', equals + 1) != std::string::npos) {
    throw InputError(fmt::format("--sweep: {} has more than one key; give each its own --sweep", in_quotes(text)));
  }
  std::set<std::string> seen = {""};
  for (const std::string& piece : split(equals == std::string::npos ? "" : text.substr(equals + 1), ',')) {
    for (const std::string& value : piece.find(':') == std::string::npos ? std::vector{piece} : range_values(piece)) {
      if (seen.insert(value).second) axis.values.push_back(value);
    }
    if (std::ssize(axis.values) > max_sweep_combinations) fail_as_too_large(axis.values.size());
  }
  if (axis.values.empty()) throw InputError(fmt::format("--sweep: '{0}' has no values; write {0}=A,B", axis.key));
  return axis;
}

}  // namespace

TilingSpace take_swept_params(std::vector<std::string>& texts, const std::vector<KeySpec>& params) {
  const auto taken = std::ranges::stable_partition(texts, [&](const std::string& text) {
    return std::ranges::none_of(
        params, [&](const KeySpec& param) { return lower_case(param.name) == lower_case(key_of(text)); });
  });
  TilingSpace space = parse_sweep({taken.begin(), taken.end()}, params, {});
  texts.erase(taken.begin(), taken.end());
  return space;
}

TilingSpace parse_sweep(const std::vector<std::string>& texts, const std::vector<KeySpec>& keys,
                        const TilingSpace& declared) {
  TilingSpace space;
  for (const std::string& text : texts) {
    TilingAxis axis = axis_of(text, keys, declared);
    if (std::ranges::count(space, axis.key, &TilingAxis::key) > 0) {
      throw InputError(fmt::format("--sweep: '{}' is given twice", axis.key));
    }
    space.push_back(std::move(axis));
  }
  return space;
}

Assignments first_swept_values(const std::vector<std::string>& texts) {
  Assignments firsts;
  for (const std::string& text : texts) {
    const bool lists_values = text.find('=') != std::string::npos;
    firsts.emplace_back(key_of(text), lists_values ? axis_of(text, {{key_of(text)}}, {}).values.front() : "");
  }
  return firsts;
}

void check_sweep_size(const TilingSpace& space) {
  if (combination_count(space) > max_sweep_combinations) fail_as_too_large(combination_count(space));
}

}  // namespace npusim
