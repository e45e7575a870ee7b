#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace npusim_operator {

// One of an operator's attributes, with its default or its value in a call.
struct Attribute {
  enum class Type : std::uint8_t { Int, Float, Bool, String };

  std::string name;
  Type type = Type::Int;
  int depth = 0;  // 1 for a list, 2 for a list of lists
  bool has_value = false;
  std::vector<std::int64_t> integers;  // flags too
  std::vector<float> reals;
  std::string text;
  std::vector<std::int64_t> list_lengths;  // at depth 2

  template <class T>
  void set(const T& value) {
    *this = {name};
    has_value = true;
    add(value);
  }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      type = Type::Float;
      reals.push_back(value);
    } else if constexpr (std::is_convertible_v<T, std::int64_t>) {
      type = std::is_same_v<T, bool> ? Type::Bool : Type::Int;
      integers.push_back(value);
    } else {
      type = Type::String;
      text = value;
    }
  }
  template <class T>
  void add(const std::vector<T>& values) {
    depth = 1;
    type = std::is_same_v<T, bool> ? Type::Bool : std::is_floating_point_v<T> ? Type::Float : Type::Int;
    for (const T value : values) add(value);
  }
  template <class T>
  void add(const std::vector<std::vector<T>>& lists) {
    for (const std::vector<T>& list : lists) {
      add(list);
      list_lengths.push_back(list.size());
    }
    depth = 2;
  }
};

}  // namespace npusim_operator
