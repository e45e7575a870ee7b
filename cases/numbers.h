#pragma once

// Numbers from a case file, as the bytes of a C++ type.

#include <string>
#include <vector>

#include "base/yaml.h"
#include "sim/isa/dtype.h"
#include "tiling/settings.h"

namespace npusim::cases {

struct NumberType {
  DType dtype = DType::Uint8;
  bool is_double = false;  // then `dtype` is Fp32

  // From a dtype's name, or "fp64".
  static NumberType named(std::string_view name) {
    return name == "fp64" ? NumberType{DType::Fp32, true} : NumberType{parse_dtype(name).value()};
  }
  constexpr std::size_t bytes() const { return is_double ? sizeof(double) : bytes_of(dtype); }
};

// Each throws InputError if a number does not fit the type.
Settings::Value number_in(const YamlNode& node, NumberType type);
// Throws InputError if the type cannot hold it.
double checked_real(const Settings& tiling, const std::string& key, NumberType type);
std::string encoded_number(const YamlNode& node, NumberType type);
std::string encoded_numbers(const YamlNode& list, NumberType type);

// The items of a list, and of the lists in it.
std::vector<const YamlNode*> numbers_in(const YamlNode& list);

std::string encoded(const Settings::Value& value, NumberType type);
Settings::Value decoded(std::string_view bytes, NumberType type);

// A tiling key that takes the type's values.
KeySpec key_of(std::string name, NumberType type);

}  // namespace npusim::cases
