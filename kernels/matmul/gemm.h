#pragma once

// The problem: C[batch, m, n] = A[batch, m, k] x B[batch, k, n].

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/kernel.h"
#include "sim/isa/places.h"

namespace npusim::matmul {

struct Gemm {
  std::int64_t batch = 1;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool trans_a = false;
  bool trans_b = false;
  bool b_is_nz = false;
  bool dequant = false;
  bool bias = false;
  bool hf32 = false;
  DType in = DType::Fp16;
  DType out = DType::Fp16;

  constexpr Bytes element_bytes() const { return bytes_of(in); }
  constexpr DType sum_type() const { return in == DType::Int8 ? DType::Int32 : DType::Fp32; }
  // The elements in one row of a fractal.
  constexpr std::int64_t c0() const { return block_bytes / element_bytes(); }
  // Depths are multiples of this.
  constexpr std::int64_t k_grain() const { return std::max(fractal_rows, c0()); }

  // B as it is stored.
  constexpr std::int64_t b_rows() const { return trans_b ? n : k; }
  constexpr std::int64_t b_columns() const { return trans_b ? k : n; }
  constexpr std::int64_t b_elements() const {
    return b_is_nz ? round_up(b_rows(), fractal_rows) * round_up(b_columns(), c0()) : k * n;
  }
};

std::vector<KeySpec> parameter_keys();

// Fills in the parameters that depend on others. Throws InputError.
Gemm gemm_of(DType dtype, Settings& params);

// a, b, the bias and the scales if there are any, and c.
std::vector<TensorSpec> tensors_of(const Gemm& gemm);

std::vector<Expectation> reference(const Gemm& gemm, const TensorBytes& inputs);

}  // namespace npusim::matmul
