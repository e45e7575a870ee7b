#pragma once

// The bounds-checked C functions that host code uses. Each fails, and copies nothing, if the result would not fit.

#include <cstdarg>
#include <cstdio>
#include <cstring>

using errno_t = int;

#define EOK 0
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL

namespace npusim_securec {

inline errno_t check(const void* to, std::size_t room, const void* from, std::size_t bytes) {
  constexpr errno_t invalid = 22, out_of_range = 34;
  return to == nullptr || from == nullptr ? invalid : room == 0 || bytes > room ? out_of_range : EOK;
}

}  // namespace npusim_securec

inline errno_t memmove_s(void* to, std::size_t room, const void* from, std::size_t bytes) {
  const errno_t error = npusim_securec::check(to, room, from, bytes);
  if (error == EOK) std::memmove(to, from, bytes);
  return error;
}

inline errno_t memcpy_s(void* to, std::size_t room, const void* from, std::size_t bytes) {
  return memmove_s(to, room, from, bytes);
}

inline errno_t memset_s(void* to, std::size_t room, int value, std::size_t bytes) {
  const errno_t error = npusim_securec::check(to, room, to, bytes);
  if (error == EOK) std::memset(to, value, bytes);
  return error;
}

inline errno_t strcpy_s(char* to, std::size_t room, const char* from) {
  return memmove_s(to, room, from, std::strlen(from) + 1);
}

inline errno_t strcat_s(char* to, std::size_t room, const char* from) {
  const std::size_t used = strnlen(to, room);
  return strcpy_s(to + used, room - used, from);
}

inline int vsprintf_s(char* to, std::size_t room, const char* format, std::va_list values) {
  const int length = std::vsnprintf(to, room, format, values);
  return length >= 0 && static_cast<std::size_t>(length) < room ? length : -1;
}

inline int vsnprintf_s(char* to, std::size_t room, std::size_t most, const char* format, std::va_list values) {
  return vsprintf_s(to, most < room ? most + 1 : room, format, values);
}

inline int sprintf_s(char* to, std::size_t room, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int length = vsprintf_s(to, room, format, values);
  va_end(values);
  return length;
}

inline int snprintf_s(char* to, std::size_t room, std::size_t most, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(to, room, most, format, values);
  va_end(values);
  return length;
}
