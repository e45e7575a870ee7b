#pragma once

// How the program calls a user's entry point, and learns the types of its parameters and of its structs' fields.

#include <utility>

#include "ascendc/api/language.h"

namespace npusim::api {

struct NumberType {
  DType dtype = DType::Uint8;
  bool is_double = false;  // then `dtype` is Fp32

  constexpr std::size_t bytes() const { return is_double ? sizeof(double) : bytes_of(dtype); }
};

struct Layout {
  enum class Form : std::uint8_t { Number, Pointer, Struct };

  Form form = Form::Struct;
  NumberType type;
  bool is_array = false;
  Bytes bytes = 0;
};

class LayoutListener {
 public:
  virtual void parameter(Layout layout) = 0;
  virtual void begin_struct(const void* value, Bytes bytes) = 0;
  virtual void field(const char* path, Bytes offset, Layout layout) = 0;

 protected:
  ~LayoutListener() = default;
};

template <class T>
constexpr Layout layout_of() {
  using Element = std::remove_cv_t<std::remove_all_extents_t<T>>;
  Layout layout{.is_array = std::is_array_v<T>, .bytes = sizeof(T)};
  if constexpr (std::is_pointer_v<Element>) {
    layout.form = Layout::Form::Pointer;
  } else if constexpr (std::is_enum_v<Element>) {
    layout.form = Layout::Form::Number;
    layout.type = {dtype_of<std::underlying_type_t<Element>>()};
  } else if constexpr (std::is_arithmetic_v<Element> || AscendC::SupportType<Element, half, bfloat16_t>()) {
    layout.form = Layout::Form::Number;
    layout.type = std::is_same_v<Element, double> ? NumberType{DType::Fp32, true} : NumberType{dtype_of<Element>()};
  }
  return layout;
}

template <class Result, class... Parameters>
void describe_parameters(Result (*)(Parameters...), [[maybe_unused]] LayoutListener& listener) {
  (listener.parameter(layout_of<std::remove_reference_t<Parameters>>()), ...);
}

// `list_fields` takes the value, and a function to call with the path and address of each field.
template <class T, class ListFields>
void describe_struct(LayoutListener& listener, ListFields list_fields) {
  static T value{};
  listener.begin_struct(&value, sizeof(T));
  list_fields(value, [&]<class Member>(const char* path, Member* field) {
    const Bytes offset = reinterpret_cast<const volatile char*>(field) - reinterpret_cast<const char*>(&value);
    if (offset >= 0 && offset + sizeof(Member) <= sizeof(T)) listener.field(path, offset, layout_of<Member>());
  });
}

template <class T>
T value_at(const void* bytes) {
  alignas(T) unsigned char copy[sizeof(T)];
  __builtin_memcpy(copy, bytes, sizeof(T));
  return *reinterpret_cast<T*>(copy);
}

template <class Result, class... Parameters, std::size_t... positions>
void enter(Result (*entry)(Parameters...), [[maybe_unused]] const void* const* values,
           std::index_sequence<positions...>) {
  entry(value_at<std::remove_cvref_t<Parameters>>(values[positions])...);
}

template <class Result, class... Parameters>
void enter(Result (*entry)(Parameters...), const void* const* values) {
  enter(entry, values, std::index_sequence_for<Parameters...>());
}

}  // namespace npusim::api
