#pragma once

// Lane-by-lane arithmetic. Each call has a form that ends in a count, and one that ends in a mask, repeats and strides.
// Kernels take pointers to these calls, so the parameters are the vendor's. Those of the mask and the repeats are
// deduced: they match any such pointer, and a direct call's repeats are checked before they are cut to 8 bits.

#include "ascendc/api/scalar.h"
#include "ascendc/api/vector_call.h"

namespace npusim::api {

template <class T, class U>
void binary(Line line, isa::VectorCode code, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src0,
            const AscendC::LocalTensor<U>& src1, const Lanes& lanes, const Strides& strides, uint8_t mode = 0) {
  vector({.code = code,
          .dst = dst.operand(),
          .src0 = src0.operand(),
          .src1 = src1.operand(),
          .mode = mode,
          .strides = strides},
         lanes, line);
}

template <class T, class U>
void unary(Line line, isa::VectorCode code, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
           uint64_t scalar, const Lanes& lanes, const Strides& strides, uint8_t mode = 0) {
  vector(
      {.code = code, .dst = dst.operand(), .src0 = src.operand(), .scalar = scalar, .mode = mode, .strides = strides},
      lanes, line);
}

}  // namespace npusim::api

// Kernels pass these calls as function pointers, so they have the vendor's signatures wherever the pass can tell their
// line.
#ifdef NPUSIM_TRACKS_CALLS
#define NPUSIM_AND_CALLER
#define NPUSIM_LINE \
  ::npusim::SourceLine {}
#else
#define NPUSIM_AND_CALLER , NPUSIM_CALLER
#define NPUSIM_LINE line
#endif

// Ascend 950 always goes by the count.
#if __NPU_ARCH__ == 3510
#define NPUSIM_COUNT npusim::api::Lanes::first(count)
#else
#define NPUSIM_COUNT npusim::api::Lanes::first(count, isSetMask)
#endif
#define NPUSIM_REPEATS npusim::api::Lanes::repeated(mask, repeats, isSetMask)

namespace AscendC {

#define NPUSIM_BINARY_AS(Name, Code)                                                                          \
  template <class T, bool isSetMask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                \
            const int32_t& count NPUSIM_AND_CALLER) {                                                         \
    npusim::api::binary(NPUSIM_LINE, npusim::isa::VectorCode::Code, dst, src0, src1, NPUSIM_COUNT, {});       \
  }                                                                                                           \
  template <class T, bool isSetMask = true, class Mask, class Repeats>                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, Mask mask,     \
            Repeats repeats, const BinaryRepeatParams& params NPUSIM_AND_CALLER) {                            \
    npusim::api::binary(NPUSIM_LINE, npusim::isa::VectorCode::Code, dst, src0, src1, NPUSIM_REPEATS, params); \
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

// The scalar's type may be named, as a second template argument, or left out.
#define NPUSIM_SCALAR_FORMS(Name, ...)                                                                             \
  template <__VA_ARGS__, bool isSetMask = true>                                                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npusim::api::Scalar<T>& scalar,            \
            const int32_t& count NPUSIM_AND_CALLER) {                                                              \
    npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Name, dst, src, npusim::api::to_bits(scalar),         \
                       NPUSIM_COUNT, {});                                                                          \
  }                                                                                                                \
  template <__VA_ARGS__, bool isSetMask = true, class Mask, class Repeats>                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npusim::api::Scalar<T>& scalar, Mask mask, \
            Repeats repeats, const UnaryRepeatParams& params NPUSIM_AND_CALLER) {                                  \
    npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Name, dst, src, npusim::api::to_bits(scalar),         \
                       NPUSIM_REPEATS, params);                                                                    \
  }
#define NPUSIM_WITH_SCALAR(Name)     \
  NPUSIM_SCALAR_FORMS(Name, class T) \
  NPUSIM_SCALAR_FORMS(Name, class T, class U)
