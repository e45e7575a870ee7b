#pragma once

// The chip's arithmetic on single numbers, where it is not the host's.

#include <cstdint>

#include "sim/isa/dtype.h"
#include "sim/isa/vector_ops.h"

namespace npusim::effects {

// A NaN in either operand wins.
template <class Number>
Number larger(Number a, Number b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression): a NaN test for any type
}

template <class Number>
Number smaller(Number a, Number b) {
  return a < b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

double round_to_whole(double value, isa::Rounding rounding);
// To a value of the floating type. One too large for it becomes its infinity or its largest, as IEEE 754 says.
float round_to_type(double value, DType type, isa::Rounding rounding);
// Of a whole number. A NaN becomes 0.
std::int64_t saturate(double value, std::int64_t lowest, std::int64_t highest);

// In place, within one unit in the last place. The host's library is too slow for a softmax, and differs by host.
void exponentiate(float* values, std::int64_t count);

}  // namespace npusim::effects
