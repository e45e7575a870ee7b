// Matrix products. A profile does not state their transposes.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

constexpr std::int64_t fractal_rows = 16;

bool is_nz(const std::vector<std::string>& formats, std::size_t index) {
  return index < formats.size() && formats[index].find("fractal_nz") != std::string::npos;
}

bool ends_with(const Shape& shape, const Shape& tail) {
  return shape.size() >= tail.size() && std::equal(tail.rbegin(), tail.rend(), shape.rbegin());
}

Shape matrix(std::int64_t rows, std::int64_t columns, bool is_transposed) {
  return is_transposed ? Shape{columns, rows} : Shape{rows, columns};
}

Shape in_fractals(const Shape& matrix, DType dtype) {
  const std::int64_t width = 256 / bits_of(dtype);
  return {ceil_div(matrix[1], width), ceil_div(matrix[0], fractal_rows), fractal_rows, width};
}

Value product_of_shapes(Call& call, const Value& a, Value b, const TensorType& c, bool has_bias) {
  if (is_nz(call.input_formats, 0) || is_nz(call.output_formats, 0)) throw Unsupported("its A or C is in fractals");
  if (a.type.rank() < 2 || c.rank() < 2) throw Unsupported("its operands are no matrices");
  const bool b_is_nz = is_nz(call.input_formats, 1);
  const std::int64_t m = c.shape.rbegin()[1];
  const std::int64_t n = c.shape.back();

  std::vector<std::pair<mapping::MatmulOptions, Shape>> readings;  // each with B's matrix
  for (const bool trans_a : {false, true}) {
    // A linear layer stores its weight n by k, which makes that the likelier reading of a square B.
    for (const bool trans_b : {true, false}) {
      const std::int64_t k = a.type.shape.rbegin()[trans_a ? 1 : 0];
      const Shape b_matrix = matrix(k, n, trans_b);
      if (!ends_with(a.type.shape, matrix(m, k, trans_a))) continue;
      if (!ends_with(b.type.shape, b_is_nz ? in_fractals(b_matrix, b.type.dtype) : b_matrix)) continue;
      readings.push_back({{trans_a, trans_b}, b_matrix});
    }
  }
  if (readings.empty()) throw Unsupported("its shapes make no matrix product");
  auto [options, b_matrix] = readings.front();
  if (readings.back().first.trans_a != options.trans_a) call.assumed.emplace_back("A not transposed");
  if (readings.size() > 1 && readings[1].first.trans_b != options.trans_b) call.assumed.emplace_back("B transposed");
  if (b_is_nz) {
    b.type.shape.resize(b.type.shape.size() - 4);
    b.type.shape.insert(b.type.shape.end(), b_matrix.begin(), b_matrix.end());
    options.params.emplace_back("b_format", "nz");
  }

  options.out_dtype = c.dtype;
  if (a.type.dtype == DType::Int8 && c.dtype != DType::Int32) options.params.emplace_back("dequant", "1");
  if (a.type.dtype == DType::Fp32 && call.uses_hf32) options.params.emplace_back("hf32", "1");
  if (has_bias) {
    options.bias = call.is_profiled ? call.operators.input({DType::Fp32, {n}}) : call.input(2);
  }
  return call.operators.matmul(a, b, options);
}

Values matmul_of_shapes(Call& call) {
  const bool has_bias = is_floating(call.input(0).type.dtype) && call.has(2) && call.input(2).type.rank() > 0;
  return {product_of_shapes(call, call.input(0), call.input(1), call.output(0), has_bias)};
}

// Rows of tokens, each times the weight of its expert. Which expert is data.
Values grouped_matmul(Call& call) {
  const TensorType& x = call.input(0).type;
  const TensorType& y = call.output(0);
  TensorType weights = call.input(1).type;
  if (x.rank() != 2 || y.rank() != 2 || weights.rank() != (is_nz(call.input_formats, 1) ? 5 : 3))
    throw Unsupported("its tokens and weights are not one tensor each");
  const std::int64_t experts = weights.shape[0] = std::max<std::int64_t>(std::min(weights.shape[0], x.shape[0]), 1);
  const std::int64_t rows = ceil_div(x.shape[0], experts);
  call.assumed.push_back(fmt::format("its tokens spread evenly over {} experts", experts));
  product_of_shapes(call, call.operators.input({x.dtype, {experts, rows, x.shape[1]}}), call.operators.input(weights),
                    {y.dtype, {experts, rows, y.shape[1]}}, false);
  return {call.operators.unwritten(y)};
}

Values gemm(Call& call) {
  mapping::Operators& operators = call.operators;
  const Value& a = call.input(0);
  const Value& b = call.input(1);
  if (a.type.rank() != 2 || b.type.rank() != 2) {
    throw InputError(fmt::format("it takes two matrices, not {} and {}", a.type.text(), b.type.text()));
  }
  mapping::MatmulOptions options{.trans_a = call.integer("transA", 0) != 0, .trans_b = call.integer("transB", 0) != 0};
  const double alpha = call.real("alpha", 1);
  const double beta = call.has(2) ? call.real("beta", 1) : 0;
  const std::int64_t n = b.type.shape[options.trans_b ? 0 : 1];
  const auto is_row = [&](const Shape& shape) { return shape == Shape{n} || shape == Shape{1, n}; };
  if (beta == 1 && a.type.elements() > 0 && is_row(call.input(2).type.shape) && alpha == 1)
    options.bias = call.input(2);
  if (alpha == 1 && (beta == 0 || options.bias)) return {operators.matmul(a, b, options)};

  // Until they are scaled and added, the terms may be beyond a narrow type.
  if (!is_floating(a.type.dtype)) throw Unsupported("it scales or adds integers");
  options.out_dtype = DType::Fp32;
  const auto scaled = [&](const Value& x, double factor, DType to) {
    return operators.arithmetic("mul", x, operators.scalar(DType::Fp32, factor), to);
  };
  Value product = operators.matmul(a, b, options);
  if (alpha != 1) product = scaled(product, alpha, beta == 0 ? a.type.dtype : DType::Fp32);
  if (beta == 0) return {product};
  return {operators.arithmetic("add", product, beta == 1 ? call.input(2) : scaled(call.input(2), beta, DType::Fp32),
                               a.type.dtype)};
}

}  // namespace

void add_product_rules(Table& table) {
  table.add(
      "MatMul", "MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3 QuantBatchMatmulV3",
      [](Call& call) { return Values{call.operators.matmul(call.input(0), call.input(1))}; }, matmul_of_shapes);
  table.add("Gemm", "", gemm, matmul_of_shapes);
  table.add("", "GroupedMatmul", grouped_matmul);
}

}  // namespace npusim::rules
