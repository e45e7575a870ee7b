#include "cases/numbers.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "kernels/tensor_values.h"

namespace npusim::cases {
namespace {

bool is_signed(DType type) {
  return type == DType::Int8 || type == DType::Int16 || type == DType::Int32 || type == DType::Int64;
}

// A little over the largest of each type, as people round it upwards.
double largest_of(NumberType type) {
  return type.is_double ? std::numeric_limits<double>::max() : type.dtype == DType::Fp16 ? 65519 : 3.41e38;
}

double real_in(const YamlNode& node, NumberType type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::string word = lower_case(node.text());
  if (word == ".inf" || word == "inf") return infinity;
  if (word == "-.inf" || word == "-inf") return -infinity;
  if (word == ".nan" || word == "nan") return std::nan("");
  return node.real(-largest_of(type), largest_of(type));
}

}  // namespace

KeySpec key_of(std::string name, NumberType type) {
  KeySpec key{.name = std::move(name)};
  if (is_floating(type.dtype)) {
    key.type = KeySpec::Type::Real;
  } else if (type.dtype == DType::Bool) {
    key.type = KeySpec::Type::Flag;
  } else {
    const std::int64_t value_bits = std::min<std::int64_t>(bits_of(type.dtype) - (is_signed(type.dtype) ? 1 : 0), 63);
    key.max = INT64_MAX >> (63 - value_bits);
    key.min = is_signed(type.dtype) ? -key.max - 1 : 0;
  }
  return key;
}

double checked_real(const Settings& tiling, const std::string& key, NumberType type) {
  const double value = tiling.real(key);
  if (!std::isfinite(value) || std::abs(value) <= largest_of(type)) return value;
  throw InputError(
      fmt::format("tiling key '{}' is {}; expected {} to {}", key, value, -largest_of(type), largest_of(type)));
}

Settings::Value number_in(const YamlNode& node, NumberType type) {
  if (is_floating(type.dtype)) return real_in(node, type);
  // Structs often keep a flag in an integer.
  const std::string word = lower_case(node.text());
  if (type.dtype == DType::Bool || word == "true" || word == "false") return std::int64_t{node.flag() ? 1 : 0};
  const KeySpec key = key_of("", type);
  return node.integer(key.min, key.max);
}

std::string encoded(const Settings::Value& value, NumberType type) {
  std::string bytes(type.bytes(), '\0');
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    std::memcpy(bytes.data(), whole, bytes.size());
  } else if (type.is_double) {
    std::memcpy(bytes.data(), &std::get<double>(value), bytes.size());
  } else {
    encode_values(type.dtype, {&std::get<double>(value), 1},
                  {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
  }
  return bytes;
}

Settings::Value decoded(std::string_view bytes, NumberType type) {
  std::int64_t bits = 0;
  std::memcpy(&bits, bytes.data(), type.bytes());
  if (type.is_double) return std::bit_cast<double>(bits);
  if (is_floating(type.dtype)) {
    return decode_values(type.dtype, {reinterpret_cast<const std::uint8_t*>(bytes.data()), type.bytes()}).front();
  }
  const std::int64_t unused = 64 - bits_of(type.dtype);
  return is_signed(type.dtype) ? bits << unused >> unused : bits;
}

std::string encoded_number(const YamlNode& node, NumberType type) { return encoded(number_in(node, type), type); }

std::vector<const YamlNode*> numbers_in(const YamlNode& list) {
  std::vector<const YamlNode*> numbers;
  for (const YamlNode& item : list.items()) {
    const std::vector<const YamlNode*> inner = item.is_list() ? numbers_in(item) : std::vector{&item};
    numbers.insert(numbers.end(), inner.begin(), inner.end());
  }
  return numbers;
}

std::string encoded_numbers(const YamlNode& list, NumberType type) {
  std::string bytes;
  for (const YamlNode* number : numbers_in(list)) bytes += encoded_number(*number, type);
  return bytes;
}

}  // namespace npusim::cases
