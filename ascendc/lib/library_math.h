#pragma once

// The library's elementwise functions. Each expands into several vector instructions, and needs working space: the
// `tmp` tensor if there is one, or else the UB that no buffer has taken.

#include <initializer_list>

#include "ascendc/api/pipe.h"
#include "ascendc/api/vector_arithmetic.h"

namespace npusim::api {

enum class MathFunction : uint8_t {
  Sigmoid,
  Swish,  // x * sigmoid(beta * x)
  Gelu,
  Tanh,
  Sin,
  Cos,
  Atan,
  Log,
  Log2,
  Log10,
  Floor,
  Ceil,
  Round,
  Trunc,
  Sign,
  Power,
};

// A tensor, or the same number in every lane.
struct MathInput {
  MathInput() = default;
  template <class T>
  MathInput(const AscendC::LocalTensor<T>& source) : tensor(source.operand()), is_tensor(true) {}
  MathInput(float value) : number(value) {}

  Operand tensor;
  float number = 0;
  bool is_tensor = false;
};

struct MathCall {
  MathFunction function;
  Operand dst;
  MathInput x;
  MathInput y;  // Power's exponent, or Swish's beta
  int64_t count;
  Region tmp;  // unbound if the call gives none
};

NPUSIM_USES("vector") void math_call(const MathCall& call, Line line);

// `tmp` if it has `least` bytes, or else the spare UB. Ends the launch if neither has.
Region working_space(const Region& tmp, Bytes least, std::initializer_list<Operand> operands, Line line);

template <class T>
void math(MathFunction function, const AscendC::LocalTensor<T>& dst, MathInput x, MathInput y, int64_t count,
          const Region& tmp, Line line) {
  static_assert(AscendC::SupportType<T, half, float>(), "npusim supports this library call for half and float only");
  math_call({function, dst.operand(), x, y, count, tmp}, line);
}

}  // namespace npusim::api

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
// The four endings of a call: with or without `tmp`, and with or without a count.
#define NPUSIM_MATH_FORMS(Name, Function, x, y, all, ...)                                                             \
  template <class T, bool isReuseSource = false, bool highPrecision = false>                                          \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<uint8_t>& tmp, uint32_t count, NPUSIM_CALLER) { \
    npusim::api::math(npusim::api::MathFunction::Function, dst, x, y, count, tmp.region(), line);                     \
  }                                                                                                                   \
  template <class T, bool isReuseSource = false, bool highPrecision = false>                                          \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<uint8_t>& tmp, NPUSIM_CALLER) {                 \
    npusim::api::math(npusim::api::MathFunction::Function, dst, x, y, all.GetSize(), tmp.region(), line);             \
  }                                                                                                                   \
  template <class T, bool isReuseSource = false, bool highPrecision = false>                                          \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, uint32_t count, NPUSIM_CALLER) {                                  \
    npusim::api::math(npusim::api::MathFunction::Function, dst, x, y, count, {}, line);                               \
  }                                                                                                                   \
  template <class T, bool isReuseSource = false, bool highPrecision = false>                                          \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, NPUSIM_CALLER) {                                                  \
    npusim::api::math(npusim::api::MathFunction::Function, dst, x, y, all.GetSize(), {}, line);                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define NPUSIM_MATH(Name, Function) NPUSIM_MATH_FORMS(Name, Function, src, 1.0F, src, const LocalTensor<T>& src)
NPUSIM_MATH(Sigmoid, Sigmoid)
NPUSIM_MATH(Silu, Swish)
NPUSIM_MATH(Gelu, Gelu)
NPUSIM_MATH(Tanh, Tanh)
NPUSIM_MATH(Sin, Sin)
NPUSIM_MATH(Cos, Cos)
NPUSIM_MATH(Atan, Atan)
NPUSIM_MATH(Log, Log)
NPUSIM_MATH(Log2, Log2)
NPUSIM_MATH(Log10, Log10)
NPUSIM_MATH(Floor, Floor)
NPUSIM_MATH(Ceil, Ceil)
NPUSIM_MATH(Round, Round)
NPUSIM_MATH(Rint, Round)
NPUSIM_MATH(Trunc, Trunc)
NPUSIM_MATH(Sign, Sign)
NPUSIM_MATH_FORMS(Power, Power, base, exponent, base, const LocalTensor<T>& base, const LocalTensor<T>& exponent)
NPUSIM_MATH_FORMS(Power, Power, base, static_cast<float>(exponent), base, const LocalTensor<T>& base,
                  npusim::api::Scalar<T> exponent)
NPUSIM_MATH_FORMS(Power, Power, static_cast<float>(base), exponent, exponent, npusim::api::Scalar<T> base,
                  const LocalTensor<T>& exponent)
#undef NPUSIM_MATH
#undef NPUSIM_MATH_FORMS

template <class T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, npusim::api::Scalar<T> beta,
           NPUSIM_CALLER) {
  npusim::api::math(npusim::api::MathFunction::Swish, dst, src, static_cast<float>(beta), count, {}, line);
}

#define NPUSIM_CLAMP(Name, Instruction)                                                                         \
  template <class T, bool isReuseSource = false>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Scalar<T> limit, uint32_t count, \
            NPUSIM_CALLER) {                                                                                    \
    Instruction(dst, src, limit, count, line);                                                                  \
  }                                                                                                             \
  template <class T, bool isReuseSource = false>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*tmp*/,          \
            npusim::api::Scalar<T> limit, uint32_t count, NPUSIM_CALLER) {                                      \
    Instruction(dst, src, limit, count, line);                                                                  \
  }
NPUSIM_CLAMP(ClampMin, Maxs)
NPUSIM_CLAMP(ClampMax, Mins)
#undef NPUSIM_CLAMP

}  // namespace AscendC
