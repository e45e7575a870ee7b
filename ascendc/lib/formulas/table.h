#pragma once

// Which formula each elementwise function has.

#include "ascendc/lib/formulas/activations.h"
#include "ascendc/lib/formulas/angles.h"
#include "ascendc/lib/formulas/powers.h"
#include "ascendc/lib/formulas/special.h"

namespace npusim::api::library::formulas {

template <class Steps>
// NOLINTNEXTLINE(readability-function-size): a table, in which the compiler finds a missing row
Formula<Steps> formula_of(const Elementwise& call) {
  using enum Function;
  using Row = Formula<Steps>;
  const auto either = [&](int temporaries, decltype(Row::in_float) in_float, decltype(Row::in_half) in_half) {
    return Row{temporaries, in_float, call.is_precise ? nullptr : in_half};
  };
  switch (call.function) {
    case Acos:
      return {2, inverse_cosine};
    case Acosh:
      return {1, inverse_cosh};
    case Asin:
      return {2, inverse_sine};
    case Asinh:
      return {1, inverse_sinh};
    case Atan:
      return {2, inverse_tangent};
    case Atanh:
      return {1, inverse_tanh};
    case Axpy:
      return {1, scale_and_add};
    case Ceil:
      return {0, rounded<RoundMode::CAST_CEIL>};
    case ClampMax:
    case ClampMin:
      return {0, clamp_one_side, clamp_one_side};
    case Cos:
      return {2, sine<true>};
    case Cosh:
      return {2, hyperbolic<false>};
    case Digamma:
      return {5, digamma};
    case Erf:
      return {2, error_function};
    case Erfc:
      return {2, complementary_error_function};
    case Exp:
      return call.parameter == 0 ? Row{0, plain_exponential, plain_exponential} : Row{2, exponential};
    case FasterGelu:
      return either(1, faster_gelu, faster_gelu);
    case FasterGeluV2:
      return either(2, faster_gelu_v2, faster_gelu_v2);
    case Floor:
      return {0, rounded<RoundMode::CAST_FLOOR>};
    case Fmod:
      return {0, modulus};
    case Frac:
      return {0, fraction};
    case GeGLU:
      return {0, geglu};
    case Gelu:
      return either(2, gelu, gelu);
    case Lgamma:
      return {4, log_gamma};
    case Log:
    case Log10:
      return {0, logarithm, logarithm};
    case Log2:
      return {0, logarithm};
    case Power:
      return {5, power};
    case ReGlu:
      return {0, reglu};
    case Round:
      return {0, rounded<RoundMode::CAST_RINT>};
    case Sigmoid:
      return {1, sigmoid, sigmoid};
    case Sign:
      return {0, signum, signum};
    case Silu:
    case Swish:
      return {0, swish, swish};
    case Sin:
      return {2, sine<false>};
    case Sinh:
      return {2, hyperbolic<true>};
    case SwiGLU:
      return {0, swiglu};
    case Tan:
      return {2, tangent};
    case Tanh:
      return call.is_precise ? Row{3, compensated_tanh} : Row{1, hyperbolic_tangent};
    case Trunc:
      return {0, rounded<RoundMode::CAST_TRUNC>};
    case Xor:
      break;
  }
  return {1, nullptr};
}

}  // namespace npusim::api::library::formulas
