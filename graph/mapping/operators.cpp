#include "graph/mapping/operators.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace npusim::mapping {
namespace {

void require_one_dtype(const Value& first, const Value& second) {
  if (first.type.dtype == second.type.dtype) return;
  throw InputError(fmt::format("operands {} and {} differ in type", first.type.text(), second.type.text()));
}

Shape batch_of(const Value& matrices) { return {matrices.type.shape.begin(), matrices.type.shape.end() - 2}; }

Shape with_matrix(Shape batch, const Value& matrices) {
  batch.insert(batch.end(), matrices.type.shape.end() - 2, matrices.type.shape.end());
  return batch;
}

void add_flag(Assignments& params, const char* key, bool is_set) {
  if (is_set) params.emplace_back(key, "1");
}

bool compares(std::string_view op) { return op == "equal" || op.starts_with("less") || op.starts_with("greater"); }

}  // namespace

std::int64_t checked_axis(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) {
    throw InputError(
        fmt::format("axis {} is outside a tensor of rank {}; expected {} to {}", axis, rank, -rank, rank - 1));
  }
  return axis < 0 ? axis + rank : axis;
}

std::string param_text(const Shape& shape) { return shape.empty() ? "1" : shape_text(shape); }

Value reshaped(Value value, Shape shape) {
  if (element_count(shape) != value.type.elements()) {
    throw InputError(fmt::format("{} cannot take the shape {}", value.type.text(), param_text(shape)));
  }
  value.type.shape = std::move(shape);
  return value;
}

Value Operators::input(const TensorType& type, std::function<std::string()> contents) {
  program_.tensors.push_back({type.bytes(), std::move(contents)});
  return {program_.tensors.size() - 1, type};
}

Value Operators::constant(const TensorType& type, std::function<std::string()> contents) {
  Value value = input(type, std::move(contents));
  program_.tensors.back().is_constant = true;
  return value;
}

Value Operators::constant(const TensorType& type, const std::vector<double>& values) {
  return constant(type, [type, values] { return encoded(type.dtype, values); });
}

std::optional<std::vector<double>> Operators::values_of(const Value& value) const {
  const Tensor& tensor = program_.tensors[value.tensor];
  if (!tensor.contents) return std::nullopt;
  return decoded(value.type.dtype, tensor.contents());
}

std::vector<Value> Operators::launch(RunRequest request, const std::vector<Value>& inputs) {
  Step step{&cache_.plan(std::move(request))};
  std::vector<Value> outputs;
  auto given = inputs.begin();
  for (const TensorSpec& spec : step.launch->tensors) {
    const bool is_given = spec.role == TensorRole::Input && given != inputs.end() &&
                          program_.tensors[given->tensor].bytes == spec.bytes();
    const Value value = is_given ? *given++ : input({spec.dtype, spec.shape});
    const bool starts_undefined = spec.role != TensorRole::Input && spec.role != TensorRole::InOut && !spec.generate;
    step.operands.push_back({value.tensor, starts_undefined});
    if (spec.role == TensorRole::Output || spec.role == TensorRole::InOut) outputs.push_back(value);
  }
  if (given != inputs.end()) {
    throw InputError(fmt::format("kernel '{}' has no input that fits {}", step.launch->kernel(), given->type.text()));
  }
  program_.steps.push_back(std::move(step));
  return outputs;
}

std::vector<Value> Operators::opaque(const std::vector<Value>& inputs, const std::vector<TensorType>& outputs) {
  Step step;
  for (const Value& value : inputs) step.operands.push_back({value.tensor, false});
  std::vector<Value> results;
  for (const TensorType& type : outputs) step.operands.push_back({results.emplace_back(input(type)).tensor, true});
  program_.steps.push_back(std::move(step));
  return results;
}

Value Operators::call(const std::string& kernel, DType dtype, Assignments params, const std::vector<Value>& inputs,
                      const TensorType& result) {
  if (result.elements() == 0) return input(result, [] { return std::string(); });
  try {
    return reshaped(launch({find_kernel(kernel), dtype, std::move(params)}, inputs).front(), result.shape);
  } catch (const InputError& error) {
    throw Unsupported(error.what());
  }
}

Value Operators::unary(const std::string& op, const Value& x) {
  return call("elementwise", x.type.dtype, {{"op", op}, {"shape", std::to_string(x.type.elements())}}, {x}, x.type);
}

