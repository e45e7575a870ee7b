#pragma once

// Printing and traps. They cost no cycles, but DumpTensor waits for the pipes, as it does on the device.

#include <initializer_list>

#include "ascendc/api/system.h"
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
// `row_length` is 0 for a single line. The text is in the form of the vendor's, which scripts read.
NPUSIM_USES("effect") void dump(const Operand& tensor, uint32_t tag, uint32_t count, uint32_t row_length, Line line);
NPUSIM_USES("effect") void dump_register(uint32_t& lanes, DType type, uint32_t tag, uint32_t count, Line line);
// What GetPhyAddr gave, in any memory.
Address locate_anywhere(const void* pointer);
[[noreturn]] void trap(const char* reason, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class... Values>
void PRINTF(npusim::api::Format format, const Values&... values) {
  npusim::api::print(format, {npusim::api::Printed(values)...});
}

template <class Tensor>
void DumpTensor(const Tensor& tensor, uint32_t tag, uint32_t count, NPUSIM_CALLER) {
  npusim::api::dump(tensor.operand(), tag, count, 0, line);
}
template <class Tensor, class Shape>
  requires requires(Shape shape) { shape.shapeDim; }
void DumpTensor(const Tensor& tensor, uint32_t tag, uint32_t count, const Shape& shape, NPUSIM_CALLER) {
  uint64_t elements = 1;
  for (int axis = 0; axis < shape.shapeDim; ++axis) elements *= shape.shape[axis];
  const uint32_t row_length = shape.shapeDim > 1 ? shape.shape[shape.shapeDim - 1] : 0;
  npusim::api::dump(tensor.operand(), tag, elements < count ? elements : count, row_length, line);
}

template <class Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t tag, uint32_t first, uint32_t count, NPUSIM_CALLER) {
  DumpTensor(tensor[first], tag, count, line);
}

// As on the device, it prints only if ASCENDC_TIME_STAMP_ON is defined.
inline void PrintTimeStamp([[maybe_unused]] uint32_t id) {
#ifdef ASCENDC_TIME_STAMP_ON
  PRINTF("descId is %u, timeStamp is %d.\n", id, GetSystemCycle());
#endif
}

inline void MetricsProfStart(NPUSIM_CALLER) {
  npusim::api::state_limit("the figures cover the whole launch, wherever profiling starts and stops", line);
}
inline void MetricsProfStop() {}

inline void Trap(NPUSIM_CALLER) { npusim::api::trap("the kernel calls Trap", line); }

}  // namespace AscendC
