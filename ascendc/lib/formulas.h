#pragma once

// The instructions behind each elementwise function, for one piece of a call.

#include "ascendc/lib/elementwise.h"
#include "ascendc/lib/steps.h"

namespace npusim::api::library {

// Where a function may work in place, its formula is done with x and y before it writes `out`.
template <class T>
struct Piece : Run {
  LocalTensor<T> out;
  LocalTensor<T> x;
  LocalTensor<T> y;
  LocalTensor<T> spare;
  int64_t pitch;  // between temporaries
  const Elementwise& call;

  LocalTensor<T> temporary(int index) const { return spare[index * pitch]; }

  void clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, float limit) const {
    mins(dst, src, limit);
    maxs(dst, dst, -limit);
  }
};

struct Formula {
  int temporaries;
  void (*in_float)(const Piece<float>&);
  void (*in_half)(const Piece<half>&) = nullptr;  // if not, half goes through float
};

Formula formula_of(const Elementwise& call);
void exclusive_or(const Piece<int16_t>& piece);
void integer_power(const Piece<int32_t>& piece);
inline constexpr int integer_power_temporaries = 3;

}  // namespace npusim::api::library