Value Operators::binary(const std::string& op, const Value& x, const Value& y) {
  require_one_dtype(x, y);
  const TensorType result{compares(op) ? DType::Bool : x.type.dtype, broadcast_shape(x.type.shape, y.type.shape)};
  Assignments params = {{"op", op}, {"shape", param_text(x.type.shape)}};
  if (y.type.shape != x.type.shape) {
    params.emplace_back("shape2", y.type.elements() == 1 ? "scalar" : shape_text(y.type.shape));
  }
  return call("elementwise", x.type.dtype, std::move(params), {x, y}, result);
}

Value Operators::cast(const Value& x, DType to) {
  if (to == x.type.dtype) return x;
  return call("elementwise", x.type.dtype,
              {{"op", "cast"}, {"shape", std::to_string(x.type.elements())}, {"to", std::string(name_of(to))}}, {x},
              {to, x.type.shape});
}

Value Operators::fill(const TensorType& type, double value) {
  return call("elementwise", type.dtype,
              {{"op", "fill"}, {"shape", std::to_string(type.elements())}, {"value", fmt::format("{}", value)}}, {},
              type);
}

Value Operators::broadcast(const Value& x, const Shape& shape) {
  const TensorType result{x.type.dtype, broadcast_shape(x.type.shape, shape)};
  if (result.elements() == x.type.elements()) return reshaped(x, result.shape);
  return call("elementwise", x.type.dtype,
              {{"op", "copy"}, {"shape", param_text(x.type.shape)}, {"shape2", param_text(result.shape)}}, {x}, result);
}

// The cube adds a bias in the type of its sums. A constant one is converted beforehand, as a compiler would.
Value Operators::widened_bias(const Value& bias) {
  const TensorType type{is_floating(bias.type.dtype) ? DType::Fp32 : DType::Int32, bias.type.shape};
  if (type == bias.type || !is_constant(bias)) return cast(bias, type.dtype);
  return constant(type, [from = bias.type.dtype, to = type.dtype, contents = program_.tensors[bias.tensor].contents] {
    return encoded(to, decoded(from, contents()));
  });
}

Value Operators::matmul(Value a, Value b, MatmulOptions options) {
  require_one_dtype(a, b);
  if (a.type.rank() == 0 || b.type.rank() == 0) throw InputError("a matrix product takes no scalar");
  const bool has_rows = a.type.rank() > 1;
  const bool has_columns = b.type.rank() > 1;
  if (!has_rows) a.type.shape.insert(a.type.shape.begin(), 1);
  if (!has_columns) b.type.shape.push_back(1);
  std::int64_t m = a.type.shape.rbegin()[options.trans_a ? 0 : 1];
  const std::int64_t k = a.type.shape.rbegin()[options.trans_a ? 1 : 0];
  const std::int64_t n = b.type.shape.rbegin()[options.trans_b ? 1 : 0];
  if (b.type.shape.rbegin()[options.trans_b ? 0 : 1] != k) {
    throw InputError(fmt::format("{} and {} cannot be multiplied: their depths differ", a.type.text(), b.type.text()));
  }

  const Shape batch = broadcast_shape(batch_of(a), batch_of(b));
  TensorType result{options.out_dtype.value_or(a.type.dtype == DType::Int8 ? DType::Int32 : a.type.dtype), batch};
  if (has_rows) result.shape.push_back(m);
  if (has_columns) result.shape.push_back(n);
  Assignments params;
  if (element_count(batch_of(b)) == 1 && !options.trans_a) {
    m = element_count({element_count(batch), m});  // one B for all, so A's matrices are simply more rows
  } else {
    a = broadcast(a, with_matrix(batch, a));
    b = broadcast(b, with_matrix(batch, b));
    if (element_count(batch) > 1) params.emplace_back("batch", std::to_string(element_count(batch)));
  }
  params.insert(params.end(), {{"m", std::to_string(m)}, {"n", std::to_string(n)}, {"k", std::to_string(k)}});
  add_flag(params, "trans_a", options.trans_a);
  add_flag(params, "trans_b", options.trans_b);
  add_flag(params, "bias", options.bias.has_value());
  if (result.dtype != a.type.dtype) params.emplace_back("out_dtype", name_of(result.dtype));
  params.insert(params.end(), options.params.begin(), options.params.end());
  std::vector<Value> inputs = {a, b};
  if (options.bias) inputs.push_back(widened_bias(*options.bias));
  return call("matmul", a.type.dtype, std::move(params), inputs, result);
}

