#include "graph/mapping/operators.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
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

// Shapes, positions and scales.
bool is_small(const TensorType& type) { return type.elements() <= (is_floating(type.dtype) ? 8 : 1 << 16); }

Value with_dtype(Value value, DType dtype) {
  value.type.dtype = dtype;
  return value;
}

Assignments binary_params(const std::string& op, const Value& x, const Value& y) {
  Assignments params = {{"op", op}, {"shape", param_text(x.type.shape)}};
  if (y.type.shape != x.type.shape)
    params.emplace_back("shape2", y.type.elements() == 1 ? "scalar" : shape_text(y.type.shape));
  if (y.type.dtype != x.type.dtype) params.emplace_back("dtype2", name_of(y.type.dtype));
  return params;
}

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

Value Operators::unwritten(const TensorType& type) {
  Value value = input(type);
  program_.tensors.back().is_unwritten = true;
  return value;
}

bool Operators::is_foldable(const Value& value) const { return is_constant(value) && is_small(value.type); }

bool Operators::fits_fp32(const Value& value) const {
  if (bits_of(value.type.dtype) <= 16) return true;
  return is_foldable(value) && std::ranges::all_of(*values_of(value), [](double x) { return std::abs(x) <= 0x1p24; });
}

std::optional<std::vector<double>> Operators::values_of(const Value& value) const {
  const Tensor& tensor = program_.tensors[value.tensor];
  if (!tensor.contents || tensor.is_overwritten) return std::nullopt;
  return decoded(value.type.dtype, tensor.contents());
}

