#include "kernels/reduce/problem.h"

#include <cmath>
#include <limits>

namespace npusim::reduce {

using enum DType;

Shape Spec::output_shape() const {
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_reduced[axis]) kept.push_back(shape[axis]);
  }
  return kept;
}

std::int64_t Spec::reduced_length() const {
  std::int64_t length = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) length *= is_reduced[axis] ? shape[axis] : 1;
  return length;
}

Combine Spec::combine() const {
  if (op == Op::Sum || op == Op::Mean) return Combine::Add;
  if (op == Op::Max || op == Op::Any) return Combine::Max;
  return op == Op::Prod && type != Bool ? Combine::Mul : Combine::Min;
}

DType Spec::output_type() const {
  if (op == Op::Any || op == Op::All) return Bool;
  return op == Op::Sum && type == Bool ? Int64 : type;
}

DType Spec::work_type() const {
  if (reduced_length() <= 1 && output_type() == type) return type;
  if (output_type() == Bool) return Fp16;
  if (is_floating(type)) return Fp32;
  const std::int64_t bits = bits_of(type);
  if (op == Op::Max || op == Op::Min) return bits == 8 ? Fp16 : type == Uint16 ? Int32 : type;
  // A count of bools and the sum behind a narrow mean must not wrap.
  if (type == Bool || (op == Op::Mean && bits < 32)) {
    return reduced_length() < std::int64_t{1} << (type == Bool ? 31 : 31 - bits) ? Int32 : Int64;
  }
  if (op == Op::Mean && bits == 32) return Int64;
  if (bits == 64) return type;
  // Wrapping arithmetic has the same bits with and without a sign. fp16 would lose a sum of 8-bit values past 2048.
  return bits == 16 ? Int16 : Int32;
}

double Spec::identity() const {
  const Combine how = combine();
  if (how == Combine::Add || how == Combine::Mul) return how == Combine::Mul ? 1 : 0;
  const bool is_highest = how == Combine::Min;
  if (output_type() == Bool) return is_highest ? 1 : 0;
  if (is_floating(type)) return is_highest ? HUGE_VAL : -HUGE_VAL;
  const bool is_signed = is_signed_integer(type);
  const double past_highest = std::ldexp(1.0, static_cast<int>(bits_of(type)) - (is_signed ? 1 : 0));
  return is_highest ? past_highest - 1 : is_signed ? -past_highest : 0;
}

double Spec::result_of_nothing() const {
  return op == Op::Mean && is_floating(type) ? std::numeric_limits<double>::quiet_NaN() : identity();
}

}  // namespace npusim::reduce
