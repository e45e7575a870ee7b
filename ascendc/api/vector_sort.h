#pragma once

// Sorting. A sorted element is a pair of 8 B: its score, and from byte 4 its index. The highest score comes first.

#include "ascendc/api/vector_move.h"

namespace AscendC {

inline constexpr uint32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
  using Field = npusim::api::Field;

  constexpr MrgSort4Info() = default;
  constexpr MrgSort4Info(const uint16_t* lengths, bool stops, Field valid, Field repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops),
        validBit(valid),
        repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};  // pairs
  bool ifExhaustedSuspension = false;
  uint32_t validBit = 0;  // a bit for each list
  uint32_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                 const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1;
  LocalTensor<T> src2;
  LocalTensor<T> src3;
  LocalTensor<T> src4;
};

}  // namespace AscendC

namespace npusim::api {

NPUSIM_USES("vector")
void merge_sorted(const Operand& dst, const Operand (&lists)[4], const AscendC::MrgSort4Info& params, Line line);

}  // namespace npusim::api

namespace AscendC {

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int64_t repeats, NPUSIM_CALLER) {
  npusim::api::vector_unmasked({npusim::isa::VectorCode::Sort32, dst.operand(), scores.operand(), indices.operand()},
                               repeats, line);
}

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, NPUSIM_CALLER) {
  npusim::api::merge_sorted(
      dst.operand(), {src.src1.operand(), src.src2.operand(), src.src3.operand(), src.src4.operand()}, params, line);
}

// How many pairs the last MrgSort took from each list.
void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, NPUSIM_CALLER);

}  // namespace AscendC