NPUSIM_WITH_SCALAR(Adds)
NPUSIM_WITH_SCALAR(Muls)
NPUSIM_WITH_SCALAR(Maxs)
NPUSIM_WITH_SCALAR(Mins)
NPUSIM_WITH_SCALAR(LeakyRelu)
NPUSIM_WITH_SCALAR(ShiftLeft)
NPUSIM_WITH_SCALAR(ShiftRight)
#undef NPUSIM_WITH_SCALAR
#undef NPUSIM_SCALAR_FORMS

template <class T, bool isSetMask = true, class Mask, class Repeats>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npusim::api::Scalar<T>& scalar, Mask mask,
                Repeats repeats, const UnaryRepeatParams& params, bool roundEn NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::ShiftRight, dst, src, npusim::api::to_bits(scalar),
                     NPUSIM_REPEATS, params, roundEn);
}
template <class T, class U, bool isSetMask = true, class Mask, class Repeats>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const npusim::api::Scalar<T>& scalar, Mask mask,
                Repeats repeats, const UnaryRepeatParams& params, bool roundEn) {
  ShiftRight<T, isSetMask>(dst, src, scalar, mask, repeats, params, roundEn);
}

#define NPUSIM_UNARY(Name)                                                                                  \
  template <class T, bool isSetMask = true>                                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count NPUSIM_AND_CALLER) { \
    npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Name, dst, src, 0, NPUSIM_COUNT, {});          \
  }                                                                                                         \
  template <class T, bool isSetMask = true, class Mask, class Repeats>                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, Repeats repeats,               \
            const UnaryRepeatParams& params NPUSIM_AND_CALLER) {                                            \
    npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Name, dst, src, 0, NPUSIM_REPEATS, params);    \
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

#define NPUSIM_MIXED(Name, Count)                                                                             \
  template <class T, class U, bool isSetMask = true>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,                \
            Count count NPUSIM_AND_CALLER) {                                                                  \
    npusim::api::binary(NPUSIM_LINE, npusim::isa::VectorCode::Name, dst, src0, src1, NPUSIM_COUNT,            \
                        npusim::api::Strides::dense<T, U>());                                                 \
  }                                                                                                           \
  template <class T, class U, bool isSetMask = true, class Mask, class Repeats>                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, Mask mask,     \
            Repeats repeats, const BinaryRepeatParams& params NPUSIM_AND_CALLER) {                            \
    npusim::api::binary(NPUSIM_LINE, npusim::isa::VectorCode::Name, dst, src0, src1, NPUSIM_REPEATS, params); \
  }
NPUSIM_MIXED(MulAddDst, const int32_t&)
NPUSIM_MIXED(MulCast, uint32_t)
NPUSIM_MIXED(AddReluCast, uint32_t)
NPUSIM_MIXED(SubReluCast, uint32_t)
#undef NPUSIM_MIXED

template <class T, class U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const npusim::api::Scalar<U>& scalar,
          const int32_t& count NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Axpy, dst, src, npusim::api::to_bits(scalar), NPUSIM_COUNT,
                     npusim::api::Strides::dense<T, U>());
}
template <class T, class U, bool isSetMask = true, class Mask, class Repeats>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const npusim::api::Scalar<U>& scalar, Mask mask,
          Repeats repeats, const UnaryRepeatParams& params NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Axpy, dst, src, npusim::api::to_bits(scalar), NPUSIM_REPEATS,
                     params);
}

template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode,
          uint32_t count NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Cast, dst, src, 0, NPUSIM_COUNT,
                     npusim::api::Strides::dense<T, U>(), static_cast<uint8_t>(mode));
}
template <class T, class U, bool isSetMask = true, class Mask, class Repeats>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, Mask mask, Repeats repeats,
          const UnaryRepeatParams& params NPUSIM_AND_CALLER) {
  npusim::api::unary(NPUSIM_LINE, npusim::isa::VectorCode::Cast, dst, src, 0, NPUSIM_REPEATS, params,
                     static_cast<uint8_t>(mode));
}

}  // namespace AscendC
