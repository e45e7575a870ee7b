// Attention. A profile states neither its layout, its mask nor the lengths of its sequences.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

using mapping::AttentionOptions;

// Training attention keeps this many copies of each row's maximum, in its first output.
constexpr std::int64_t statistic_copies = 8;
constexpr std::int64_t usual_head_dim = 128;

// Scores, softmax and product as launches of their own, for what flash attention lacks. Heads come first.
Value unfused_attention(Call& call, const Value& q, const Value& k, const Value& v,
                        std::optional<std::int64_t> diagonal) {
  mapping::Operators& operators = call.operators;
  const Shape& shape = q.type.shape;
  const std::int64_t keys = k.type.shape[2];
  const std::int64_t kv_heads = std::max<std::int64_t>(k.type.shape[1], 1);
  const std::int64_t rows = shape[1] / kv_heads * shape[2];
  const auto number = [&](double value) { return operators.scalar(DType::Fp32, value); };
  Value scores = operators.matmul(reshaped(q, {shape[0], kv_heads, rows, shape[3]}), k,
                                  {.trans_b = true, .out_dtype = DType::Fp32});
  scores = reshaped(operators.binary("mul", scores, number(call.real("scale", 1 / std::sqrt(shape[3])))),
                    {shape[0], shape[1], shape[2], keys});
  if (call.has(3)) {
    const Value& mask = call.input(3);
    scores = mask.type.dtype == DType::Bool ? operators.where(mask, scores, number(-HUGE_VAL))
                                            : operators.arithmetic("add", scores, mask, DType::Fp32);
  }
  if (diagonal)
    scores = operators.where(operators.trilu(operators.fill({DType::Bool, {shape[2], keys}}, 1), *diagonal, false),
                             scores, number(-HUGE_VAL));
  const Value weights = operators.cast(operators.softmax(scores, -1, false), v.type.dtype);
  return reshaped(operators.matmul(reshaped(weights, {shape[0], kv_heads, rows, keys}), v),
                  {shape[0], shape[1], shape[2], v.type.shape[3]});
}

Values attention(Call& call) {
  mapping::Operators& operators = call.operators;
  if (call.real("softcap", 0) != 0) throw Unsupported("it has a soft cap");
  if (call.has(6)) throw Unsupported("it has the lengths of padded keys");
  const bool is_flat = call.input(0).type.rank() == 3;
  const bool fuses_types = !call.has(3) && call.input(0).type.dtype != DType::Fp32;
  const bool is_causal = call.integer("is_causal", 0) != 0;
  const auto tokens = [&](std::size_t index) {
    return call.input(index).type.rank() > 2 ? call.input(index).type.shape.rbegin()[1] : 0;
  };
  const bool fuses = fuses_types && (!is_causal || tokens(0) == tokens(1));
  const bool heads_first = !is_flat || !fuses || call.has(4) || call.wants(1);
  const auto with_heads = [&](std::size_t index, const char* key) {
    const Value& x = call.input(index);
    if (x.type.rank() != (is_flat ? 3 : 4))
      throw InputError("its queries, keys and values need three axes each, or four");
    if (!is_flat) return x;
    const std::int64_t heads = call.integer(key, 0);
    if (heads < 1) throw InputError(fmt::format("with three axes it needs '{}'", key));
    const Value split = reshaped(x, {x.type.shape[0], x.type.shape[1], heads, x.type.shape[2] / heads});
    return heads_first ? operators.transpose(split, {0, 2, 1, 3}) : split;
  };
  const auto with_past = [&](std::size_t index) {
    const Value latest = with_heads(index, "kv_num_heads");
    return call.has(index + 3) ? operators.concat({call.input(index + 3), latest}, 2) : latest;
  };
  const Value q = with_heads(0, "q_num_heads");
  const Value k = with_past(1);
  const Value v = with_past(2);
  AttentionOptions options{.heads_first = heads_first, .is_causal = is_causal};
  if (const auto* scale = call.attribute<double>("scale")) options.scale = *scale;
  Value y =
      fuses ? operators.attention(q, k, v, options)
            : unfused_attention(call, q, k, v, is_causal ? std::optional(k.type.shape[2] - tokens(1)) : std::nullopt);
  if (is_flat && heads_first) y = operators.transpose(y, {0, 2, 1, 3});
  return {is_flat ? reshaped(y, {y.type.shape[0], y.type.shape[1], y.type.shape[2] * y.type.shape[3]}) : y, k, v};
}