Value Operators::attention(const Value& q, const Value& k, const Value& v, const AttentionOptions& options) {
  require_one_dtype(q, k);
  if (q.type.rank() != 4 || k.type.rank() != 4 || q.type.shape[0] != k.type.shape[0] ||
      q.type.shape[3] != k.type.shape[3]) {
    throw InputError(fmt::format("queries {} do not go with keys {}", q.type.text(), k.type.text()));
  }
  if (v.type != k.type) throw Unsupported("keys and values differ in shape or type");
  const std::size_t heads = options.heads_first ? 1 : 2;
  const auto length = [](const Value& x, std::size_t axis) { return std::to_string(x.type.shape[axis]); };
  Assignments params = {{"batch", length(q, 0)},
                        {"heads", length(q, heads)},
                        {"kv_heads", length(k, heads)},
                        {"sq", length(q, 3 - heads)},
                        {"skv", length(k, 3 - heads)},
                        {"head_dim", length(q, 3)},
                        {"mask", options.is_causal ? "causal" : "none"}};
  if (!options.heads_first) params.emplace_back("layout", "bsnd");
  if (options.scale) params.emplace_back("scale", fmt::format("{}", *options.scale));
  return call("fa", q.type.dtype, std::move(params), {q, k, v}, q.type);
}

Value Operators::reduce(const std::string& op, const Value& x, Axes axes, bool keeps_axes) {
  for (std::int64_t& axis : axes) axis = checked_axis(axis, x.type.rank());
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) {
    throw InputError(fmt::format("the axes {} name one twice", list_text(axes)));
  }
  TensorType result{x.type.dtype, {}};
  for (std::int64_t axis = 0; axis < x.type.rank(); ++axis) {
    const bool is_reduced = std::ranges::binary_search(axes, axis);
    if (!is_reduced || keeps_axes) result.shape.push_back(is_reduced ? 1 : x.type.shape[axis]);
  }
  if (result.elements() == x.type.elements()) return {x.tensor, result};
  return call("reduce", x.type.dtype, {{"op", op}, {"shape", shape_text(x.type.shape)}, {"axes", list_text(axes)}}, {x},
              result);
}

Value Operators::softmax(const Value& x, std::int64_t axis) {
  Assignments params = {{"shape", shape_text(x.type.shape)}};
  axis = checked_axis(axis, x.type.rank());
  if (axis != x.type.rank() - 1) params.emplace_back("axis", std::to_string(axis));
  return call("softmax", x.type.dtype, std::move(params), {x}, x.type);
}

Value Operators::rms_norm(const Value& x, const Value& gamma, std::optional<double> epsilon) {
  require_one_dtype(x, gamma);
  Assignments params = {{"shape", param_text(x.type.shape)}};
  if (epsilon) params.emplace_back("epsilon", fmt::format("{:.7g}", *epsilon));
  return call("rmsnorm", x.type.dtype, std::move(params), {x, gamma}, x.type);
}

Value Operators::transpose(const Value& x, const Axes& perm) {
  Axes in_order(x.type.shape.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  if (perm.size() != in_order.size() || !std::ranges::is_permutation(perm, in_order)) {
    throw InputError(fmt::format("{} is no order of the axes of {}", list_text(perm), x.type.text()));
  }
  TensorType result{x.type.dtype, {}};
  Axes long_axes;
  for (const std::int64_t axis : perm) {
    result.shape.push_back(x.type.shape[axis]);
    if (x.type.shape[axis] != 1) long_axes.push_back(axis);
  }
  if (std::ranges::is_sorted(long_axes)) return {x.tensor, result};  // no element moves
  return call("transpose", x.type.dtype, {{"shape", shape_text(x.type.shape)}, {"perm", list_text(perm)}}, {x}, result);
}

Value Operators::cumsum(const Value& x, std::int64_t axis, bool exclusive, bool reverse) {
  axis = checked_axis(axis, std::max<std::int64_t>(x.type.rank(), 1));
  Assignments params = {{"shape", param_text(x.type.shape)}, {"axis", std::to_string(axis)}};
  add_flag(params, "exclusive", exclusive);
  add_flag(params, "reverse", reverse);
  return call("cumsum", x.type.dtype, std::move(params), {x}, x.type);
}

}  // namespace npusim::mapping
