#include <cmath>

#include "kernels/common/reference/host_matrix.h"
#include "kernels/matmul/gemm.h"
#include "kernels/tensor_values.h"
#include "sim/isa/cube_ops.h"

namespace npusim::matmul {
namespace {

std::vector<double> row_major_b(const Gemm& gemm, std::vector<double> stored) {
  if (!gemm.b_is_nz) return stored;
  const std::int64_t strip = round_up(gemm.b_rows(), fractal_rows) * gemm.c0();
  std::vector<double> values;
  values.reserve(gemm.batch * gemm.k * gemm.n);
  for (std::int64_t batch = 0; batch < gemm.batch; ++batch) {
    for (std::int64_t row = 0; row < gemm.b_rows(); ++row) {
      for (std::int64_t column = 0; column < gemm.b_columns(); ++column) {
        values.push_back(
            stored[batch * gemm.b_elements() + column / gemm.c0() * strip + row * gemm.c0() + column % gemm.c0()]);
      }
    }
  }
  return values;
}

// The Euclidean length of the finite part of each of `count` vectors of k elements.
std::vector<double> lengths_of(const double* values, std::int64_t count, std::int64_t k, bool rows_are_k) {
  std::vector<double> lengths(count);
  for (std::int64_t row = 0; row < (rows_are_k ? k : count); ++row) {
    for (std::int64_t column = 0; column < (rows_are_k ? count : k); ++column, ++values) {
      if (std::isfinite(*values)) lengths[rows_are_k ? column : row] += *values * *values;
    }
  }
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

double summation_error(const Gemm& gemm) {
  return (4 + std::sqrt(static_cast<double>(gemm.k))) * epsilon_of(DType::Fp32);
}

// An fp32 sum errs in proportion to its terms, however much they cancel, and the two lengths bound those.
void add_summation_error(const Gemm& gemm, const double* a, const double* b, std::vector<double>& tolerances) {
  constexpr double least_fp16 = 0x1p-24;
  const double floor = gemm.out == DType::Fp16 ? least_fp16 : 0x1p-126;
  // Each factor is rounded to hf32, by half a unit at most, and the 950 keeps the fewest bits.
  const double error =
      summation_error(gemm) + (gemm.hf32 ? std::ldexp(1.0, -architecture_of(Generation::A950).hf32_fraction_bits) : 0);
  const std::vector<double> columns = lengths_of(b, gemm.n, gemm.k, !gemm.trans_b);
  for (const double row : lengths_of(a, gemm.m, gemm.k, gemm.trans_a)) {
    for (const double column : columns) tolerances.push_back(floor + error * row * column);
  }
}

void add_bias(const Gemm& gemm, const TensorBytes& inputs, Expectation& c) {
  const std::vector<double> bias = decode_values(gemm.sum_type(), inputs.at("bias"));
  for (std::size_t i = 0; i < c.values.size(); ++i) {
    c.values[i] += bias[i % gemm.n];
    if (is_floating(gemm.in)) c.absolute_by_element[i] += summation_error(gemm) * std::abs(bias[i % gemm.n]);
  }
}

void apply_scales(const Gemm& gemm, const TensorBytes& inputs, std::vector<double>& c) {
  const std::vector<double> rows = decode_values(DType::Fp32, inputs.at("row_scale"));
  const std::vector<double> columns = decode_values(DType::Fp32, inputs.at("col_scale"));
  for (std::int64_t row = 0; row < gemm.batch * gemm.m; ++row) {
    for (std::int64_t column = 0; column < gemm.n; ++column) {
      c[row * gemm.n + column] *= rows[row] * columns[row / gemm.m * gemm.n + column];
    }
  }
}

}  // namespace

std::vector<Expectation> reference(const Gemm& gemm, const TensorBytes& inputs) {
  std::vector<Expectation> results{{.tensor = "c"}};
  Expectation& c = results.front();
  c.values.resize(gemm.batch * gemm.m * gemm.n);
  if (c.values.empty()) return results;

  const std::vector<double> all_a = decode_values(gemm.in, inputs.at("a"));
  const std::vector<double> all_b = row_major_b(gemm, decode_values(gemm.in, inputs.at("b")));
  for (std::int64_t batch = 0; batch < gemm.batch; ++batch) {
    const double* a = all_a.data() + batch * gemm.m * gemm.k;
    const double* b = all_b.data() + batch * gemm.k * gemm.n;
    multiply_matrices({a, gemm.trans_a ? gemm.m : gemm.k, gemm.trans_a}, {b, gemm.b_columns(), gemm.trans_b}, gemm.m,
                      gemm.n, gemm.k, c.values.data() + batch * gemm.m * gemm.n);
    if (is_floating(gemm.in)) add_summation_error(gemm, a, b, c.absolute_by_element);
  }
  if (gemm.bias) add_bias(gemm, inputs, c);
  c.relative = epsilon_of(gemm.out);
  if (gemm.dequant) {
    apply_scales(gemm, inputs, c.values);
    c.relative += 2 * epsilon_of(DType::Fp32);
    c.absolute = gemm.out == DType::Fp16 ? 0x1p-24 : 0;
  }
  return results;
}

}  // namespace npusim::matmul
