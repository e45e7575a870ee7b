#include "kernels/matmul/gemm.h"

#include <fmt/core.h>

#include "base/error.h"
#include "kernels/common/planning.h"
#include "kernels/tensor_values.h"
#include "sim/isa/cube_ops.h"

namespace npusim::matmul {
namespace {

constexpr std::int64_t max_extent = (std::int64_t{1} << 31) - 1;

DType output_type(const Gemm& gemm, const Settings& params) {
  const bool is_integer = gemm.in == DType::Int8 && !gemm.dequant;
  if (!params.has("out_dtype")) return is_integer ? DType::Int32 : gemm.dequant ? DType::Fp16 : gemm.in;
  const DType out = parse_dtype(params.word("out_dtype")).value();
  if (is_integer && out != DType::Int32) {
    throw InputError(fmt::format("out_dtype={} needs dequant=1, as int8 products are int32", name_of(out)));
  }
  if (!is_integer && out == DType::Int32) {
    throw InputError("out_dtype=int32 needs dtype int8 and dequant=0; use fp16, bf16 or fp32");
  }
  return out;
}

TensorSpec scale_tensor(const std::string& name, Shape shape) {
  return {.name = name, .dtype = DType::Fp32, .shape = std::move(shape), .generate = [name](auto bytes) {
            fill_random(DType::Fp32, bytes, name, 1.0 / 128, 1.0 / 16);
          }};
}

}  // namespace

std::vector<KeySpec> parameter_keys() {
  return {
      integer_key("batch", "independent products, each with its own A and B", 0, max_extent, "1"),
      integer_key("m", "rows of A and C", 0, max_extent, "1024"),
      integer_key("n", "columns of B and C", 0, max_extent, "1024"),
      integer_key("k", "the depth that is summed over", 0, max_extent, "1024"),
      flag_key("trans_a", "A is stored k by m", "0"),
      flag_key("trans_b", "B is stored n by k", "0"),
      choice_key("b_format", "B is row-major, or already in fractals", {"nd", "nz"}, "nd"),
      choice_key("out_dtype", "the type of C; by default the input's, int32 for int8, and fp16 with dequant",
                 {"fp16", "bf16", "fp32", "int32"}),
      flag_key("dequant", "int8 only: the vector cores multiply C by row_scale and col_scale", "0"),
      flag_key("bias", "the sums start from the tensor bias, of n fp32 elements (int32 for int8)", "0"),
      flag_key("hf32", "fp32 only: the cube keeps 10 or 11 bits of each input's fraction, and runs faster", "0"),
  };
}

Gemm gemm_of(DType dtype, Settings& params) {
  Gemm gemm{.batch = params.integer("batch"),
            .m = params.integer("m"),
            .n = params.integer("n"),
            .k = params.integer("k"),
            .trans_a = params.flag("trans_a"),
            .trans_b = params.flag("trans_b"),
            .b_is_nz = params.word("b_format") == "nz",
            .dequant = params.flag("dequant"),
            .bias = params.flag("bias"),
            .hf32 = params.flag("hf32"),
            .in = dtype};
  if (gemm.hf32 && dtype != DType::Fp32)
    throw InputError(fmt::format("hf32=1 needs dtype fp32, not {}", name_of(dtype)));
  if (gemm.bias && gemm.k == 0)
    throw InputError("bias=1 needs k of at least 1, as the bias enters with the first product");
  if (gemm.dequant && dtype != DType::Int8) {
    throw InputError(fmt::format("dequant=1 needs dtype int8, not {}", name_of(dtype)));
  }
  gemm.out = output_type(gemm, params);
  params.set("out_dtype", std::string(name_of(gemm.out)));
  // Refuses sizes whose products would overflow further on.
  for (const TensorSpec& tensor : tensors_of(gemm)) element_count(tensor.shape);
  return gemm;
}

std::vector<TensorSpec> tensors_of(const Gemm& gemm) {
  const auto batched = [&](Shape shape) {
    if (gemm.batch != 1) shape.insert(shape.begin(), gemm.batch);
    return shape;
  };
  const Shape b_shape = gemm.b_is_nz ? Shape{ceil_div(gemm.b_columns(), gemm.c0()),
                                             ceil_div(gemm.b_rows(), fractal_rows), fractal_rows, gemm.c0()}
                                     : Shape{gemm.b_rows(), gemm.b_columns()};
  std::vector<TensorSpec> tensors = {
      {.name = "a", .dtype = gemm.in, .shape = batched(gemm.trans_a ? Shape{gemm.k, gemm.m} : Shape{gemm.m, gemm.k})},
      {.name = "b", .dtype = gemm.in, .shape = batched(b_shape)}};
  if (gemm.bias) tensors.push_back({.name = "bias", .dtype = gemm.sum_type(), .shape = {gemm.n}});
  if (gemm.dequant) {
    tensors.push_back(scale_tensor("row_scale", batched({gemm.m})));
    tensors.push_back(scale_tensor("col_scale", batched({gemm.n})));
  }
  tensors.push_back({.name = "c", .dtype = gemm.out, .shape = batched({gemm.m, gemm.n}), .role = TensorRole::Output});
  return tensors;
}

}  // namespace npusim::matmul
