#pragma once

// What npusim learns of the tiling structs of an operator's host code, so that it can declare them for the kernel, as
// the vendor's build does, and show the data by field.

#include <securec.h>

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

namespace npusim_operator {

struct StructRecord {
  struct Field {
    std::string type;
    std::string name;
    std::size_t count;           // 0 unless it is an array
    const StructRecord* nested;  // null unless its type is one of these
  };

  const char* name;
  const char* file;
  std::vector<Field> fields;
};

// `user` is an operator, or an operator, "_" and a tiling key.
bool register_struct(const char* user, const StructRecord& record);
void note_written(const void* buffer, const std::string& struct_name);

// After SetDataPtr, an object's fields lie in another buffer. That ends when a new object takes its place.
void move_fields(const void* object, std::size_t bytes, void* buffer);
void forget_moves(const void* object);
void* moved_place(const void* field);

template <class T>
T& place(T& field) {
  return *static_cast<T*>(moved_place(&field));
}

template <class T>
constexpr T fresh(const void* object) {
  if (!__builtin_is_constant_evaluated()) forget_moves(object);
  return T();
}

template <class T>
std::string name_of() {
  const std::string signature = __PRETTY_FUNCTION__;  // "... [T = name]"
  const std::size_t first = signature.find("T = ") + 4;
  return signature.substr(first, signature.size() - 1 - first);
}

template <class T, class = void>
constexpr const StructRecord* record_of = nullptr;
template <class T>
constexpr const StructRecord* record_of<T, std::void_t<decltype(T::npusim_record)>> = &T::npusim_record;

// The kernel knows none of the host's aliases and enumerations.
template <class T>
bool note_field(StructRecord& record, const char* name, std::size_t count) {
  if constexpr (std::is_enum_v<T>) {
    return note_field<std::underlying_type_t<T>>(record, name, count);
  } else {
    record.fields.push_back({name_of<T>(), name, count, record_of<T>});
    return true;
  }
}

}  // namespace npusim_operator

namespace optiling {

// Any tiling struct, for functions that take them all.
class TilingDef {
 public:
  std::size_t GetDataSize() const { return bytes; }
  void SaveToBuffer(void* buffer, std::size_t capacity) const {
    npusim_operator::note_written(buffer, name);
    if (capacity >= bytes) __builtin_memmove(buffer, npusim_operator::moved_place(object), bytes);
  }

  const void* object = nullptr;
  std::size_t bytes = 0;
  const char* name = "";
};

}  // namespace optiling