std::vector<Value> Operators::append(const PlannedLaunch& planned, const std::vector<Value>& inputs) {
  Step step{&planned};
  std::vector<Value> outputs;
  auto given = inputs.begin();
  for (const TensorSpec& spec : step.launch->tensors) {
    const bool is_given = (spec.role == TensorRole::Input || spec.role == TensorRole::InOut) && given != inputs.end() &&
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

Value Operators::call(const std::string& kernel, DType dtype, Assignments params, const std::vector<Value>& inputs,
                      const TensorType& result) {
  if (result.elements() == 0) return input(result, [] { return std::string(); });
  return reshaped(call_for_all(kernel, dtype, std::move(params), inputs).front(), result.shape);
}

std::vector<Value> Operators::call_for_all(const std::string& kernel, DType dtype, Assignments params,
                                           const std::vector<Value>& inputs) {
  const PlannedLaunch* planned = nullptr;
  try {
    planned = &cache_.plan({find_kernel(kernel), dtype, std::move(params)});
  } catch (const InputError& error) {
    throw Unsupported(error.what());
  }
  if (std::optional<std::vector<Value>> folded = fold(*planned, inputs)) return std::move(*folded);
  return append(*planned, inputs);
}

// The kernel's own reference does the work.
std::optional<std::vector<Value>> Operators::fold(const PlannedLaunch& planned, const std::vector<Value>& inputs) {
  if (inputs.empty() || !std::ranges::all_of(inputs, [&](const Value& value) { return is_constant(value); }))
    return std::nullopt;
  std::vector<const TensorSpec*> operands;
  for (const TensorSpec& spec : planned.tensors) {
    if (!is_small({spec.dtype, spec.shape})) return std::nullopt;
    if (spec.role == TensorRole::Input || spec.role == TensorRole::InOut) operands.push_back(&spec);
  }
  if (operands.size() != inputs.size()) return std::nullopt;
  std::deque<std::string> contents;
  TensorBytes bytes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string& each = contents.emplace_back(program_.tensors[inputs[i].tensor].contents());
    if (std::ssize(each) != operands[i]->bytes()) return std::nullopt;
    bytes[operands[i]->name] = {reinterpret_cast<const std::uint8_t*>(each.data()), each.size()};
  }
  std::vector<Value> results;
  for (const Expectation& result : planned.reference(bytes)) {
    const TensorSpec& spec = *std::ranges::find(planned.tensors, result.tensor, &TensorSpec::name);
    std::string data = encoded(spec.dtype, result.values);
    data.append(result.exact_bytes.begin(), result.exact_bytes.end());
    results.push_back(constant({spec.dtype, spec.shape}, [data] { return data; }));
  }
  return results;
}

Value Operators::unary(const std::string& op, const Value& x) {
  return call("elementwise", x.type.dtype, {{"op", op}, {"shape", std::to_string(x.type.elements())}}, {x}, x.type);
}

Value Operators::binary(const std::string& op, const Value& x, const Value& y) {
  require_one_dtype(x, y);
  return arithmetic(op, x, y, x.type.dtype);
}

Value Operators::arithmetic(const std::string& op, const Value& x, const Value& y, DType to) {
  Assignments params = binary_params(op, x, y);
  if (to != x.type.dtype) params.emplace_back("to", name_of(to));
  return call("elementwise", x.type.dtype, std::move(params), {x, y},
              {to, broadcast_shape(x.type.shape, y.type.shape)});
}

// The kernel compares only floating types. Two integers differ when their wrapped difference is not zero.
Value Operators::compare(const std::string& op, const Value& x, const Value& y) {
  require_one_dtype(x, y);
  const auto differ = [&](const Value& first, const Value& second) {
    return with_dtype(unary("abs", binary("sub", with_dtype(first, DType::Int8), with_dtype(second, DType::Int8))),
                      DType::Bool);
  };
  const auto negated = [&](const Value& truth) { return differ(truth, scalar(DType::Bool, 1)); };
  if (op == "not_equal") return x.type.dtype == DType::Bool ? differ(x, y) : negated(compare("equal", x, y));
  if (is_floating(x.type.dtype) || (fits_fp32(x) && fits_fp32(y))) {
    // One floating operand has the kernel widen the other on the way.
    const Value second = is_floating(y.type.dtype) ? y : cast(y, DType::Fp32);
    const TensorType result{DType::Bool, broadcast_shape(x.type.shape, y.type.shape)};
    return call("elementwise", x.type.dtype, binary_params(op, x, second), {x, second}, result);
  }
  const Value gap = op == "equal"
                        ? binary("sub", x, y)
                        : binary("sub", binary("maximum", x, y), op == "less" || op == "greater_equal" ? x : y);
  return op.ends_with("equal") ? negated(cast(gap, DType::Bool)) : cast(gap, DType::Bool);
}

Value Operators::where(const Value& condition, const Value& x, const Value& y) {
  require_one_dtype(x, y);
  Assignments params = binary_params("where", x, y);
  params.emplace_back("shape3", param_text(condition.type.shape));
  return call("elementwise", x.type.dtype, std::move(params), {x, y, cast(condition, DType::Bool)},
              {x.type.dtype, broadcast_shape(broadcast_shape(x.type.shape, y.type.shape), condition.type.shape)});
}

Value Operators::rotary(const Value& x, const Value& cos, const Value& sin, bool interleaved) {
  if (cos.type != sin.type)
    throw InputError(fmt::format("cosines {} and sines {} differ", cos.type.text(), sin.type.text()));
  return call("elementwise", x.type.dtype, binary_params(interleaved ? "rotary_interleaved" : "rotary", x, cos),
              {x, cos, sin}, {x.type.dtype, broadcast_shape(x.type.shape, cos.type.shape)});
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
  if (v.type.dtype != k.type.dtype || v.type.rank() != 4 ||
      !std::equal(k.type.shape.begin(), k.type.shape.end() - 1, v.type.shape.begin()))
    throw Unsupported("keys and values differ in shape or type");
  TensorType result = q.type;
  result.shape.back() = v.type.shape.back();
  const std::size_t heads = options.heads_first ? 1 : 2;
  const auto length = [](const Value& x, std::size_t axis) { return std::to_string(x.type.shape[axis]); };
  Assignments params = {{"batch", length(q, 0)},
                        {"heads", length(q, heads)},
                        {"kv_heads", length(k, heads)},
                        {"sq", length(q, 3 - heads)},
                        {"skv", length(k, 3 - heads)},
                        {"head_dim", length(q, 3)},
                        {"mask", options.is_causal ? "causal" : "none"}};
  if (v.type != k.type) params.emplace_back("head_dim_v", length(v, 3));
  if (!options.heads_first) params.emplace_back("layout", "bsnd");
  if (options.scale) params.emplace_back("scale", fmt::format("{}", *options.scale));
  return call("fa", q.type.dtype, std::move(params), {q, k, v}, result);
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

Value Operators::softmax(const Value& x, std::int64_t axis, bool takes_log) {
  Assignments params = {{"shape", shape_text(x.type.shape)}};
  axis = checked_axis(axis, x.type.rank());
  if (axis != x.type.rank() - 1) params.emplace_back("axis", std::to_string(axis));
  add_flag(params, "log", takes_log);
  return call("softmax", x.type.dtype, std::move(params), {x}, x.type);
}

std::vector<Value> Operators::norm(const Value& x, const Value& gamma, const NormOptions& options) {
  Assignments params = {{"shape", param_text(x.type.shape)}};
  if (options.epsilon) params.emplace_back("epsilon", fmt::format("{:.7g}", *options.epsilon));
  if (options.beta.has_value() != options.centres) params.emplace_back("beta", options.beta ? "1" : "0");
  add_flag(params, "residual", options.residual.has_value());
  std::vector<Value> inputs = {x, gamma};
  if (options.beta) inputs.push_back(*options.beta);
  if (options.residual) inputs.push_back(*options.residual);
  for (const Value& each : inputs) require_one_dtype(x, each);
  return call_for_all(options.centres ? "layernorm" : "rmsnorm", x.type.dtype, std::move(params), inputs);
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
