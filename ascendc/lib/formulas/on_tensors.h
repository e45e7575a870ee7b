#pragma once

// The formulas as Atlas A2 runs them: each step is a call on one piece of the tensors.

#include "ascendc/lib/formulas/piece.h"
#include "ascendc/lib/steps.h"

namespace npusim::api::library {

template <class T>
using Piece = formulas::Piece<T, Run>;
using Formula = formulas::Formula<Run>;

Formula formula_of(const Elementwise& call);
void exclusive_or(const Piece<int16_t>& piece);
void integer_power(const Piece<int32_t>& piece);
inline constexpr int integer_power_temporaries = 3;

}  // namespace npusim::api::library
