#pragma once

// The vector functions of the direct program. A core has at most 64 rows, so their statistics fill one register.

#include <limits>

#include "kernels/common/device/direct_paths.h"
#include "kernels/fa/program.h"

namespace npusim::fa {

namespace Reg = AscendC::Reg;  // NOLINT(readability-identifier-naming): the API's spelling

// Row (head, token) keeps only the columns from first + token up to end + token, and below `keys`.
__simd_vf__ inline void hide_scores(__ubuf__ float* scores, std::uint16_t slices, std::uint16_t heads,
                                    std::int32_t head_pitch, std::uint16_t tokens, std::int32_t token_pitch,
                                    std::int32_t first, std::int32_t end, std::int32_t keys) {
  Reg::MaskReg all = Reg::CreateMask<float>();
  Reg::RegTensor<float> hidden;
  Reg::Duplicate(hidden, -std::numeric_limits<float>::infinity());
  for (std::uint16_t slice = 0; slice < slices; ++slice) {
    const auto column = static_cast<std::int32_t>(slice * float_lanes);
    for (std::uint16_t head = 0; head < heads; ++head) {
      for (std::uint16_t token = 0; token < tokens; ++token) {
        std::uint32_t before = std::max(first + token - column, 0);
        std::uint32_t within = std::max(std::min(end + token, keys) - column, 0);
        Reg::MaskReg early = Reg::UpdateMask<float>(before);
        Reg::MaskReg late = Reg::UpdateMask<float>(within);
        Reg::Not(late, late, all);
        Reg::Or(late, late, early, all);
        Reg::StoreAlign(scores + (head * head_pitch + token * token_pitch + column), hidden, late);
      }
    }
  }
}

// One step of the online softmax, for a positive scale. The weights become NZ, with strips of `strip_rows` rows.
template <class T, std::uint16_t pairs>
__simd_vf__ inline void weigh_scores(__ubuf__ T* weights, __ubuf__ float* scores, __ubuf__ float* maxima,
                                     __ubuf__ float* sums, __ubuf__ float* decays, __ubuf__ float* scratch,
                                     std::uint16_t rows, std::uint16_t strip_rows, float scale) {
  using enum Reg::MemType;
  constexpr std::int64_t pitch = pairs * pair_lanes;
  Reg::MaskReg all = Reg::CreateMask<float>();
  Reg::MaskReg all_halves = Reg::CreateMask<T>();
  std::uint32_t count = rows;
  Reg::MaskReg own = Reg::UpdateMask<float>(count);
  Reg::RegTensor<float> even;
  Reg::RegTensor<float> odd;
  Reg::RegTensor<float> total;
  for (std::uint16_t row = 0; row < rows; ++row) {
    Reg::LoadAlign(total, scores + row * pitch);
    for (std::uint16_t slice = 1; slice < 2 * pairs; ++slice) {
      Reg::LoadAlign(even, scores + row * pitch + slice * float_lanes);
      Reg::Max(total, total, even, all);
    }
    Reg::Reduce<Reg::ReduceType::MAX>(total, total, all);
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(scratch + row, total, all);
  }

  Reg::LocalMemBar<VEC_STORE, VEC_LOAD>();
  Reg::RegTensor<float> maximum;
  Reg::RegTensor<float> decay;
  Reg::LoadAlign(maximum, scratch);
  Reg::LoadAlign(decay, maxima);
  Reg::Muls(maximum, maximum, scale, own);
  Reg::Max(maximum, maximum, decay, own);
  Reg::ExpSub(decay, decay, maximum, own);
  Reg::StoreAlign(maxima, maximum, own);
  Reg::StoreAlign(decays, decay, own);

  Reg::LocalMemBar<VEC_STORE, VEC_LOAD>();
  __ubuf__ float* row_sums = scratch + float_lanes;
  for (std::uint16_t row = 0; row < rows; ++row) {
    Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(maximum, maxima + row);
    for (std::uint16_t pair = 0; pair < pairs; ++pair) {
      Reg::LoadAlign<float, Reg::LoadDist::DIST_DINTLV_B32>(even, odd, scores + row * pitch + pair * pair_lanes);
      Reg::Muls(even, even, scale, all);
      Reg::Muls(odd, odd, scale, all);
      Reg::ExpSub(even, even, maximum, all);
      Reg::ExpSub(odd, odd, maximum, all);
      Reg::RegTensor<T> low;
      Reg::RegTensor<T> high;
      Reg::Cast<T, float, cube::to_even_lanes>(low, even, all);
      Reg::Cast<T, float, cube::to_odd_lanes>(high, odd, all);
      auto& bits = reinterpret_cast<Reg::RegTensor<std::uint16_t>&>(low);
      Reg::Or(bits, bits, reinterpret_cast<Reg::RegTensor<std::uint16_t>&>(high), all_halves);
      Reg::StoreAlign<T, Reg::DataCopyMode::DATA_BLOCK_COPY>(
          weights + pair * pair_lanes * strip_rows + row * fractal_rows, low, strip_rows, all_halves);
      if (pair > 0) Reg::Add(even, even, total, all);
      Reg::Add(total, even, odd, all);
    }
    Reg::Reduce<Reg::ReduceType::SUM>(total, total, all);
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(row_sums + row, total, all);
  }

  Reg::LocalMemBar<VEC_STORE, VEC_LOAD>();
  Reg::LoadAlign(total, sums);
  Reg::LoadAlign(even, row_sums);
  Reg::MulDstAdd(total, decay, even, own);
  Reg::StoreAlign(sums, total, own);
}

// o = o * decay + product, with a decay for each row.
__simd_vf__ inline void add_product(__ubuf__ float* o, __ubuf__ float* product, __ubuf__ float* decays,
                                    std::uint16_t rows, std::uint16_t slices, std::uint32_t pitch) {
  std::uint32_t left = pitch;
  for (std::uint16_t slice = 0; slice < slices; ++slice) {
    Reg::MaskReg mask = Reg::UpdateMask<float>(left);
    for (std::uint16_t row = 0; row < rows; ++row) {
      const std::int64_t at = std::int64_t{row} * pitch + slice * float_lanes;
      Reg::RegTensor<float> sum;
      Reg::RegTensor<float> decay;
      Reg::RegTensor<float> added;
      Reg::LoadAlign(sum, o + at);
      Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(decay, decays + row);
      Reg::LoadAlign(added, product + at);
      Reg::MulDstAdd(sum, decay, added, mask);
      Reg::StoreAlign(o + at, sum, mask);
    }
  }
}

}  // namespace npusim::fa
