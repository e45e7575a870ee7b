// The launches that multiply matrices, whose transposes and layouts a profile does not state.

#include <algorithm>

#include "graph/replay/task_rules.h"

namespace npusim::replay {
namespace {

using mapping::reshaped;
using mapping::Unsupported;
using mapping::Value;

constexpr std::int64_t fractal_rows = 16;
// Training attention keeps this many copies of each row's maximum, in its first output.
constexpr std::int64_t statistic_copies = 8;

bool is_nz(const ProfileTensor& tensor) { return tensor.format.find("fractal_nz") != std::string::npos; }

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

Value attend(TaskCall& call, const Value& q, const Value& k, const Value& v, bool heads_first) {
  mapping::AttentionOptions options{.heads_first = heads_first};
  const std::size_t sequence = heads_first ? 2 : 1;
  const auto is_mask = [](const ProfileTensor& input) {
    return input.type && input.type->rank() >= 2 && input.type->shape.back() > 1 &&
           input.type->shape.back() == input.type->shape.rbegin()[1];
  };
  const bool has_mask = std::any_of(call.signature.inputs.begin() + 3, call.signature.inputs.end(), is_mask);
  options.is_causal = has_mask && q.type.shape[sequence] == k.type.shape[sequence];
  call.assumed.emplace_back(options.is_causal ? "a causal mask" : "no mask");
  return call.operators.attention(q, k, v, options);
}

}  // namespace

Value map_matmul(TaskCall& call) {
  const Value& a = call.input(0);
  Value b = call.input(1);
  const TensorType& c = call.output(0);
  if (is_nz(call.signature.inputs[0]) || is_nz(call.signature.outputs[0]))
    throw Unsupported("its A or C is in fractals");
  if (a.type.rank() < 2 || c.rank() < 2) throw Unsupported("its operands are no matrices");
  const bool b_is_nz = is_nz(call.signature.inputs[1]);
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
  if (a.type.dtype == DType::Fp32 && call.signature.uses_hf32) options.params.emplace_back("hf32", "1");
  if (is_floating(a.type.dtype) && call.inputs.size() > 2 && call.inputs[2] && call.inputs[2]->type.rank() > 0) {
    options.bias = call.operators.input({DType::Fp32, {n}});
  }
  return call.operators.matmul(a, b, options);
}

Value map_training_attention(TaskCall& call) {
  const Shape& q = call.input(0).type.shape;
  const Shape& statistics = call.output(0).shape;  // [batch, heads, queries, 8], or the same flattened
  const bool has_statistics = statistics.size() == 4;
  if (q.size() == 4 && call.input(1).type.rank() == 4) {
    if (!has_statistics) call.assumed.emplace_back("fewer heads than queries");
    return attend(call, call.input(0), call.input(1), call.input(2),
                  has_statistics ? statistics[1] == q[1] : q[1] <= q[2]);
  }
  if (statistics.size() == 3) throw Unsupported("the profile does not state the lengths of its sequences");
  const std::int64_t tokens = q.size() == 3 ? q[0] * q[1] : 0;
  const std::int64_t heads = tokens > 0 ? element_count(statistics) / statistic_copies / tokens : 0;
  if (heads == 0 || q[2] == 0 || q[2] % heads != 0) throw Unsupported("its shapes do not tell the number of heads");

  const bool batch_first = has_statistics ? statistics[0] == q[0] : q[0] <= q[1];
  if (!has_statistics) call.assumed.emplace_back("a batch smaller than the sequence");
  if (!batch_first) call.assumed.emplace_back("layout bsnd for SBH");
  const auto with_heads = [&, head_dim = q[2] / heads](const Value& x) {
    if (x.type.rank() != 3) throw Unsupported("its queries, keys and values differ in rank");
    const Shape& shape = x.type.shape;
    return reshaped(x, {shape[batch_first ? 0 : 1], shape[batch_first ? 1 : 0], shape[2] / head_dim, head_dim});
  };
  return attend(call, with_heads(call.input(0)), with_heads(call.input(1)), with_heads(call.input(2)), false);
}

Value map_inference_attention(TaskCall& call) {
  const Shape& q = call.input(0).type.shape;
  const Shape& k = call.input(1).type.shape;
  if (q.size() != 4 || k.size() != 4) throw Unsupported("its shapes do not tell the number of heads");
  if (q[0] != k[0]) throw Unsupported("its cache is paged, and the profile does not state the lengths");
  call.assumed.emplace_back("every key in use, and fewer heads than keys");
  return attend(call, call.input(0), call.input(1), call.input(2), k[1] <= k[2]);
}

}  // namespace npusim::replay
