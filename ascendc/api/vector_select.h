#pragma once

// Comparisons, which give a bit for each lane, and selection by such bits.

#include "ascendc/api/vector_arithmetic.h"

namespace AscendC {

// In the order of isa::Comparison.
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace npusim::api {

// `src1` is null for a scalar.
NPUSIM_USES("vector")
void compare(const Operand& dst, const Operand& src0, const Operand* src1, uint64_t scalar, AscendC::CMPMODE mode,
             const Lanes& lanes, const Strides& strides, Line line);
NPUSIM_USES("vector")
void select(const Operand& dst, const Operand& bits, const Operand& src0, const Operand* src1, uint64_t scalar,
            AscendC::SELMODE mode, const Lanes& lanes, const Strides& strides, Line line);
NPUSIM_USES("vector")
void compare_to_mask(const Operand& src0, const Operand& src1, AscendC::CMPMODE mode, const Lanes& lanes,
                     const Strides& strides, Line line);
// SetCmpMask or GetCmpMask.
NPUSIM_USES("vector") void move_comparison_mask(isa::VectorCode code, const Operand& tensor, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int64_t count, NPUSIM_CALLER) {
  const npusim::api::Operand right = src1.operand();
  npusim::api::compare(dst.operand(), src0.operand(), &right, 0, mode, npusim::api::Lanes::first(count), {}, line);
}
template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             npusim::api::Mask mask, int64_t repeats, const BinaryRepeatParams& params, NPUSIM_CALLER) {
  const npusim::api::Operand right = src1.operand();
  npusim::api::compare(dst.operand(), src0.operand(), &right, 0, mode, NPUSIM_REPEATS, params, line);
}

// One repeat, into the comparison mask.
template <class T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, npusim::api::Mask mask,
             const BinaryRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::compare_to_mask(src0.operand(), src1.operand(), mode, npusim::api::Lanes::repeated(mask, 1, isSetMask),
                               params, line);
}

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, NPUSIM_CALLER) {
  npusim::api::move_comparison_mask(npusim::isa::VectorCode::GetCmpMask, dst.operand(), line);
}
template <class T>
void SetCmpMask(const LocalTensor<T>& src, NPUSIM_CALLER) {
  npusim::api::move_comparison_mask(npusim::isa::VectorCode::SetCmpMask, src.operand(), line);
}

#define NPUSIM_COMPARE_SCALAR(Name)                                                                                 \
  template <class T, class U, bool isSetMask = true>                                                                \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, npusim::api::Scalar<T> scalar, CMPMODE mode,      \
            int64_t count, NPUSIM_CALLER) {                                                                         \
    npusim::api::compare(dst.operand(), src.operand(), nullptr, npusim::api::to_bits(scalar), mode,                 \
                         npusim::api::Lanes::first(count), {}, line);                                               \
  }                                                                                                                 \
  template <class T, class U, bool isSetMask = true>                                                                \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, npusim::api::Scalar<T> scalar, CMPMODE mode,      \
            npusim::api::Mask mask, int64_t repeats, const UnaryRepeatParams& params, NPUSIM_CALLER) {              \
    npusim::api::compare(dst.operand(), src.operand(), nullptr, npusim::api::to_bits(scalar), mode, NPUSIM_REPEATS, \
                         params, line);                                                                             \
  }
NPUSIM_COMPARE_SCALAR(CompareScalar)
NPUSIM_COMPARE_SCALAR(Compares)
#undef NPUSIM_COMPARE_SCALAR

template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, int64_t count, NPUSIM_CALLER) {
  const npusim::api::Operand other = src1.operand();
  npusim::api::select(dst.operand(), bits.operand(), src0.operand(), &other, 0, mode, NPUSIM_COUNT, {}, line);
}
template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, npusim::api::Mask mask, int64_t repeats,
            const BinaryRepeatParams& params, NPUSIM_CALLER) {
  const npusim::api::Operand other = src1.operand();
  npusim::api::select(dst.operand(), bits.operand(), src0.operand(), &other, 0, mode, NPUSIM_REPEATS, params, line);
}
template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            npusim::api::Scalar<T> scalar, SELMODE mode, int64_t count, NPUSIM_CALLER) {
  npusim::api::select(dst.operand(), bits.operand(), src0.operand(), nullptr, npusim::api::to_bits(scalar), mode,
                      NPUSIM_COUNT, {}, line);
}
template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            npusim::api::Scalar<T> scalar, SELMODE mode, npusim::api::Mask mask, int64_t repeats,
            const BinaryRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::select(dst.operand(), bits.operand(), src0.operand(), nullptr, npusim::api::to_bits(scalar), mode,
                      NPUSIM_REPEATS, params, line);
}

// These two take their lanes from SetVectorMask. SetCmpMask gives the first its scalar, and the second its bits or
// their address.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, int64_t repeats,
            const BinaryRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::vector({.code = npusim::isa::VectorCode::SelectScalar,
                       .dst = dst.operand(),
                       .src0 = src0.operand(),
                       .bits = bits.operand(),
                       .mode = static_cast<uint8_t>(npusim::isa::Selection::ScalarInMask),
                       .strides = params},
                      npusim::api::Lanes::repeated(0, repeats, false), line);
}
template <class T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
            const BinaryRepeatParams& params, NPUSIM_CALLER) {
  static_assert(mode != SELMODE::VSEL_TENSOR_SCALAR_MODE, "this form of Select takes two tensors");
  using enum npusim::isa::Selection;
  npusim::api::vector({.code = npusim::isa::VectorCode::Select,
                       .dst = dst.operand(),
                       .src0 = src0.operand(),
                       .src1 = src1.operand(),
                       .mode = static_cast<uint8_t>(mode == SELMODE::VSEL_CMPMASK_SPR ? InMask : ThroughMask),
                       .strides = params},
                      npusim::api::Lanes::repeated(0, repeats, false), line);
}

}  // namespace AscendC
