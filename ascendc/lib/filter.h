#pragma once

// Choosing elements by a mask of bytes or bits.

#include "ascendc/lib/declare.h"

namespace AscendC {

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;
};
using DropOutShapeInfo = SelectWithBytesMaskShapeInfo;

}  // namespace AscendC

namespace npusim::api::library {

struct Filter {
  Tensor dst;
  Tensor src;
  Tensor mask;
  Tensor tmp;
  AscendC::SelectWithBytesMaskShapeInfo shape;
};

// dst = src where the mask is zero, or if `keeps_set` where it is not; elsewhere `other`.
NPUSIM_USES("vector") void select_by_mask(const Filter& call, float other, bool keeps_set);
NPUSIM_USES("vector") void drop_out(const Filter& call, float keep_probability, uint32_t mode);
NPUSIM_USES("vector") void select_by_mask_in_registers(const Filter& call, float other, bool keeps_set);
NPUSIM_USES("vector") void drop_out_in_registers(const Filter& call, float keep_probability, uint32_t mode);
NPUSIM_USES("vector") void clear_comparison_mask(const Tensor& tmp);

}  // namespace npusim::api::library

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_SELECT(Name, keeps_set, ...)                                                                      \
  template <class T, class U, bool isReuseMask = true>                                                           \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<U>& mask, const LocalTensor<uint8_t>& tmp, \
            const SelectWithBytesMaskShapeInfo& info) {                                                          \
    NPUSIM_TAKES(Name, T, half, float);                                                                          \
    NPUSIM_TAKES(the mask of Name, U, bool, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t);              \
    NPUSIM_BODY_OF(select_by_mask)({dst, src, mask, tmp, info}, static_cast<float>(other), keeps_set);           \
  }
#define NPUSIM_SELECTS(Name)                                                          \
  NPUSIM_SELECT(Name, false, const LocalTensor<T>& src, npusim::api::Scalar<T> other) \
  NPUSIM_SELECT(Name, true, npusim::api::Scalar<T> other, const LocalTensor<T>& src)
NPUSIM_SELECTS(Select)
NPUSIM_SELECTS(SelectWithBytesMask)
#undef NPUSIM_SELECTS
#undef NPUSIM_SELECT
// NOLINTEND(bugprone-macro-parentheses)

NPUSIM_LIBRARY_CALL((template <class T, bool isInitBitMode = false, uint32_t dropOutMode = 0> void DropOut),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask),
                    (float keepProb, const DropOutShapeInfo& info),
                    NPUSIM_TAKES(DropOut, T, half, float NPUSIM_ON_950(, bfloat16_t));
                    NPUSIM_BODY_OF(drop_out)({dst, src, mask, tmp, info}, keepProb, dropOutMode))

// Makes zero the scalar that Select takes from the comparison mask.
template <class T>
void DropOutBitModeInit(const LocalTensor<T>& tmp) {
  npusim::api::library::clear_comparison_mask(tmp);
}

}  // namespace AscendC
