#pragma once

// The elementwise calls that only Ascend 950's library has. None needs its tmp tensor.

#include "ascendc/api/vector_950.h"
#include "ascendc/lib/elementwise.h"

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_CONFIG(Name, NAME, ...) \
  struct Name##Config {                \
    bool isReuseSource = false;        \
    __VA_ARGS__                        \
  };                                   \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
#define NPUSIM_HEAD(Name, NAME, ...)                                           \
  template <const Name##Config& config = DEFAULT_##NAME##_CONFIG, __VA_ARGS__> \
  void Name
#define NPUSIM_WITH_TMP(Name, NAME, types, operands, ...) \
  NPUSIM_CONFIG(Name, NAME)                               \
  NPUSIM_LIBRARY_CALL(                                    \
      (NPUSIM_HEAD(Name, NAME, NPUSIM_OPEN types)), operands, (uint32_t count), static_cast<void>(tmp); __VA_ARGS__)
#define NPUSIM_TYPE npusim::api::dtype_of<T>()

NPUSIM_WITH_TMP(Rint, RINT, (class T), (const LocalTensor<T>& dst, const LocalTensor<T>& src),
                NPUSIM_TAKES(Rint, T, half, float);
                NPUSIM_LANEWISE(Rint, Truncate, dst, NPUSIM_TYPE, {src}, {}, {},
                                static_cast<uint8_t>(RoundMode::CAST_RINT)))
NPUSIM_WITH_TMP(Fma, FMA, (class T),
                (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                 const LocalTensor<T>& src2),
                NPUSIM_TAKES(Fma, T, half, float);
                NPUSIM_LANEWISE(Fma, Fma, dst, NPUSIM_TYPE, {src0}, {src1}, {src2}))
NPUSIM_WITH_TMP(SinCos, SINCOS, (class T),
                (const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src),
                NPUSIM_TAKES(SinCos, T, half, float);
                npusim::api::library::sines_and_cosines(sines, cosines, src, count))

#define NPUSIM_TEST(Name)                         \
  NPUSIM_TAKES(Name, T, half, bfloat16_t, float); \
  NPUSIM_TAKES(the result of Name, U, bool, T);   \
  NPUSIM_LANEWISE(Name, Name, dst, NPUSIM_TYPE, {src})
NPUSIM_WITH_TMP(IsNan, IS_NAN, (class U, class T), (const LocalTensor<U>& dst, const LocalTensor<T>& src),
                NPUSIM_TEST(IsNan))
NPUSIM_WITH_TMP(IsInf, IS_INF, (class U, class T), (const LocalTensor<U>& dst, const LocalTensor<T>& src),
                NPUSIM_TEST(IsInf))
template <class T, class U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count) {
  NPUSIM_TEST(IsFinite);
}
#undef NPUSIM_TEST

NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void Hypot),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1),
                    (uint32_t count = UINT32_MAX), static_cast<void>(tmp);
                    NPUSIM_TAKES(Hypot, T, half, bfloat16_t, float); if (count == UINT32_MAX) count = src0.GetSize();
                    NPUSIM_LANEWISE(Hypot, Hypot, dst, NPUSIM_TYPE, {src0}, {src1}))

#define NPUSIM_BITWISE(Name, NAME, Function, second, ...)                                \
  NPUSIM_CONFIG(Name, NAME)                                                              \
  NPUSIM_HEAD(Name, NAME, class T)(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
                                   NPUSIM_OPEN second uint32_t count) {                  \
    NPUSIM_TAKES(Name, T, NPUSIM_INTEGERS);                                              \
    NPUSIM_LANEWISE(Name, Function, dst, NPUSIM_TYPE, {src}, __VA_ARGS__);               \
  }