// The first input after the values that `fits`.
template <class Fits>
const Value* later_input(const Call& call, Fits fits) {
  for (std::size_t i = 3; i < call.inputs.size(); ++i) {
    if (call.has(i) && fits(call.input(i).type)) return &call.input(i);
  }
  return nullptr;
}

bool has_square_mask(const Call& call) {
  return later_input(call, [](const TensorType& type) {
           return type.rank() >= 2 && type.shape.back() > 1 && type.shape.back() == type.shape.rbegin()[1] &&
                  type.dtype != DType::Int32;
         }) != nullptr;
}

Values attend(Call& call, const Value& q, const Value& k, const Value& v, bool heads_first) {
  const std::size_t sequence = heads_first ? 2 : 1;
  const bool is_causal = has_square_mask(call) && q.type.shape[sequence] == k.type.shape[sequence];
  call.assumed.emplace_back(is_causal ? "a causal mask" : "no mask");
  return {call.operators.attention(q, k, v, {.heads_first = heads_first, .is_causal = is_causal})};
}

// Tokens by heads by head size, with the sequences end to end. A list of their ends tells how many there are.
Values packed_attention(Call& call) {
  const Value* ends =
      later_input(call, [](const TensorType& type) { return type.dtype == DType::Int64 && type.rank() == 1; });
  const std::int64_t batch = std::max<std::int64_t>(ends != nullptr ? ends->type.elements() : 1, 1);
  call.assumed.push_back(fmt::format("{} sequences of equal length", batch));
  const auto even = [&](std::size_t index) {
    const TensorType& type = call.input(index).type;
    if (type.rank() != 3) throw Unsupported("its queries, keys and values differ in rank");
    return call.operators.input({type.dtype, {batch, ceil_div(type.shape[0], batch), type.shape[1], type.shape[2]}});
  };
  attend(call, even(0), even(1), even(2), false);
  return {call.operators.unwritten(call.output(call.declared.size() > 3 ? 3 : 0))};
}

