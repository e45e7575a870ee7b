// The fused vector operators of a transformer: norms, SwiGLU and rotary embedding.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

using mapping::checked_axis;
using mapping::NormOptions;

// ONNX's statistics are fp32. They are seldom wanted, and the kernel keeps them to itself.
void add_statistics(Call& call, const Value& x, const Axes& axes, const NormOptions& options, Values& outputs) {
  mapping::Operators& operators = call.operators;
  Value rest = operators.cast(x, DType::Fp32);
  if (options.centres)
    rest = operators.binary("sub", rest, outputs.emplace_back(operators.reduce("mean", rest, axes, true)));
  if (!call.wants(outputs.size())) return;
  const Value variance = operators.reduce("mean", operators.binary("mul", rest, rest), axes, true);
  outputs.push_back(
      operators.unary("rsqrt", operators.binary("add", variance, operators.scalar(DType::Fp32, *options.epsilon))));
}

Values normalization(Call& call, bool centres) {
  mapping::Operators& operators = call.operators;
  const DType result = call.input(1).type.dtype;
  const Value x = call.input(0).type.dtype == result ? call.input(0) : operators.cast(call.input(0), DType::Fp32);
  const std::int64_t axis = checked_axis(call.integer("axis", -1), x.type.rank());
  const Shape line(x.type.shape.begin() + axis, x.type.shape.end());
  // Weights may also differ from line to line.
  const auto is_per_line = [&](const Value& weights) {
    return element_count(broadcast_shape(weights.type.shape, line)) == element_count(line);
  };
  const auto weights = [&](const Value& given) {
    return operators.broadcast(operators.cast(given, x.type.dtype), line);
  };
  const bool has_beta = centres && call.has(2);
  const bool fuses = is_per_line(call.input(1)) && (!has_beta || is_per_line(call.input(2)));
  NormOptions options{.centres = centres, .epsilon = call.real("epsilon", 1e-5)};
  if (fuses && has_beta) options.beta = weights(call.input(2));
  const Value gamma = weights(fuses ? call.input(1) : operators.scalar(x.type.dtype, 1));
  Value y = reshaped(operators.norm(as_matrix(x, axis), gamma, options).front(), x.type.shape);
  if (!fuses) y = operators.arithmetic("mul", y, call.input(1), x.type.dtype);
  if (!fuses && has_beta) y = operators.arithmetic("add", y, call.input(2), x.type.dtype);
  Values outputs = {operators.cast(y, result)};
  if (call.wants(1) || call.wants(2)) add_statistics(call, x, axes_from(axis, x.type.rank()), options, outputs);
  return outputs;
}

// Where the inputs of a norm are, beside x at 0. The length of a line is that of gamma.
struct NormForm {
  bool centres = false;
  std::size_t gamma = 1;
  std::optional<std::size_t> residual;
  std::size_t sum = 0;  // which output
  double epsilon = 0;
};

Values norm_in_form(Call& call, const NormForm& form) {
  mapping::Operators& operators = call.operators;
  const Value& x = call.input(0);
  // The vendor's kernels convert their weights on the way in.
  const auto weights = [&](std::size_t index) {
    const Value& given = call.input(index);
    return call.is_profiled ? operators.input({x.type.dtype, given.type.shape}) : operators.cast(given, x.type.dtype);
  };
  // LayerNormV4 has its line's shape before gamma.
  const std::size_t gamma =
      form.gamma + (call.has(form.gamma) && !is_floating(call.input(form.gamma).type.dtype) ? 1 : 0);
  const std::int64_t columns = std::max<std::int64_t>(call.input(gamma).type.elements(), 1);
  const Shape lines = {x.type.elements() / columns, columns};
  NormOptions options{.centres = form.centres};
  if (!call.is_profiled) options.epsilon = call.real("epsilon", form.epsilon);
  if (form.centres && call.has(gamma + 1)) options.beta = weights(gamma + 1);
  if (form.residual) {
    const std::size_t bias = gamma + (form.centres ? 2 : 1);
    const Value residual = call.has(bias) ? operators.binary("add", call.input(*form.residual), weights(bias))
                                          : call.input(*form.residual);
    options.residual = reshaped(operators.broadcast(residual, x.type.shape), lines);
  }
  const Values results = operators.norm(reshaped(x, lines), weights(gamma), options);
  Values outputs = {reshaped(results.front(), x.type.shape)};
  // The statistics between the two are for a backward pass.
  while (outputs.size() <= std::max<std::size_t>(form.sum, form.centres ? 2 : 1)) {
    Shape shape = x.type.shape;
    if (!shape.empty()) shape.back() = 1;
    outputs.push_back(outputs.size() == form.sum ? reshaped(results.back(), x.type.shape)
                                                 : operators.unwritten({DType::Fp32, shape}));
  }
  return outputs;
}

Rule norm_rule(const NormForm& form) {
  return [form](Call& call) { return norm_in_form(call, form); };
}

// The vendor's takes the gate and the value as the halves of one tensor.
Values swiglu(Call& call) {
  mapping::Operators& operators = call.operators;
  const Value& x = call.input(0);
  const std::int64_t axis = checked_axis(call.integer("dim", -1), x.type.rank());
  TensorType half = x.type;
  half.shape[axis] /= 2;
  if (call.is_profiled) call.assumed.emplace_back("its halves as two tensors");
  const Values halves = call.is_profiled ? Values{operators.input(call.output(0)), operators.input(call.output(0))}
                                         : operators.split(x, axis, {half.shape[axis], half.shape[axis]});
  return {operators.binary("swiglu", halves[0], halves[1])};
}

