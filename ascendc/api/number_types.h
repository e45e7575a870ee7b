#pragma once

// Element types that only Ascend 950 has, besides the narrow floats. Moves take a complex number for a plain word.

#include "ascendc/api/language.h"

namespace AscendC {

template <class T>
struct Complex {
  using EleType = T;

  Complex() = default;
  template <class Real, class Imaginary = T>
    requires std::is_convertible_v<Real, T>
  constexpr Complex(Real real_part, Imaginary imaginary_part = Imaginary(0))
      : real(static_cast<T>(real_part)), imag(static_cast<T>(imaginary_part)) {}
  bool operator==(const Complex&) const = default;

  T real;
  T imag;
};

}  // namespace AscendC

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;
using int4x2_t = NpusimNarrowFloat<npusim::DType::Int4>;

namespace AscendC {
using ::complex32, ::complex64, ::int4x2_t;
}  // namespace AscendC
