#pragma once

// Conversions that scale: int32 to fp16, and int16 to 8 bits. SetDeqScale comes first.

#include "ascendc/api/vector_arithmetic.h"

namespace AscendC {

inline constexpr int32_t VDEQ_TENSOR_SIZE = 16;

// One of each for every lane of a block.
struct VdeqInfo {
  constexpr VdeqInfo() = default;
  constexpr VdeqInfo(const float* scales, const int16_t* offsets, const bool* signs) {
    for (int32_t i = 0; i < VDEQ_TENSOR_SIZE; ++i) {
      vdeqScale[i] = scales[i];
      vdeqOffset[i] = offsets[i];
      vdeqSignMode[i] = signs[i];
    }
  }

  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

}  // namespace AscendC

namespace npusim::api {

NPUSIM_USES("vector") void set_dequant_table(const Operand& table, const AscendC::VdeqInfo& info, Line line);
NPUSIM_USES("vector")
void dequantize(const Operand& dst, const Operand& src, const Lanes& lanes, const Strides& strides, bool has_table,
                bool upper_half, Line line);
NPUSIM_USES("vector")
void add_and_dequantize(const Operand& dst, const Operand& src0, const Operand& src1, const Lanes& lanes,
                        const Strides& strides, Line line);

}  // namespace npusim::api

namespace AscendC {

void SetDeqScale(half scale, NPUSIM_CALLER);
void SetDeqScale(float scale, int16_t offset, bool signMode, NPUSIM_CALLER);
template <class T>
void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info, NPUSIM_CALLER) {
  npusim::api::set_dequant_table(table.operand(), info, line);
}

#define NPUSIM_CAST_DEQUANT(Name)                                                                             \
  template <class T, class U, bool isVecDeq = true, bool halfBlock = true>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count, NPUSIM_CALLER) {             \
    using npusim::api::Strides;                                                                               \
    npusim::api::dequantize(dst.operand(), src.operand(), npusim::api::Lanes::first(count),                   \
                            sizeof(T) == 1 ? Strides() : Strides::dense<T, U>(), isVecDeq, halfBlock, line);  \
  }                                                                                                           \
  template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, npusim::api::Mask mask, int64_t repeats,    \
            const UnaryRepeatParams& params, NPUSIM_CALLER) {                                                 \
    npusim::api::dequantize(dst.operand(), src.operand(), NPUSIM_REPEATS, params, isVecDeq, halfBlock, line); \
  }
NPUSIM_CAST_DEQUANT(CastDequant)
NPUSIM_CAST_DEQUANT(CastDeq)
#undef NPUSIM_CAST_DEQUANT

template <class T, class U>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count,
                NPUSIM_CALLER) {
  npusim::api::add_and_dequantize(dst.operand(), src0.operand(), src1.operand(), npusim::api::Lanes::first(count),
                                  npusim::api::Strides::dense<T, U>(), line);
}
template <class T, class U, bool isSetMask = true>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                npusim::api::Mask mask, int64_t repeats, const BinaryRepeatParams& params, NPUSIM_CALLER) {
  npusim::api::add_and_dequantize(dst.operand(), src0.operand(), src1.operand(), NPUSIM_REPEATS, params, line);
}
template <bool isSetMask>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                npusim::api::Mask mask, int64_t repeats, const BinaryRepeatParams& params, NPUSIM_CALLER) {
  AddDeqRelu<half, int32_t, isSetMask>(dst, src0, src1, mask, repeats, params, line);
}

}  // namespace AscendC
