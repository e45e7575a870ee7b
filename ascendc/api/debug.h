#pragma once

// Printing and traps. They cost no cycles, but DumpTensor waits for the pipes, as it does on the device.

#include <initializer_list>

#include "ascendc/api/tensor.h"

namespace npusim::api {

struct Format {
  Format(const char* text, NPUSIM_CALLER) : text(text), line(line) {}

  const char* text;
  Line line;
};

// A value keeps its own type, so that %f prints a half, and a wrong conversion is a message rather than a crash.
struct Printed {
  enum class Kind : uint8_t { Signed, Unsigned, Real, Text };

  template <class T>
  Printed(const Element<T>& element) : Printed(static_cast<T>(element)) {}
  template <class T>
  Printed(const T& value) {
    if constexpr (std::is_convertible_v<T, const char*>) {
      kind = Kind::Text;
      text = value;
    } else if constexpr (std::is_pointer_v<std::decay_t<T>>) {
      bits = reinterpret_cast<std::uintptr_t>(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      kind = std::is_unsigned_v<T> ? Kind::Unsigned : Kind::Signed;
      bits = static_cast<uint64_t>(value);
    } else {
      kind = Kind::Real;
      real = static_cast<double>(value);
    }
  }

  Kind kind = Kind::Unsigned;
  uint64_t bits = 0;
  double real = 0;
  const char* text = nullptr;
};

NPUSIM_USES("effect") void print(Format format, std::initializer_list<Printed> values);
NPUSIM_USES("effect") void dump(const Operand& tensor, uint32_t tag, uint32_t count, Line line);
[[noreturn]] void trap(const char* reason, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class... Values>
void PRINTF(npusim::api::Format format, const Values&... values) {
  npusim::api::print(format, {npusim::api::Printed(values)...});
}

template <class Tensor>
void DumpTensor(const Tensor& tensor, uint32_t tag, uint32_t count, NPUSIM_CALLER) {
  npusim::api::dump(tensor.operand(), tag, count, line);
}

template <class Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t tag, uint32_t first, uint32_t count, NPUSIM_CALLER) {
  DumpTensor(tensor[first], tag, count, line);
}

inline void Trap(NPUSIM_CALLER) { npusim::api::trap("the kernel calls Trap", line); }

}  // namespace AscendC
