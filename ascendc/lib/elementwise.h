#pragma once

// The library's maths and activations, which work element by element.

#include "ascendc/lib/declare.h"

namespace npusim::api::library {

using scratch::Function;

struct Elementwise {
  Function function;
  Tensor dst;
  Input x;
  Input y;  // the second source
  int64_t count;
  Tensor tmp;
  float parameter = 0;      // beta, a limit, a factor, or how many terms or passes
  bool is_precise = false;  // half goes through float; Tanh keeps its digits near zero; Fmod works in passes
};

NPUSIM_USES("vector") void elementwise(const Elementwise& call);
NPUSIM_USES("vector")
void sines_and_cosines(const Tensor& sines, const Tensor& cosines, const Tensor& src, int64_t count);
// For a call that only later chips have.
void refuse(const char* name);

}  // namespace npusim::api::library

namespace AscendC {

enum class AtanAlgo : uint8_t { TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION };
enum class CosAlgo : uint8_t { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class SinAlgo : uint8_t { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
enum class ErfAlgo : uint8_t { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class FmodAlgo : uint8_t { NORMAL, ITERATION_COMPENSATION };
enum class PowerAlgo : uint8_t { INTRINSIC, DOUBLE_FLOAT_TECH };
enum class TanhAlgo : uint8_t { INTRINSIC, SUBSECTION_COMPENSATION };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_CONFIG(Name, usual) \
  struct Name##Config {            \
    Name##Algo algo{};             \
  };                               \
  inline constexpr Name##Config usual;
NPUSIM_CONFIG(Atan, defaultAtanConfig)
NPUSIM_CONFIG(Cos, defaultCosConfig)
NPUSIM_CONFIG(Sin, defaultSinConfig)
NPUSIM_CONFIG(Erf, defaultErfConfig)
NPUSIM_CONFIG(Power, defaultPowerConfig)
NPUSIM_CONFIG(Tanh, DEFAULT_TANH_CONFIG)
#undef NPUSIM_CONFIG

inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
struct FmodConfig {
  FmodAlgo algo = FmodAlgo::NORMAL;
  uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG;

#define NPUSIM_RUN(Name, types, ...)        \
  NPUSIM_TAKES(Name, T, NPUSIM_OPEN types); \
  npusim::api::library::elementwise({npusim::api::library::Function::Name, dst, __VA_ARGS__})
#define NPUSIM_REAL (half, float)
#define NPUSIM_USUAL (template <class T, bool isReuseSource = false>)
#define NPUSIM_CONFIGURED(Name, usual) \
  (template <class T, bool isReuseSource = false, const Name##Config& config = usual>)

// The forms that end in a count, with and without `tmp`. After `inputs`, which are x and y, come the optional fields.
#define NPUSIM_COUNTED(Name, head, types, sources, inputs, ...)                                       \
  NPUSIM_LIBRARY_CALL((NPUSIM_OPEN head void Name), (const LocalTensor<T>& dst, NPUSIM_OPEN sources), \
                      (uint32_t count), NPUSIM_RUN(Name, types, NPUSIM_OPEN inputs, count, tmp, __VA_ARGS__))
// Those, and the two that take the whole of the tensor `all`.
#define NPUSIM_ALL_FORMS(Name, head, types, sources, inputs, all, ...)                                          \
  NPUSIM_COUNTED(Name, head, types, sources, inputs, __VA_ARGS__)                                               \
  NPUSIM_OPEN head void Name(const LocalTensor<T>& dst, NPUSIM_OPEN sources, const LocalTensor<uint8_t>& tmp) { \
    NPUSIM_RUN(Name, types, NPUSIM_OPEN inputs, all.GetSize(), tmp, __VA_ARGS__);                               \
  }                                                                                                             \
  NPUSIM_OPEN head void Name(const LocalTensor<T>& dst, NPUSIM_OPEN sources) {                                  \
    NPUSIM_RUN(Name, types, NPUSIM_OPEN inputs, all.GetSize(), {}, __VA_ARGS__);                                \
  }
#define NPUSIM_ONE (const LocalTensor<T>& src)
#define NPUSIM_TWO (const LocalTensor<T>& src0, const LocalTensor<T>& src1)
#define NPUSIM_MATH(Name, head, ...) NPUSIM_ALL_FORMS(Name, head, NPUSIM_REAL, NPUSIM_ONE, (src, {}), src, __VA_ARGS__)
#define NPUSIM_COUNTED_MATH(Name, head, ...) NPUSIM_COUNTED(Name, head, NPUSIM_REAL, NPUSIM_ONE, (src, {}), __VA_ARGS__)

NPUSIM_MATH(Acos, NPUSIM_USUAL)
NPUSIM_MATH(Acosh, NPUSIM_USUAL)
NPUSIM_MATH(Asin, NPUSIM_USUAL)
NPUSIM_MATH(Asinh, NPUSIM_USUAL)
NPUSIM_MATH(Atan, NPUSIM_CONFIGURED(Atan, defaultAtanConfig))
NPUSIM_MATH(Atanh, NPUSIM_USUAL)
NPUSIM_MATH(Cos, NPUSIM_CONFIGURED(Cos, defaultCosConfig))
NPUSIM_MATH(Cosh, NPUSIM_USUAL)
NPUSIM_MATH(Erf, NPUSIM_CONFIGURED(Erf, defaultErfConfig))
NPUSIM_MATH(Erfc, NPUSIM_USUAL)
NPUSIM_MATH(Frac, NPUSIM_USUAL)
NPUSIM_MATH(Log2, NPUSIM_USUAL)
NPUSIM_MATH(Sigmoid, NPUSIM_USUAL)
NPUSIM_ALL_FORMS(Sign, NPUSIM_USUAL, (half, float NPUSIM_ON_950(, int64_t)), NPUSIM_ONE, (src, {}), src)
NPUSIM_MATH(Sin, NPUSIM_CONFIGURED(Sin, defaultSinConfig))
NPUSIM_MATH(Sinh, NPUSIM_USUAL)
NPUSIM_MATH(Tan, NPUSIM_USUAL)
NPUSIM_MATH(Tanh, NPUSIM_CONFIGURED(Tanh, DEFAULT_TANH_CONFIG), 0, config.algo == TanhAlgo::SUBSECTION_COMPENSATION)
NPUSIM_MATH(Trunc, NPUSIM_USUAL)
NPUSIM_COUNTED_MATH(Ceil, NPUSIM_USUAL)
NPUSIM_COUNTED_MATH(Digamma, NPUSIM_USUAL)
NPUSIM_COUNTED_MATH(Exp, (template <class T, uint8_t taylorExpandLevel, bool isReuseSource = false>), taylorExpandLevel)
NPUSIM_COUNTED_MATH(Floor, NPUSIM_USUAL)
NPUSIM_COUNTED_MATH(Lgamma, NPUSIM_USUAL)
NPUSIM_COUNTED_MATH(Round, NPUSIM_USUAL)

#define NPUSIM_GELU(Name)                                                                                      \
  NPUSIM_COUNTED_MATH(Name, (template <class T, bool highPrecision = false, bool highPerformance = false>), 0, \
                      highPrecision)
NPUSIM_GELU(Gelu)
NPUSIM_GELU(FasterGelu)
NPUSIM_GELU(FasterGeluV2)

NPUSIM_ALL_FORMS(Fmod, NPUSIM_CONFIGURED(Fmod, DEFAULT_FMOD_CONFIG), NPUSIM_REAL, NPUSIM_TWO, (src0, src1), src0,
                 config.iterationNum, config.algo == FmodAlgo::ITERATION_COMPENSATION)
NPUSIM_ALL_FORMS(GeGLU, NPUSIM_USUAL, NPUSIM_REAL, NPUSIM_TWO, (src0, src1), src0)
NPUSIM_ALL_FORMS(SwiGLU, NPUSIM_USUAL, NPUSIM_REAL,
                 (const LocalTensor<T>& src0, const LocalTensor<T>& src1, const float& beta), (src0, src1), src0, beta)
NPUSIM_ALL_FORMS(Xor, NPUSIM_USUAL, (int16_t, uint16_t), NPUSIM_TWO, (src0, src1), src0)
NPUSIM_COUNTED(ReGlu, NPUSIM_USUAL, (half, bfloat16_t, float), NPUSIM_TWO, (src0, src1))

#define NPUSIM_POWER(...)                                                                                            \
  NPUSIM_ALL_FORMS(Power, NPUSIM_CONFIGURED(Power, defaultPowerConfig),                                              \
                   (half, float, int32_t NPUSIM_ON_950(, bfloat16_t, int8_t, uint8_t, int16_t, uint16_t, uint32_t)), \
                   __VA_ARGS__)
NPUSIM_POWER(NPUSIM_TWO, (src0, src1), src0)
NPUSIM_POWER((const LocalTensor<T>& base, const npusim::api::Scalar<T>& exponent),
             (base, static_cast<double>(exponent)), base)
NPUSIM_POWER((const npusim::api::Scalar<T>& base, const LocalTensor<T>& exponent),
             (static_cast<double>(base), exponent), exponent)

#define NPUSIM_CLAMP(Name)                                                        \
  NPUSIM_LIBRARY_CALL((template <class T, bool isReuseSource = false> void Name), \
                      (const LocalTensor<T>& dst, const LocalTensor<T>& src),     \
                      (npusim::api::Scalar<T> limit, uint32_t count),             \
                      NPUSIM_RUN(Name, NPUSIM_REAL, src, {}, count, tmp, static_cast<float>(limit)))
NPUSIM_CLAMP(ClampMax)
NPUSIM_CLAMP(ClampMin)

#define NPUSIM_LOGARITHM(Name)                                                      \
  template <class T, bool isReuseSource = false>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) { \
    NPUSIM_RUN(Name, NPUSIM_REAL, src, {}, count, {});                              \
  }                                                                                 \
  template <class T, bool isReuseSource = false>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src) {                 \
    Name(dst, src, src.GetSize());                                                  \
  }
NPUSIM_LOGARITHM(Log)
NPUSIM_LOGARITHM(Log10)
// NOLINTEND(bugprone-macro-parentheses)

template <class T, bool isReuseSource = false>
void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  NPUSIM_RUN(Silu, NPUSIM_REAL, src, {}, count, {}, 1);
}

template <class T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, npusim::api::Scalar<T> beta) {
  NPUSIM_RUN(Swish, NPUSIM_REAL, src, {}, count, {}, static_cast<float>(beta));
}

template <class T, class U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Scalar<U> factor,
          const LocalTensor<uint8_t>& tmp, uint32_t count) {
  NPUSIM_TAKES(Axpy, U, half, T);
  NPUSIM_RUN(Axpy, NPUSIM_REAL, src, dst, count, tmp, static_cast<float>(factor));
}

#if __NPU_ARCH__ != 3510
// Code that is shared with later chips names it.
template <class T, class... Rest>
void Rint(const LocalTensor<T>& /*dst*/, const Rest&... /*rest*/) {
  npusim::api::library::refuse("Rint");
}
#endif

#undef NPUSIM_LOGARITHM
#undef NPUSIM_CLAMP
#undef NPUSIM_POWER
#undef NPUSIM_GELU
#undef NPUSIM_COUNTED_MATH
#undef NPUSIM_MATH
#undef NPUSIM_TWO
#undef NPUSIM_ONE
#undef NPUSIM_ALL_FORMS
#undef NPUSIM_COUNTED
#undef NPUSIM_CONFIGURED
#undef NPUSIM_USUAL
#undef NPUSIM_REAL
#undef NPUSIM_RUN

}  // namespace AscendC
