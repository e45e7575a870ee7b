#pragma once

// Ascend 950's calls that work lane by lane and are no instruction of Atlas A2's. One vector function serves them all.

#include "ascendc/api/library_call.h"
#include "ascendc/api/vector_call.h"

namespace npusim::api {

// Of the sources a, b and c.
enum class Lanewise : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  And,
  Or,
  Xor,
  Not,
  Neg,
  Prelu,
  AbsSub,
  ShiftLeft,
  ShiftRight,
  Fma,
  Copy,
  Truncate,  // `mode` is a Rounding
  Clamp,
  Sign,
  ExpSub,
  MulsCast,
  AddDeqRelu,  // c is the scale
  Hypot,
  IntegerPower,
  MultiplyWide,
  Compare,  // `mode` is a Comparison, and the result a bit for each lane
  Select,   // by the bits of c
  Where,    // by the bytes of c
  // These give 0 or 1.
  IsNan,
  IsInf,
  IsFinite,
  LogicalAnd,
  LogicalOr,
  LogicalXor,
  LogicalNot,
};

// A tensor, its first element in every lane, or a number.
struct LaneSource {
  library::Tensor tensor;
  bool is_single = false;
  uint64_t bits = 0;
  bool is_number = false;
};

struct LanewiseCall {
  const char* name;
  Lanewise function;
  library::Tensor dst;
  DType type;  // of a
  LaneSource a;
  LaneSource b;
  LaneSource c;
  uint8_t mode = 0;
  library::Tensor second_dst;
};

// In the form with repeats, a and b have the strides of src0 and src1.
NPUSIM_USES("vector")
void lanewise(const LanewiseCall& call, const Lanes& lanes, const Strides& strides = {}, Line line = Line::here());

template <class T>
inline constexpr bool is_local_tensor = false;
template <class T>
inline constexpr bool is_local_tensor<AscendC::LocalTensor<T>> = true;

template <class T, class Given>
LaneSource lane_source(const Given& given, bool is_single = false) {
  if constexpr (is_local_tensor<Given>) {
    return {given, is_single};
  } else {
    return {.bits = to_bits(static_cast<T>(given)), .is_number = true};
  }
}

// The element type of whichever is a tensor.
template <class Left, class Right>
using SourceElement = typename std::conditional_t<is_local_tensor<Left>, Left, Right>::PrimType;

// One of the two is a scalar. If both are tensors, `scalar_side` says which gives only its first element.
template <class Left, class Right>
LanewiseCall with_scalar(const char* name, Lanewise function, const library::Tensor& dst, const Left& left,
                         const Right& right, int scalar_side) {
  static_assert(is_local_tensor<Left> || is_local_tensor<Right>, "one of the two sources must be a tensor");
  using T = SourceElement<Left, Right>;
  return {name,
          function,
          dst,
          dtype_of<T>(),
          lane_source<T>(left, is_local_tensor<Right> && scalar_side == 0),
          lane_source<T>(right, is_local_tensor<Left> && scalar_side != 0)};
}

}  // namespace npusim::api
