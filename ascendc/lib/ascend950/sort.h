#pragma once

// The stable sort of any type, in either direction, whose results are plain tensors.

#include "ascendc/api/vector_950.h"
#include "ascendc/lib/sort.h"

namespace AscendC {

inline constexpr SortConfig DEFAULT_SORT_CONFIG;

}  // namespace AscendC

namespace npusim::api::library {

// Without `src_indices`, an element's index is its place.
struct Sorting {
  Tensor dst;
  Tensor dst_indices;  // may be left out too
  Tensor src;
  Tensor src_indices;
  Tensor tmp;
  int64_t count;
};

NPUSIM_USES("vector") void sort_by_config(const Sorting& call, const AscendC::SortConfig& config);

template <class T, class Index, const AscendC::SortConfig& config>
void sort_typed(const Sorting& call) {
  if constexpr (config.type == AscendC::SortType::MERGE_SORT) {
    NPUSIM_TAKES(MERGE_SORT, T, half, float);
    NPUSIM_TAKES(the index of MERGE_SORT, Index, uint32_t);
  } else {
    NPUSIM_TAKES(RADIX_SORT, T, NPUSIM_NUMBERS);
    NPUSIM_TAKES(the index of RADIX_SORT, Index, int32_t, uint32_t, int64_t, uint64_t);
  }
  sort_by_config(call, config);
}

}  // namespace npusim::api::library

namespace AscendC {

#define NPUSIM_OPTIONS bool isReuseSource = false, const SortConfig &config = DEFAULT_SORT_CONFIG

NPUSIM_LIBRARY_CALL((template <class T, NPUSIM_OPTIONS> void Sort),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src), (uint32_t count),
                    npusim::api::library::sort_typed<T, uint32_t, config>({dst, {}, src, {}, tmp, count}))

NPUSIM_LIBRARY_CALL((template <class T, NPUSIM_OPTIONS> void Sort),
                    (const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& src),
                    (uint32_t count),
                    npusim::api::library::sort_typed<T, uint32_t, config>({dst, dstIndex, src, {}, tmp, count}))

NPUSIM_LIBRARY_CALL((template <class T, class U, NPUSIM_OPTIONS> void Sort),
                    (const LocalTensor<T>& dst, const LocalTensor<U>& dstIndex, const LocalTensor<T>& src,
                     const LocalTensor<U>& srcIndex),
                    (uint32_t count),
                    npusim::api::library::sort_typed<T, U, config>({dst, dstIndex, src, srcIndex, tmp, count}))

#undef NPUSIM_OPTIONS

}  // namespace AscendC
