#pragma once

// The norms' vector functions for Ascend 950. They read a tile as it arrived, and keep what lies between in registers.

#include "kernels/common/device/direct_paths.h"

namespace npusim::rmsnorm {

namespace Reg = AscendC::Reg;  // NOLINT(readability-identifier-naming): the API's spelling
using Floats = Reg::RegTensor<float>;

inline constexpr std::uint32_t float_lanes = repeat_bytes / sizeof(float);

template <class T>
__simd_callee__ inline void load_floats(Floats& values, __ubuf__ T* from, Reg::MaskReg mask) {
  if constexpr (std::is_same_v<T, float>) {
    Reg::LoadAlign(values, from);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>(narrow, from);
    Reg::Cast<float, T, AscendC::layoutZMrgZ>(values, narrow, mask);
  }
}

template <class T>
__simd_callee__ inline void store_floats(__ubuf__ T* to, const Floats& values, Reg::MaskReg mask) {
  if constexpr (std::is_same_v<T, float>) {
    Reg::StoreAlign(to, values, mask);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::Cast<T, float, cube::to_even_lanes>(narrow, values, mask);
    Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(to, narrow, mask);
  }
}

// Here and below, a null pointer stands for an operand that the norm lacks.
template <class T>
__simd_callee__ inline void load_sum(Floats& values, __ubuf__ T* x, __ubuf__ T* addend, std::uint32_t at,
                                     Reg::MaskReg mask) {
  load_floats(values, x + at, mask);
  if (addend == nullptr) return;
  Floats added;
  load_floats(added, addend + at, mask);
  Reg::Add(values, values, added, mask);
}

// The sum of each row, or of the squares of its distances from its mean.
template <class T>
__simd_vf__ inline void sum_rows(__ubuf__ float* sums, __ubuf__ T* x, __ubuf__ T* addend, __ubuf__ float* means,
                                 bool squares, std::uint16_t rows, std::uint32_t columns, std::uint32_t pitch) {
  // Two registers are added to each other first, which halves the chain of additions to the total.
  const std::uint16_t pairs = ceil_div(columns, 2 * float_lanes);
  Reg::MaskReg all = Reg::CreateMask<float>();
  for (std::uint16_t row = 0; row < rows; ++row) {
    Floats mean;
    Floats total;
    if (means != nullptr) Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(mean, means + row);
    Reg::Duplicate(total, 0.0F);
    std::uint32_t left = columns;
    for (std::uint16_t pair = 0; pair < pairs; ++pair) {
      Floats terms[2];
      for (std::uint16_t i = 0; i < 2; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(left);
        load_sum(terms[i], x, addend, row * pitch + (2 * pair + i) * float_lanes, mask);
        if (means != nullptr) Reg::Sub(terms[i], terms[i], mean, mask);
        // Either clears the lanes past the row.
        squares ? Reg::Mul(terms[i], terms[i], terms[i], mask) : Reg::Adds(terms[i], terms[i], 0.0F, mask);
      }
      Reg::Add(terms[0], terms[0], terms[1], all);
      Reg::Add(total, total, terms[0], all);
    }
    Reg::Reduce<Reg::ReduceType::SUM>(total, total, all);
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(sums + row, total, all);
  }
}

// y = (x + addend - mean) * scale * gamma + beta. With no scales there is no gamma either.
template <class T>
__simd_vf__ inline void scale_rows(__ubuf__ T* y, __ubuf__ T* x, __ubuf__ T* addend, __ubuf__ float* means,
                                   __ubuf__ float* scales, __ubuf__ float* gamma, __ubuf__ float* beta,
                                   std::uint16_t rows, std::uint32_t columns, std::uint32_t pitch) {
  const std::uint16_t slices = ceil_div(columns, float_lanes);
  for (std::uint16_t row = 0; row < rows; ++row) {
    Floats mean;
    Floats scale;
    if (means != nullptr) Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(mean, means + row);
    if (scales != nullptr) Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(scale, scales + row);
    std::uint32_t left = columns;
    for (std::uint16_t slice = 0; slice < slices; ++slice) {
      const std::uint32_t column = slice * float_lanes;
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      Floats values;
      Floats weights;
      load_sum(values, x, addend, row * pitch + column, mask);
      if (means != nullptr) Reg::Sub(values, values, mean, mask);
      if (scales != nullptr) {
        Reg::LoadAlign(weights, gamma + column);
        Reg::Mul(values, values, scale, mask);
        Reg::Mul(values, values, weights, mask);
      }
      if (beta != nullptr) {
        Reg::LoadAlign(weights, beta + column);
        Reg::Add(values, values, weights, mask);
      }
      store_floats(y + (row * pitch + column), values, mask);
    }
  }
}

}  // namespace npusim::rmsnorm