Values training_attention(Call& call) {
  const Shape& q = call.input(0).type.shape;
  const Shape& statistics = call.output(0).shape;  // [batch, heads, queries, 8], or the same flattened
  const bool has_statistics = statistics.size() == 4;
  if (q.size() == 4 && call.input(1).type.rank() == 4) {
    if (!has_statistics) call.assumed.emplace_back("fewer heads than queries");
    return attend(call, call.input(0), call.input(1), call.input(2),
                  has_statistics ? statistics[1] == q[1] : q[1] <= q[2]);
  }
  if (statistics.size() == 3) return packed_attention(call);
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

// A cache is pages by tokens by heads by head size, perhaps with the heads before the tokens or within the last axis.
Values paged_attention(Call& call, const TensorType& table) {
  const TensorType& q = call.input(0).type;
  const Shape& k = call.input(1).type.shape;
  const Shape& v = call.input(2).type.shape;
  if (q.rank() < 3 || k.size() < 3 || k.size() > 5 || v.size() != k.size() || element_count(k) == 0 ||
      table.elements() == 0 || q.elements() == 0)
    throw Unsupported("its shapes make no paged cache");
  const bool heads_first = k.size() == 5 || (k.size() == 4 && k[1] < k[2]);
  const std::int64_t batch = table.shape[0];
  const std::int64_t page_size = k.size() == 5 ? k[3] : k[heads_first ? 2 : 1];
  const bool hides_heads =
      q.rank() == 3 && q.shape[0] == batch && k.size() == 3 && q.shape[2] >= k[2] && q.shape[1] == 1;
  const std::int64_t head_dim = k.size() == 5   ? k[2] * k[4]
                                : k.size() == 4 ? k[3]
                                : hides_heads   ? std::min(usual_head_dim, k[2])
                                                : q.shape.back();
  if (hides_heads) call.assumed.push_back(fmt::format("heads of {}", head_dim));
  const std::int64_t kv_heads = element_count(k) / k[0] / page_size / std::max<std::int64_t>(head_dim, 1);
  if (kv_heads == 0) throw Unsupported("its queries do not go with its cache");
  const std::int64_t head_dim_v = element_count(v) / k[0] / page_size / kv_heads;
  const bool q_heads_first = q.rank() == 4 && (q.shape[1] >= q.shape[2] ? q.shape[2] <= 4 : heads_first);
  const std::int64_t heads = hides_heads ? q.shape[2] / head_dim : q.shape[q.rank() == 4 && !q_heads_first ? 2 : 1];
  const std::int64_t sq = ceil_div(q.elements() / head_dim / std::max<std::int64_t>(heads, 1), batch);
  const std::int64_t most_keys = std::min(table.shape[1], std::max<std::int64_t>(k[0] / batch, 1)) * page_size;
  const std::int64_t skv = std::max(sq, call.kv_length.value_or(most_keys));
  call.assumed.push_back(fmt::format("{} keys in each of {} sequences{}", skv, batch,
                                     call.kv_length ? "" : ", all that there is room for; see --kv-length"));

  // MLA keeps the rotated part of a key apart, and the rest serves as the value too.
  const Value* rope = later_input(call, [&](const TensorType& type) {
    return type.dtype == q.dtype && type.rank() == q.rank() &&
           std::equal(q.shape.begin(), q.shape.end() - 1, type.shape.begin());
  });
  const bool is_latent = rope != nullptr && kv_heads == 1 && v == k;
  Assignments params = {{"layout", "bsnd"},
                        {"page_layout", k.size() == 5 ? "nz"
                                        : heads_first ? "bnbd"
                                                      : "bbnd"},
                        {"mask", sq > 1 && has_square_mask(call) ? "causal" : "none"}};
  for (const auto& [key, value] : {std::pair("batch", batch),
                                   {"heads", heads},
                                   {"kv_heads", kv_heads},
                                   {"sq", sq},
                                   {"skv", skv},
                                   {"head_dim", head_dim + (rope != nullptr ? rope->type.shape.back() : 0)},
                                   {"head_dim_v", head_dim_v},
                                   {"page_size", page_size}})
    params.emplace_back(key, std::to_string(value));
  if (is_latent) params.emplace_back("latent", "1");
  if (call.input(1).type.dtype != q.dtype) throw Unsupported("its cache is quantised");
  call.operators.launch({find_kernel("fa"), q.dtype, params}, {});
  return {call.operators.unwritten(call.output(0))};
}

Values inference_attention(Call& call) {
  const Value* table =
      later_input(call, [](const TensorType& type) { return type.dtype == DType::Int32 && type.rank() == 2; });
  if (table != nullptr) return paged_attention(call, table->type);
  const Shape& q = call.input(0).type.shape;
  const Shape& k = call.input(1).type.shape;
  if (q.size() == 3 && k.size() == 3 && q[2] == k[2] && q[2] <= 2 * usual_head_dim) return packed_attention(call);
  const auto with_heads = [&](std::size_t index) {
    const Shape& shape = call.input(index).type.shape;
    if (shape.size() == 4) return call.input(index);
    if (shape.size() != 3 || shape[2] % usual_head_dim != 0)
      throw Unsupported("its shapes do not tell the number of heads");
    return reshaped(call.input(index), {shape[0], shape[1], shape[2] / usual_head_dim, usual_head_dim});
  };
  call.assumed.push_back(k.size() == 4 ? "every key in use, and fewer heads than keys"
                                       : fmt::format("every key in use, and heads of {}", usual_head_dim));
  return attend(call, with_heads(0), with_heads(1), with_heads(2), k.size() == 4 && k[1] <= k[2]);
}

}  // namespace

void add_attention_rules(Table& table) {
  table.add(
      "Attention",
      "PromptFlashAttention IncreFlashAttention FusedInferAttentionScore PagedAttention PagedAttentionMaskNdKernel",
      attention, inference_attention);
  table.add("", "FlashAttentionScore", training_attention);
}

}  // namespace npusim::rules
