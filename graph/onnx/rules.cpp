// ONNX's operators, other than the elementwise ones.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/onnx/node_call.h"

namespace npusim::model {
namespace {

using mapping::checked_axis;
using mapping::reshaped;

constexpr std::int64_t largest_fp16 = 65504;

Axes axes_from(std::int64_t first, std::int64_t rank) {
  Axes axes(static_cast<std::size_t>(std::max<std::int64_t>(rank - first, 0)));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

// The axes before `axis` as rows, and the rest as columns.
Value as_matrix(const Value& x, std::int64_t axis) {
  const auto split = x.type.shape.begin() + axis;
  return reshaped(x, {element_count({x.type.shape.begin(), split}), element_count({split, x.type.shape.end()})});
}

Values constant(NodeCall& call) {
  mapping::Operators& operators = call.operators;
  if (const auto* tensor = call.attribute<StoredTensor>("value"); tensor != nullptr && tensor->type) {
    call.met_double = tensor->was_double;
    return {operators.constant(*tensor->type, tensor->contents)};
  }
  if (const auto* real = call.attribute<double>("value_float")) return {operators.scalar(DType::Fp32, *real)};
  if (const auto* reals = call.attribute<std::vector<double>>("value_floats")) {
    return {operators.constant({DType::Fp32, {std::ssize(*reals)}}, *reals)};
  }
  const auto* one = call.attribute<std::int64_t>("value_int");
  const auto* several = call.attribute<Axes>("value_ints");
  if (one == nullptr && several == nullptr) throw Unsupported("its value is sparse, or of a type that the chip lacks");
  const Axes integers = one != nullptr ? Axes{*one} : *several;
  return {operators.constant({DType::Int64, one != nullptr ? Shape{} : Shape{std::ssize(integers)}}, [integers] {
    return std::string(reinterpret_cast<const char*>(integers.data()), integers.size() * sizeof(std::int64_t));
  })};
}

Shape shape_input(const NodeCall& call, std::size_t index) {
  Shape shape = call.integers(index);
  if (std::ranges::any_of(shape, [](std::int64_t length) { return length < 0; })) {
    throw InputError(fmt::format("the shape {} is negative", shape_text(shape)));
  }
  return shape;
}

Values constant_of_shape(NodeCall& call) {
  const auto* value = call.attribute<StoredTensor>("value");
  if (value != nullptr && (!value->type || value->type->elements() != 1))
    throw Unsupported("its value is not one number");
  const TensorType type{value != nullptr ? value->type->dtype : DType::Fp32, shape_input(call, 0)};
  call.met_double = value != nullptr && value->was_double;
  const std::string element = value != nullptr ? value->contents() : mapping::encoded(DType::Fp32, {0});
  return {call.operators.constant(type, [element, count = type.elements()] {
    std::string bytes;
    for (std::int64_t i = 0; i < count; ++i) bytes += element;
    return bytes;
  })};
}

Values change_shape(NodeCall& call) {
  const Value& x = call.input(0);
  const std::optional<TensorType> type = call.output_types().front();
  if (!type && call.has(1)) call.integers(1);  // says so if they are unknown
  if (!type) throw InputError("its result has no shape");
  return {reshaped(x, type->shape)};
}

Values dropout(NodeCall& call) {
  if (call.has(2) && call.integers(2) != Axes{0}) throw Unsupported("it is in training mode");
  const Value& x = call.input(0);
  if (!call.wants(1)) return {x};
  return {x, call.operators.fill({call.opset >= 10 ? DType::Bool : x.type.dtype, x.type.shape}, 1)};
}

Values transpose(NodeCall& call) {
  Axes reversed = axes_from(0, call.input(0).type.rank());
  std::ranges::reverse(reversed);
  const auto* perm = call.attribute<Axes>("perm");
  return {call.operators.transpose(call.input(0), perm != nullptr ? *perm : reversed)};
}

// As the Ascend importer reads it: only the last attribute of type INT counts, and only a 1 is true.
bool cumsum_flag(const Node& node, std::string_view name) {
  bool is_set = false;
  for (const Attribute& attribute : node.attributes) {
    const auto* value = std::get_if<std::int64_t>(&attribute.value);
    if (attribute.name == name && value != nullptr) is_set = *value == 1;
  }
  return is_set;
}

Values cumsum(NodeCall& call) {
  if (call.opset < 8) throw Unsupported("it needs opset 8 or later");
  const Value& x = call.input(0);
  if (call.input(1).type.elements() != 1) {
    throw InputError(fmt::format("its axis is {}; expected one integer", call.input(1).type.text()));
  }
  const bool has_no_choice = x.type.rank() <= 1 && !call.operators.values_of(call.input(1));
  return {call.operators.cumsum(x, has_no_choice ? 0 : call.integers(1).front(), cumsum_flag(call.node, "exclusive"),
                                cumsum_flag(call.node, "reverse"))};
}

// `before` and `after` are elementwise operations, or empty.
Rule reduction(const std::string& op, const std::string& before = "", const std::string& after = "") {
  return [=](NodeCall& call) {
    mapping::Operators& operators = call.operators;
    Value x = call.input(0);
    Axes axes = call.integers("axes", 1).value_or(Axes{});
    if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) axes = axes_from(0, x.type.rank());
    const DType dtype = x.type.dtype;
    // Before the root or the logarithm, the sum may be beyond fp16.
    if (!after.empty() && dtype == DType::Fp16) x = operators.cast(x, DType::Fp32);
    if (!before.empty()) x = before == "square" ? operators.binary("mul", x, x) : operators.unary(before, x);
    const std::string kernel_op = x.type.dtype != DType::Bool ? op : op == "max" ? "any" : "all";
    x = operators.reduce(kernel_op, x, axes, call.integer("keepdims", 1) != 0);
    return Values{after.empty() ? x : operators.cast(operators.unary(after, x), dtype)};
  };
}

Rule global_pool(const std::string& op) {
  return [=](NodeCall& call) {
    return Values{call.operators.reduce(op, call.input(0), axes_from(2, call.input(0).type.rank()), true)};
  };
}

Value log_softmax(mapping::Operators& operators, const Value& x, std::int64_t axis) {
  const Value shifted = operators.binary("sub", x, operators.reduce("max", x, {axis}, true));
  // No weight is above 1, so only a long axis can take their sum beyond fp16.
  const bool widens = x.type.dtype == DType::Fp16 && x.type.shape[axis] > largest_fp16;
  const Value weights = operators.cast(operators.unary("exp", shifted), widens ? DType::Fp32 : x.type.dtype);
  const Value log_sum = operators.unary("log", operators.reduce("sum", weights, {axis}, true));
  return operators.binary("sub", shifted, operators.cast(log_sum, x.type.dtype));
}

// Before opset 13 it runs over all the axes from `axis` on, together.
Values softmax(NodeCall& call) {
  const Value& x = call.input(0);
  const bool is_old = call.opset < 13;
  const std::int64_t axis = checked_axis(call.integer("axis", is_old ? 1 : -1), x.type.rank());
  const Value rows = is_old ? as_matrix(x, axis) : x;
  const Value y = call.node.op == "Softmax" ? call.operators.softmax(rows, is_old ? 1 : axis)
                                            : log_softmax(call.operators, rows, is_old ? 1 : axis);
  return {reshaped(y, x.type.shape)};
}

Values gemm(NodeCall& call) {
  mapping::Operators& operators = call.operators;
  const Value& a = call.input(0);
  const Value& b = call.input(1);
  if (a.type.rank() != 2 || b.type.rank() != 2) {
    throw InputError(fmt::format("it takes two matrices, not {} and {}", a.type.text(), b.type.text()));
  }
  mapping::MatmulOptions options{.trans_a = call.integer("transA", 0) != 0, .trans_b = call.integer("transB", 0) != 0};
  const auto scaled = [&](const Value& x, double factor) {
    return factor == 1 ? x : operators.binary("mul", x, operators.scalar(x.type.dtype, factor));
  };
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  // Until it is scaled down, the product may be beyond fp16.
  if (a.type.dtype == DType::Fp16 && std::abs(alpha) < 1) options.out_dtype = DType::Fp32;
  const auto product = [&] {
    const Value result = scaled(operators.matmul(a, b, options), alpha);
    return options.out_dtype ? operators.cast(result, a.type.dtype) : result;
  };
  if (!call.has(2) || beta == 0) return {product()};
  const Value c = scaled(call.input(2), beta);
  const std::int64_t n = b.type.shape[options.trans_b ? 0 : 1];
  if (alpha == 1 && a.type.elements() > 0 && (c.type.shape == Shape{n} || c.type.shape == Shape{1, n})) {
    options.bias = c;
    return {operators.matmul(a, b, options)};
  }
  return {operators.binary("add", product(), c)};
}

// Layer normalisation is the RMS kind on what is left after the mean.
Values normalization(NodeCall& call) {
  mapping::Operators& operators = call.operators;
  const Value x = operators.cast(call.input(0), call.input(1).type.dtype);  // the result has the scale's type
  const std::int64_t axis = checked_axis(call.integer("axis", -1), x.type.rank());
  const double epsilon = call.real("epsilon", 1e-5);
  const Axes axes = axes_from(axis, x.type.rank());
  const Value scale = operators.broadcast(call.input(1), {x.type.shape.begin() + axis, x.type.shape.end()});
  const auto normalized = [&](const Value& value) {
    return reshaped(operators.rms_norm(as_matrix(value, axis), scale, epsilon), x.type.shape);
  };
  if (call.node.op == "RMSNormalization") return {normalized(x)};

  const Value mean = operators.reduce("mean", x, axes, true);
  const Value centred = operators.binary("sub", x, mean);
  Values outputs = {normalized(centred)};
  if (call.has(2)) outputs[0] = operators.binary("add", outputs[0], call.input(2));
  if (call.wants(1) || call.wants(2)) outputs.push_back(operators.cast(mean, DType::Fp32));
  if (!call.wants(2)) return outputs;
  const Value wide = operators.cast(centred, DType::Fp32);
  const Value variance = operators.reduce("mean", operators.binary("mul", wide, wide), axes, true);
  outputs.push_back(
      operators.unary("rsqrt", operators.binary("add", variance, operators.scalar(DType::Fp32, epsilon))));
  return outputs;
}

Values attention(NodeCall& call) {
  for (std::size_t i = 3; i < call.inputs.size(); ++i) {
    if (call.has(i)) throw Unsupported("it has a mask tensor or a cache");
  }
  if (call.real("softcap", 0) != 0) throw Unsupported("it has a soft cap");
  const Value& q = call.input(0);
  const auto with_heads = [&](const Value& x, const char* key) {
    if (x.type.rank() != 3) return x;
    const std::int64_t heads = call.integer(key, 0);
    if (heads < 1) throw InputError(fmt::format("with three axes it needs '{}'", key));
    return reshaped(x, {x.type.shape[0], x.type.shape[1], heads, x.type.shape[2] / heads});
  };
  mapping::AttentionOptions options{.heads_first = q.type.rank() != 3, .is_causal = call.integer("is_causal", 0) != 0};
  if (const auto* scale = call.attribute<double>("scale")) options.scale = *scale;
  const auto sequence = [](const Value& x) { return x.type.rank() > 1 ? x.type.shape.rbegin()[1] : 0; };
  if (options.is_causal && sequence(q) != sequence(call.input(1))) {
    throw Unsupported("it is causal with different numbers of queries and keys");
  }
  const Value result = call.operators.attention(with_heads(q, "q_num_heads"), with_heads(call.input(1), "kv_num_heads"),
                                                with_heads(call.input(2), "kv_num_heads"), options);
  return {reshaped(result, q.type.shape)};
}

std::map<std::string, Rule> make_rules() {
  std::map<std::string, Rule> rules = {
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Identity", [](NodeCall& call) { return Values{call.input(0)}; }},
      {"Dropout", dropout},
      {"Reshape", change_shape},
      {"Flatten", change_shape},
      {"Squeeze", change_shape},
      {"Unsqueeze", change_shape},
      {"Expand", [](NodeCall& call) { return Values{call.operators.broadcast(call.input(0), shape_input(call, 1))}; }},
      {"Transpose", transpose},
      {"CumSum", cumsum},
      {"ReduceSum", reduction("sum")},
      {"ReduceMean", reduction("mean")},
      {"ReduceMax", reduction("max")},
      {"ReduceMin", reduction("min")},
      {"ReduceProd", reduction("prod")},
      {"ReduceL1", reduction("sum", "abs")},
      {"ReduceL2", reduction("sum", "square", "sqrt")},
      {"ReduceSumSquare", reduction("sum", "square")},
      {"ReduceLogSum", reduction("sum", "", "log")},
      {"GlobalAveragePool", global_pool("mean")},
      {"GlobalMaxPool", global_pool("max")},
      {"Softmax", softmax},
      {"LogSoftmax", softmax},
      {"MatMul", [](NodeCall& call) { return Values{call.operators.matmul(call.input(0), call.input(1))}; }},
      {"Gemm", gemm},
      {"LayerNormalization", normalization},
      {"RMSNormalization", normalization},
      {"Attention", attention},
  };
  add_elementwise_rules(rules);
  return rules;
}

}  // namespace

const Rule* find_rule(const std::string& op) {
  static const std::map<std::string, Rule> rules = make_rules();
  const auto found = rules.find(op);
  return found != rules.end() ? &found->second : nullptr;
}

}  // namespace npusim::model