Value rotated(Call& call, const Value& x, const Value& cos, const Value& sin) {
  if (call.is_profiled && call.assumed.empty()) call.assumed.emplace_back("halves, not neighbours, as pairs");
  return call.operators.rotary(x, cos, sin, call.integer("mode", 0) == 1);
}

// Its tables have one angle for each pair, and may cover only the start of a head.
Values rotary_embedding(Call& call, std::size_t tables, std::size_t positions) {
  mapping::Operators& operators = call.operators;
  const Shape& shape = call.input(0).type.shape;
  const Shape& table = call.input(tables).type.shape;
  if ((shape.size() != 3 && shape.size() != 4) || table.empty() || table.back() == 0)
    throw InputError(
        fmt::format("it cannot rotate {} by {}", call.input(0).type.text(), call.input(tables).type.text()));
  const bool heads_first = shape.size() == 4;
  const bool interleaved = call.integer("interleaved", 0) != 0;
  const std::int64_t tokens = shape[heads_first ? 2 : 1];
  const std::int64_t width = 2 * table.back();
  const std::int64_t heads =
      call.integer("num_heads", 0) > 0 ? call.integer("num_heads", 0) : std::max<std::int64_t>(shape[2] / width, 1);
  const Value x = heads_first ? call.input(0) : reshaped(call.input(0), {shape[0], tokens, heads, shape[2] / heads});
  if (const std::int64_t stated = call.integer("rotary_embedding_dim", 0);
      width != (stated > 0 ? stated : x.type.shape[3]))
    throw InputError(
        fmt::format("its tables cover {} elements of a head, not {}", width, stated > 0 ? stated : x.type.shape[3]));
  const auto angles = [&](std::size_t index) {
    Value half = call.input(index);
    if (call.has(positions)) {
      const Value& ids = call.input(positions);
      if (ids.type.elements() == 1 && tokens != 1) throw Unsupported("its positions are given as one offset");
      half = operators.gather(half, reshaped(ids, {ids.type.elements(), 1}), 0);
    }
    const std::int64_t rows = half.type.elements() / table.back();
    const Value both = interleaved ? operators.broadcast(reshaped(half, {rows, table.back(), 1}), {2})
                                   : operators.broadcast(reshaped(half, {rows, 1, table.back()}), {2, 1});
    const std::int64_t batch = rows / std::max<std::int64_t>(tokens, 1);
    return reshaped(both, heads_first ? Shape{batch, 1, tokens, width} : Shape{batch, tokens, 1, width});
  };
  Values parts = width == x.type.shape[3] ? Values{x} : operators.split(x, 3, {width, x.type.shape[3] - width});
  const Value cos = angles(tables);
  parts.front() = operators.rotary(parts.front(), cos, angles(tables + 1), interleaved);
  return {reshaped(operators.concat(parts, 3), shape)};
}

// Queries and keys with their heads in the last axis, then a row of cosines and one of sines for each token.
Values rotate_both(Call& call) {
  const Value& cos = call.input(2);
  Values outputs;
  for (const Value& x : {call.input(0), call.input(1)}) {
    const std::int64_t width = cos.type.rank() > 0 ? std::max<std::int64_t>(cos.type.shape.back(), 1) : 1;
    const std::int64_t tokens = std::max<std::int64_t>(cos.type.elements() / width, 1);
    const Shape row = x.type.rank() == 2 ? Shape{tokens, 1, width} : cos.type.shape;
    const Value heads = x.type.rank() == 2 ? reshaped(x, {tokens, x.type.elements() / tokens / width, width}) : x;
    outputs.push_back(reshaped(rotated(call, heads, reshaped(cos, row), reshaped(call.input(3), row)), x.type.shape));
  }
  return outputs;
}

}  // namespace

void add_fused_rules(Table& table) {
  table.add(
      "LayerNormalization", "LayerNorm LayerNormV3 LayerNormV4", [](Call& call) { return normalization(call, true); },
      norm_rule({.centres = true, .epsilon = 1e-5}));
  table.add(
      "RMSNormalization SimplifiedLayerNormalization", "RmsNorm", [](Call& call) { return normalization(call, false); },
      norm_rule({.epsilon = 1e-6}));
  table.add("com.microsoft.SkipLayerNormalization", "", norm_rule({true, 2, 1, 3, 1e-12}));
  table.add("com.microsoft.SkipSimplifiedLayerNormalization", "", norm_rule({false, 2, 1, 3, 1e-12}));
  table.add("", "AddLayerNorm InplaceAddLayerNorm", norm_rule({true, 2, 1, 3, 1e-5}));
  table.add("", "AddRmsNorm InplaceAddRmsNorm", norm_rule({false, 2, 1, 2, 1e-6}));
  table.add("", "SwiGlu", swiglu);
  table.add("RotaryEmbedding", "", [](Call& call) { return rotary_embedding(call, 1, 3); });
  table.add("com.microsoft.RotaryEmbedding", "", [](Call& call) { return rotary_embedding(call, 2, 1); });
  table.add("", "RotaryMul RotaryPositionEmbedding",
            [](Call& call) { return Values{rotated(call, call.input(0), call.input(1), call.input(2))}; });
  table.add("", "ApplyRotaryPosEmb RopeKernel AtbRopeKernel", rotate_both);
}

}  // namespace npusim::rules
