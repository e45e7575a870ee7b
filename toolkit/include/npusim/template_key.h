#pragma once

// The packing of template tiling keys, for the host that makes one and for npusim, which takes it apart.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace npusim_operator {

struct TemplateParameter {
  using Values = std::vector<std::uint64_t>;

  // `numbers` are a mode and then values (1), or a count of ranges and their ends (0), or both (2).
  static TemplateParameter listed(std::string name, std::uint64_t bits, const Values& numbers) {
    TemplateParameter parameter{std::move(name), bits};
    const bool has_ranges = numbers.size() > 1 && numbers[0] != 1;
    std::size_t next = has_ranges ? 2 : 1;
    for (std::uint64_t left = has_ranges ? numbers[1] : 0; left > 0 && next + 1 < numbers.size(); --left, next += 2) {
      parameter.ranges.emplace_back(numbers[next], numbers[next + 1]);
    }
    for (; next < numbers.size() && numbers[0] != 0; ++next)
      parameter.ranges.emplace_back(numbers[next], numbers[next]);
    return parameter;
  }

  std::optional<std::uint64_t> code_of(std::uint64_t value) const {
    std::uint64_t before = 0;
    for (const auto& [first, last] : ranges) {
      if (first <= value && value <= last) return before + value - first;
      before += last - first + 1;
    }
    return ranges.empty() ? std::optional(value) : std::nullopt;
  }

  std::optional<std::uint64_t> value_of(std::uint64_t code) const {
    for (const auto& [first, last] : ranges) {
      if (code <= last - first) return first + code;
      code -= last - first + 1;
    }
    return ranges.empty() ? std::optional(code) : std::nullopt;
  }

  std::string name;
  std::uint64_t bits = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;  // none if a value is its own code
};

struct TemplateKey {
  static constexpr std::uint64_t invalid = UINT64_MAX;
  static constexpr std::uint64_t key_bits = 64;

  std::uint64_t encode(const TemplateParameter::Values& values) const {
    std::uint64_t key = 0;
    std::uint64_t shift = 0;
    for (std::size_t i = 0; i < std::min(values.size(), parameters.size()); shift += parameters[i++].bits) {
      const std::optional<std::uint64_t> code = parameters[i].code_of(values[i]);
      if (!code || shift + parameters[i].bits > key_bits) {
        std::fprintf(stderr, "GET_TPL_TILING_KEY: %s is %s, which %s\n", parameters[i].name.c_str(),
                     std::to_string(values[i]).c_str(), code ? "passes the key's 64 bits" : "is not declared");
        return invalid;
      }
      key |= *code << shift % key_bits;
    }
    return key;
  }

  // Nothing if no values give this key.
  std::optional<TemplateParameter::Values> decode(std::uint64_t key) const {
    TemplateParameter::Values values;
    for (const TemplateParameter& parameter : parameters) {
      const std::uint64_t rest = parameter.bits < key_bits ? key >> parameter.bits : 0;
      const std::optional<std::uint64_t> value = parameter.value_of(key - (rest << parameter.bits % key_bits));
      if (!value) return std::nullopt;
      values.push_back(*value);
      key = rest;
    }
    return key == 0 ? std::optional(values) : std::nullopt;
  }

  std::vector<TemplateParameter> parameters;
};

}  // namespace npusim_operator