#define NPUSIM_LOGICAL(Name, NAME, second, ...)                                                   \
  NPUSIM_CONFIG(Name, NAME)                                                                       \
  NPUSIM_HEAD(Name, NAME, class U, class T)(const LocalTensor<U>& dst, const LocalTensor<T>& src, \
                                            NPUSIM_OPEN second uint32_t count) {                  \
    NPUSIM_TAKES(Name, T, bool, NPUSIM_NUMBERS);                                                  \
    NPUSIM_TAKES(the result of Name, U, bool);                                                    \
    NPUSIM_LANEWISE(Name, Name, dst, NPUSIM_TYPE, {src}, __VA_ARGS__);                            \
  }
#define NPUSIM_OTHER (const LocalTensor<T>& other, )
NPUSIM_BITWISE(BitwiseAnd, BITWISE_AND, And, NPUSIM_OTHER, {other})
NPUSIM_BITWISE(BitwiseOr, BITWISE_OR, Or, NPUSIM_OTHER, {other})
NPUSIM_BITWISE(BitwiseXor, BITWISE_XOR, Xor, NPUSIM_OTHER, {other})
NPUSIM_BITWISE(BitwiseNot, BITWISE_NOT, Not, ())
NPUSIM_LOGICAL(LogicalAnd, LOGICAL_AND, NPUSIM_OTHER, {other})
NPUSIM_LOGICAL(LogicalOr, LOGICAL_OR, NPUSIM_OTHER, {other})
NPUSIM_LOGICAL(LogicalXor, LOGICAL_XOR, NPUSIM_OTHER, {other})
NPUSIM_LOGICAL(LogicalNot, LOGICAL_NOT, ())
#undef NPUSIM_OTHER
#undef NPUSIM_LOGICAL
#undef NPUSIM_BITWISE

#define NPUSIM_LOGICAL_SCALAR(Name, NAME, Function)                                                                   \
  NPUSIM_CONFIG(Name, NAME, int8_t scalarTensorIndex = 1;)                                                            \
  NPUSIM_HEAD(Name, NAME, class U, class Left, class Right)(const LocalTensor<U>& dst, const Left& left,              \
                                                            const Right& right, uint32_t count) {                     \
    NPUSIM_TAKES(the result of Name, U, bool);                                                                        \
    npusim::api::lanewise(                                                                                            \
        npusim::api::with_scalar(#Name, npusim::api::Lanewise::Function, dst, left, right, config.scalarTensorIndex), \
        npusim::api::Lanes::first(count));                                                                            \
  }
NPUSIM_LOGICAL_SCALAR(LogicalAnds, LOGICAL_ANDS, LogicalAnd)
NPUSIM_LOGICAL_SCALAR(LogicalOrs, LOGICAL_ORS, LogicalOr)
#undef NPUSIM_LOGICAL_SCALAR

NPUSIM_CONFIG(Clamp, CLAMP)
NPUSIM_HEAD(Clamp, CLAMP, class T, class Low, class High)(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                                          const Low& low, const High& high, uint32_t count) {
  using npusim::api::lane_source;
  NPUSIM_TAKES(Clamp, T, NPUSIM_NUMBERS);
  NPUSIM_LANEWISE(Clamp, Clamp, dst, NPUSIM_TYPE, {src}, lane_source<T>(low), lane_source<T>(high));
}
// NOLINTEND(bugprone-macro-parentheses)

template <class T, class Chosen, class Other, class Condition>
void Where(const LocalTensor<T>& dst, const Chosen& chosen, const Other& other, const LocalTensor<Condition>& condition,
           uint32_t count) {
  using npusim::api::lane_source;
  NPUSIM_TAKES(Where, T, bool, NPUSIM_NUMBERS);
  NPUSIM_TAKES(the condition of Where, Condition, bool);
  NPUSIM_LANEWISE(Where, Where, dst, NPUSIM_TYPE, lane_source<T>(chosen), lane_source<T>(other), {condition});
}

#undef NPUSIM_TYPE
#undef NPUSIM_WITH_TMP
#undef NPUSIM_HEAD
#undef NPUSIM_CONFIG

}  // namespace AscendC
