#pragma once

// How exact Ascend 950's divisions, roots, exponentials and logarithms are. FTZ is for "flush subnormals to zero".

#include "ascendc/api/language.h"

namespace AscendC {

enum class DivAlgo : uint8_t {
  INTRINSIC,
  DIFF_COMPENSATION,
  PRECISION_1ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_FALSE,
  PRECISION_1ULP_FTZ_FALSE,
};
enum class SqrtAlgo : uint8_t {
  INTRINSIC,
  FAST_INVERSE,
  PRECISION_1ULP_FTZ_TRUE,
  PRECISION_0ULP_FTZ_FALSE,
  PRECISION_1ULP_FTZ_FALSE,
};
enum class ExpAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
using LnAlgo = ExpAlgo;
using ReciprocalAlgo = ExpAlgo;
using RsqrtAlgo = SqrtAlgo;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_CONFIG(Name, usual) \
  struct Name##Config {            \
    Name##Algo algo{};             \
  };                               \
  inline constexpr Name##Config usual;
// NOLINTEND(bugprone-macro-parentheses)
NPUSIM_CONFIG(Div, DEFAULT_DIV_CONFIG)
NPUSIM_CONFIG(Exp, DEFAULT_EXP_CONFIG)
NPUSIM_CONFIG(Ln, DEFAULT_LN_CONFIG)
NPUSIM_CONFIG(Reciprocal, DEFAULT_RECIPROCAL_CONFIG)
NPUSIM_CONFIG(Rsqrt, DEFAULT_RSQRT_CONFIG)
NPUSIM_CONFIG(Sqrt, DEFAULT_SQRT_CONFIG)
#undef NPUSIM_CONFIG

}  // namespace AscendC

namespace npusim::api {

constexpr bool keeps_subnormals(AscendC::DivAlgo algo) { return algo >= AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE; }
constexpr bool keeps_subnormals(AscendC::ExpAlgo algo) { return algo == AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE; }
constexpr bool keeps_subnormals(AscendC::SqrtAlgo algo) {
  return algo != AscendC::SqrtAlgo::INTRINSIC && algo != AscendC::SqrtAlgo::PRECISION_1ULP_FTZ_TRUE;
}

}  // namespace npusim::api
