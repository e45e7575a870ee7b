#pragma once

// Reductions: of each repeat, block or pair in one instruction, and of a whole tensor in several.

#include "ascendc/api/vector_arithmetic.h"

namespace AscendC {

enum class ReduceType : uint8_t { SUM, MAX, MIN };

// In the order of isa::ReduceOrder.
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace npusim::api {

inline void reduce(isa::VectorCode code, const Operand& dst, const Operand& src, const Lanes& lanes, Field dst_repeat,
                   Stride src_stride, Line line, AscendC::ReduceOrder order = {}) {
  vector({.code = code,
          .dst = dst,
          .src0 = src,
          .mode = static_cast<uint8_t>(order),
          .strides = {{1, dst_repeat}, src_stride}},
         lanes, line);
}

// The result goes to the first element of `dst`, and its index to the second.
struct Reduction {
  isa::VectorCode code;  // WholeSum, WholeMax or WholeMin
  Operand dst;
  Operand src;
  Operand work;
  bool with_index = false;
  uint32_t src_repeat_stride = blocks_per_repeat;
};

NPUSIM_USES("vector") void reduce_all(const Reduction& reduction, const Lanes& lanes, Line line);
// As Ascend 950 does it, without the work tensor. A sum goes by count.
void reduce_all_in_registers(const Reduction& reduction, const Lanes& lanes, Line line);
uint64_t read_accumulator(Line line);
uint64_t read_extreme(Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Mask mask, int64_t repeats,
                    uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, NPUSIM_CALLER) {
  npusim::api::reduce(npusim::isa::VectorCode::WholeSum, dst.operand(), src.operand(), NPUSIM_REPEATS, dstRepStride,
                      {srcBlkStride, srcRepStride}, line);
}

template <class T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, int64_t mask,
                     uint32_t /*dstBlkStride*/, uint32_t srcBlkStride, uint32_t dstRepStride, uint32_t srcRepStride,
                     NPUSIM_CALLER) {
  WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, line);
}

#define NPUSIM_EXTREME(Which)                                                                                          \
  template <class T, bool isSetMask = true>                                                                            \
  void WholeReduce##Which(const LocalTensor<T>& dst, const LocalTensor<T>& src, npusim::api::Mask mask,                \
                          int64_t repeats, uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride,        \
                          ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, NPUSIM_CALLER) {                         \
    npusim::api::reduce(npusim::isa::VectorCode::Whole##Which, dst.operand(), src.operand(), NPUSIM_REPEATS,           \
                        dstRepStride, {srcBlkStride, srcRepStride}, line, order);                                      \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void Reduce##Which(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count,  \
                     bool calIndex = false, NPUSIM_CALLER) {                                                           \
    npusim::api::reduce_all(                                                                                           \
        {npusim::isa::VectorCode::Whole##Which, dst.operand(), src.operand(), work.operand(), calIndex},               \
        npusim::api::Lanes::first(count), line);                                                                       \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void Reduce##Which(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,                 \
                     npusim::api::Mask mask, int64_t repeats, uint32_t srcRepStride, bool calIndex = false,            \
                     NPUSIM_CALLER) {                                                                                  \
    npusim::api::reduce_all(                                                                                           \
        {npusim::isa::VectorCode::Whole##Which, dst.operand(), src.operand(), work.operand(), calIndex, srcRepStride}, \
        npusim::api::Lanes::repeated(mask, repeats), line);                                                            \
  }
NPUSIM_EXTREME(Max)
NPUSIM_EXTREME(Min)
#undef NPUSIM_EXTREME

// Unlike the others, these take the repeats before the mask.
#define NPUSIM_PARTIAL(Name, Code)                                                                                 \
  template <class T, bool isSetMask = true>                                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, npusim::api::Mask mask,         \
            uint32_t dstRepStride, uint32_t srcBlkStride, uint32_t srcRepStride, NPUSIM_CALLER) {                  \
    npusim::api::reduce(npusim::isa::VectorCode::Code, dst.operand(), src.operand(), NPUSIM_REPEATS, dstRepStride, \
                        {srcBlkStride, srcRepStride}, line);                                                       \
  }
NPUSIM_PARTIAL(BlockReduceSum, BlockSum)
NPUSIM_PARTIAL(BlockReduceMax, BlockMax)
NPUSIM_PARTIAL(BlockReduceMin, BlockMin)
NPUSIM_PARTIAL(PairReduceSum, PairSum)
#undef NPUSIM_PARTIAL

template <class T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count,
               NPUSIM_CALLER) {
  npusim::api::reduce_all({npusim::isa::VectorCode::WholeSum, dst.operand(), src.operand(), work.operand()},
                          NPUSIM_COUNT, line);
}
template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, npusim::api::Mask mask,
               int64_t repeats, uint32_t srcRepStride, NPUSIM_CALLER) {
  npusim::api::reduce_all(
      {npusim::isa::VectorCode::WholeSum, dst.operand(), src.operand(), work.operand(), false, srcRepStride},
      npusim::api::Lanes::repeated(mask, repeats), line);
}

template <class T>
T GetAccVal(NPUSIM_CALLER) {
  return npusim::api::from_bits<T>(npusim::api::read_accumulator(line));
}

// Over all repeats of the last WholeReduceMax or WholeReduceMin. `index` gets the bits of an integer.
template <class T>
void GetReduceMaxMinCount(T& value, T& index, NPUSIM_CALLER) {
  const uint64_t bits = npusim::api::read_extreme(line);
  value = npusim::api::from_bits<T>(bits);
  index = npusim::api::from_bits<T>(bits >> 32);
}

}  // namespace AscendC
