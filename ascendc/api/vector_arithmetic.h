#pragma once

// Lane-by-lane arithmetic. Each call has a form that ends in a count, and one that ends in a mask, repeats and strides.

#include "ascendc/api/scalar.h"
#include "ascendc/api/vector_call.h"

namespace npusim::api {

template <class T, class U>
void binary(isa::VectorCode code, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src0,
            const AscendC::LocalTensor<U>& src1, const Lanes& lanes, const Strides& strides, Line line) {
  vector({.code = code, .dst = dst.operand(), .src0 = src0.operand(), .src1 = src1.operand(), .strides = strides},
         lanes, line);
}

template <class T, class U>
void unary(isa::VectorCode code, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
           uint64_t scalar, const Lanes& lanes, const Strides& strides, Line line, uint8_t mode = 0) {
  vector(
      {.code = code, .dst = dst.operand(), .src0 = src.operand(), .scalar = scalar, .mode = mode, .strides = strides},
      lanes, line);
}

}  // namespace npusim::api

#define NPUSIM_COUNT npusim::api::Lanes::first(count, isSetMask)
#define NPUSIM_REPEATS npusim::api::Lanes::repeated(mask, repeats, isSetMask)

namespace AscendC {

#define NPUSIM_BINARY_AS(Name, Code)                                                                                   \
  template <class T, bool isSetMask = true>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count,          \
            NPUSIM_CALLER) {                                                                                           \
    npusim::api::binary(npusim::isa::VectorCode::Code, dst, src0, src1, NPUSIM_COUNT, {}, line);                       \
  }                                                                                                                    \
  template <class T, bool isSetMask = true>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, npusim::api::Mask mask, \
            int64_t repeats, const BinaryRepeatParams& params, NPUSIM_CALLER) {                                        \
    npusim::api::binary(npusim::isa::VectorCode::Code, dst, src0, src1, NPUSIM_REPEATS, params, line);                 \
  }
#define NPUSIM_BINARY(Name) NPUSIM_BINARY_AS(Name, Name)
NPUSIM_BINARY(Add)
NPUSIM_BINARY(Sub)
NPUSIM_BINARY(Mul)
NPUSIM_BINARY(Div)
NPUSIM_BINARY(Max)
NPUSIM_BINARY(Min)
NPUSIM_BINARY(And)
NPUSIM_BINARY(Or)
NPUSIM_BINARY(FusedMulAdd)
NPUSIM_BINARY(AddRelu)
NPUSIM_BINARY(SubRelu)
NPUSIM_BINARY(MulAddRelu)
NPUSIM_BINARY_AS(FusedMulAddRelu, MulAddRelu)
#undef NPUSIM_BINARY
#undef NPUSIM_BINARY_AS

#define NPUSIM_WITH_SCALAR(Name)                                                                                       \
  template <class T, bool isSetMask = true>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Scalar<T> scalar, int64_t count,        \
            NPUSIM_CALLER) {                                                                                           \
    npusim::api::unary(npusim::isa::VectorCode::Name, dst, src, npusim::api::to_bits(scalar), NPUSIM_COUNT, {}, line); \
  }                                                                                                                    \
  template <class T, bool isSetMask = true>                                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Scalar<T> scalar,                       \
            npusim::api::Mask mask, int64_t repeats, const UnaryRepeatParams& params, NPUSIM_CALLER) {                 \
    npusim::api::unary(npusim::isa::VectorCode::Name, dst, src, npusim::api::to_bits(scalar), NPUSIM_REPEATS, params,  \
                       line);                                                                                          \
  }
NPUSIM_WITH_SCALAR(Adds)
NPUSIM_WITH_SCALAR(Muls)
NPUSIM_WITH_SCALAR(Maxs)
NPUSIM_WITH_SCALAR(Mins)
NPUSIM_WITH_SCALAR(LeakyRelu)
NPUSIM_WITH_SCALAR(ShiftLeft)
NPUSIM_WITH_SCALAR(ShiftRight)
#undef NPUSIM_WITH_SCALAR

template <class T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Scalar<T> scalar,
                npusim::api::Mask mask, int64_t repeats, const UnaryRepeatParams& params, bool roundEn, NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::ShiftRight, dst, src, npusim::api::to_bits(scalar), NPUSIM_REPEATS,
                     params, line, roundEn);
}

#define NPUSIM_UNARY(Name)                                                                                 \
  template <class T, bool isSetMask = true>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, NPUSIM_CALLER) {          \
    npusim::api::unary(npusim::isa::VectorCode::Name, dst, src, 0, NPUSIM_COUNT, {}, line);                \
  }                                                                                                        \
  template <class T, bool isSetMask = true>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Mask mask, int64_t repeats, \
            const UnaryRepeatParams& params, NPUSIM_CALLER) {                                              \
    npusim::api::unary(npusim::isa::VectorCode::Name, dst, src, 0, NPUSIM_REPEATS, params, line);          \
  }
NPUSIM_UNARY(Not)
NPUSIM_UNARY(Abs)
NPUSIM_UNARY(Relu)
NPUSIM_UNARY(Exp)
NPUSIM_UNARY(Ln)
NPUSIM_UNARY(Sqrt)
NPUSIM_UNARY(Reciprocal)
NPUSIM_UNARY(Rsqrt)
#undef NPUSIM_UNARY

// The rest take sources of another type than the destination's.

#define NPUSIM_MIXED(Name)                                                                                             \
  template <class T, class U, bool isSetMask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count,          \
            NPUSIM_CALLER) {                                                                                           \
    npusim::api::binary(npusim::isa::VectorCode::Name, dst, src0, src1, NPUSIM_COUNT,                                  \
                        npusim::api::Strides::dense<T, U>(), line);                                                    \
  }                                                                                                                    \
  template <class T, class U, bool isSetMask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, npusim::api::Mask mask, \
            int64_t repeats, const BinaryRepeatParams& params, NPUSIM_CALLER) {                                        \
    npusim::api::binary(npusim::isa::VectorCode::Name, dst, src0, src1, NPUSIM_REPEATS, params, line);                 \
  }
NPUSIM_MIXED(MulAddDst)
NPUSIM_MIXED(MulCast)
NPUSIM_MIXED(AddReluCast)
NPUSIM_MIXED(SubReluCast)
#undef NPUSIM_MIXED

template <class T, class U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Scalar<U> scalar, int64_t count,
          NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::Axpy, dst, src, npusim::api::to_bits(scalar), NPUSIM_COUNT,
                     npusim::api::Strides::dense<T, U>(), line);
}
template <class T, class U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Scalar<U> scalar, npusim::api::Mask mask,
          int64_t repeats, const UnaryRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::Axpy, dst, src, npusim::api::to_bits(scalar), NPUSIM_REPEATS, params,
                     line);
}

template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count, NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::Cast, dst, src, 0, NPUSIM_COUNT, npusim::api::Strides::dense<T, U>(),
                     line, static_cast<uint8_t>(mode));
}
template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, npusim::api::Mask mask, int64_t repeats,
          const UnaryRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::unary(npusim::isa::VectorCode::Cast, dst, src, 0, NPUSIM_REPEATS, params, line,
                     static_cast<uint8_t>(mode));
}

}  // namespace AscendC
