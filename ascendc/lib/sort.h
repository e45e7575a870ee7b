#pragma once

// Sorting, from the largest down, and the top k. Sorted data is pairs of a score and its index, in 8 bytes each.

#include <npusim/library_tilings.h>

#include "ascendc/api/vector_sort.h"
#include "ascendc/lib/declare.h"

namespace AscendC {

inline constexpr TopKConfig defaultTopKConfig;

struct TopKInfo {
  int32_t outter = 1;  // rows
  int32_t inner = 0;   // their length, padded to a multiple of 32
  int32_t n = 0;       // and without that
};

}  // namespace AscendC

namespace npusim::api::library {

inline constexpr int64_t sorted_run = 32;  // what one repeat sorts

struct TopK {
  Tensor values;
  Tensor indices;
  Tensor src;
  Tensor src_indices;  // these two may be left out
  Tensor finished;
  Tensor tmp;
  int64_t k;
  AscendC::TopKInfo shape;
  bool is_small;
  bool is_largest;
};

NPUSIM_USES("vector")
void sort(const Tensor& dst, const Tensor& scores, const Tensor& indices, const Tensor& tmp, int64_t repeats,
          bool is_full);
// `unsorted` has whole runs of scores, and then their indices. Returns which of the two tensors has the pairs.
AscendC::LocalTensor<float> sort_into_pairs(const AscendC::LocalTensor<float>& unsorted,
                                            const AscendC::LocalTensor<float>& spare, int64_t count);
NPUSIM_USES("vector") void extract(const Tensor& values, const Tensor& indices, const Tensor& sorted, int64_t repeats);
NPUSIM_USES("vector") void top_k(const TopK& call);

}  // namespace npusim::api::library

namespace AscendC {

// How many elements of T the pairs of so many scores take.
template <class T>
constexpr uint32_t GetSortLen(uint32_t scores) {
  return scores * (npusim::scratch::sorted_element / sizeof(T));
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t scores) {
  return GetSortLen<T>(scores);
}

// A2 sorts scores as they are, so `concat` only becomes another name for `src`.
template <class T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*tmp*/, int32_t /*repeatTime*/) {
  NPUSIM_TAKES(Concat, T, half, float);
  concat = src;
}

template <class T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime) {
  NPUSIM_TAKES(Sort, T, half, float);
  npusim::api::library::sort(dst, concat, index, tmp, repeatTime, isFullSort);
}

template <class T>
void Extract(const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int32_t repeatTime) {
  NPUSIM_TAKES(Extract, T, half, float);
  npusim::api::library::extract(values, indices, sorted, repeatTime);
}

template <class T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4],
             uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime) {
  MrgSort(dst, lists, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeatTime));
  if constexpr (isExhaustedSuspension) {
    uint16_t taken[4];
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    for (int list = 0; list < 4; ++list) sortedNum[list] = taken[list];
  }
}

NPUSIM_LIBRARY_CALL(
    (template <class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
               TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>
     void TopK),
    (const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,
     const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finished),
    (int32_t k, const TopkTiling&, const TopKInfo& info, bool isLargest = true), NPUSIM_TAKES(TopK, T, half, float);
    NPUSIM_AS_ON_A2(TopK); using npusim::api::library::unless;
    npusim::api::library::top_k({values, indices, src, unless(!isInitIndex, srcIndices), unless(!isHasfinish, finished),
                                 tmp, k, info, mode == TopKMode::TOPK_NSMALL,
                                 config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST}))

}  // namespace AscendC
