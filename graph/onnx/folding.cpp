// Exporters spell a shape such as [batch, sequence, heads, -1] as a chain of nodes. No chip runs those: a compiler
// works them out once the sizes are bound, and so does this file.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "graph/onnx/node_call.h"

namespace npusim::model {
namespace {

using Numbers = std::vector<double>;
using Formula = double (*)(double, double, double);

// Each returns nothing if the node is more than it can do.
using Folded = std::optional<Value>;

const std::map<std::string, std::pair<std::size_t, Formula>> formulas = {
    {"Add", {2, [](double x, double y, double) { return x + y; }}},
    {"Sub", {2, [](double x, double y, double) { return x - y; }}},
    {"Mul", {2, [](double x, double y, double) { return x * y; }}},
    {"Div", {2, [](double x, double y, double) { return x / y; }}},
    {"Mod", {2, [](double x, double y, double) { return x >= 0 && y > 0 ? std::fmod(x, y) : NAN; }}},
    {"Max", {2, [](double x, double y, double) { return std::max(x, y); }}},
    {"Min", {2, [](double x, double y, double) { return std::min(x, y); }}},
    {"Equal", {2, [](double x, double y, double) { return x == y ? 1.0 : 0.0; }}},
    {"Less", {2, [](double x, double y, double) { return x < y ? 1.0 : 0.0; }}},
    {"Greater", {2, [](double x, double y, double) { return x > y ? 1.0 : 0.0; }}},
    {"Not", {1, [](double x, double, double) { return x == 0 ? 1.0 : 0.0; }}},
    {"Floor", {1, [](double x, double, double) { return std::floor(x); }}},
    {"Ceil", {1, [](double x, double, double) { return std::ceil(x); }}},
    {"Where", {3, [](double x, double y, double z) { return x != 0 ? y : z; }}},
    {"Neg", {1, [](double x, double, double) { return -x; }}},
    {"Sqrt", {1, [](double x, double, double) { return std::sqrt(x); }}},
    {"Cast", {1, [](double x, double, double) { return x; }}},
};

bool is_shape_type(DType dtype) { return dtype == DType::Int64 || dtype == DType::Int32 || dtype == DType::Bool; }

bool is_shape_like(const NodeCall& call, const Value& value) {
  const TensorType& type = value.type;
  return call.operators.is_constant(value) && type.rank() <= 1 &&
         (is_shape_type(type.dtype) ? type.elements() <= max_host_elements : type.elements() == 1);
}

Numbers numbers_of(const NodeCall& call, std::size_t index) { return *call.operators.values_of(call.input(index)); }

Value list_of(const NodeCall& call, DType dtype, const Numbers& numbers) {
  return call.operators.constant({dtype, {std::ssize(numbers)}}, numbers);
}

// Moving elements as bytes keeps them exact: exporters write the end of an open slice as the largest int64.
using Elements = std::vector<std::string>;

Elements elements_of(const NodeCall& call, std::size_t index) {
  const Value& value = call.input(index);
  const std::string bytes = call.operators.program().tensors[value.tensor].contents();
  const auto size = static_cast<std::size_t>(bytes_of(value.type.dtype));
  Elements elements;
  for (std::size_t at = 0; at < bytes.size(); at += size) elements.push_back(bytes.substr(at, size));
  return elements;
}

Value moved(const NodeCall& call, const Shape& shape, const Elements& elements) {
  return call.operators.constant({call.input(0).type.dtype, shape}, [bytes = joined(elements, "")] { return bytes; });
}

Folded apply(const NodeCall& call, std::size_t arity, Formula formula) {
  if (call.inputs.size() != arity) return std::nullopt;
  const bool compares = call.node.op == "Equal" || call.node.op == "Less" || call.node.op == "Greater";
  std::optional<DType> dtype = compares ? DType::Bool : call.input(arity - 1).type.dtype;
  if (call.node.op == "Cast") dtype = dtype_of(call.integer("to", 0));
  if (!dtype || !(is_shape_type(*dtype) || is_floating(*dtype))) return std::nullopt;
  TensorType type{*dtype, {}};
  std::array<Numbers, 3> operands = {Numbers{0}, Numbers{0}, Numbers{0}};
  for (std::size_t i = 0; i < arity; ++i) {
    type.shape = broadcast_shape(type.shape, call.input(i).type.shape);
    operands[i] = numbers_of(call, i);
    // A double may not hold it exactly.
    if (!std::ranges::all_of(operands[i], [](double x) { return std::abs(x) < 0x1p53; })) return std::nullopt;
  }
  Numbers results;
  for (std::int64_t i = 0; i < type.elements(); ++i) {
    const auto at = [&](const Numbers& numbers) { return numbers[numbers.size() == 1 ? 0 : i]; };
    const double result = formula(at(operands[0]), at(operands[1]), at(operands[2]));
    // What would wrap round, or is no number, is left to the chip.
    if (!(std::abs(result) < (*dtype == DType::Int32 ? 0x1p31 : 0x1p53))) return std::nullopt;
    results.push_back(*dtype == DType::Bool ? static_cast<double>(result != 0)
                      : is_floating(*dtype) ? result
                                            : std::trunc(result));
  }
  return call.operators.constant(type, results);
}

// Negative bounds count from the end, and all are clamped.
template <class List>
List sliced(const List& numbers, std::int64_t start, std::int64_t end, std::int64_t step) {
  const std::int64_t size = std::ssize(numbers);
  const auto bound = [&](std::int64_t index, std::int64_t least) {
    return std::min(std::max(index < 0 ? index + size : index, least), step > 0 ? size : size - 1);
  };
  const std::int64_t stop = bound(end, step > 0 ? 0 : -1);
  List part;
  for (std::int64_t i = bound(start, 0); step > 0 ? i < stop : i > stop; i += step) part.push_back(numbers[i]);
  return part;
}

Folded slice(const NodeCall& call) {
  const Axes starts = call.integers("starts", 1).value_or(Axes{});
  const Axes ends = call.integers("ends", 2).value_or(Axes{});
  const Axes steps = call.integers("steps", 4).value_or(Axes{1});
  if (starts.size() != 1 || ends.size() != 1 || steps.size() != 1 || steps[0] == 0) return std::nullopt;
  for (const std::int64_t axis : call.integers("axes", 3).value_or(Axes{})) mapping::checked_axis(axis, 1);
  const Elements part = sliced(elements_of(call, 0), starts[0], ends[0], steps[0]);
  return moved(call, {std::ssize(part)}, part);
}

Folded gather(const NodeCall& call) {
  const Elements numbers = elements_of(call, 0);
  Elements picked;
  for (const std::int64_t index : call.integers(1)) {
    if (index < -std::ssize(numbers) || index >= std::ssize(numbers)) return std::nullopt;
    picked.push_back(numbers[index < 0 ? index + std::ssize(numbers) : index]);
  }
  return moved(call, call.input(1).type.shape, picked);
}

Folded concat(const NodeCall& call) {
  Elements all;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.input(i).type.dtype != call.input(0).type.dtype) return std::nullopt;
    std::ranges::copy(elements_of(call, i), std::back_inserter(all));
  }
  return moved(call, {std::ssize(all)}, all);
}

Folded product(const NodeCall& call) {
  if (call.input(0).type.rank() != 1 || call.integer("noop_with_empty_axes", 0) != 0) return std::nullopt;
  const Axes lengths = call.integers(0);
  if (std::ranges::any_of(lengths, [](std::int64_t length) { return length < 0; })) return std::nullopt;
  double count = 1;
  for (const std::int64_t length : lengths) count *= static_cast<double>(length);
  if (count >= 0x1p31) return std::nullopt;
  return call.operators.constant({call.input(0).type.dtype, Shape(call.integer("keepdims", 1) != 0 ? 1 : 0, 1)},
                                 Numbers{count});
}

}  // namespace

std::optional<Value> fold(const NodeCall& call) {
  const std::string& op = call.node.op;
  if (op == "Size") return call.operators.scalar(DType::Int64, static_cast<double>(call.input(0).type.elements()));
  if (op == "Shape") {
    const Shape& shape = call.input(0).type.shape;
    return list_of(call, DType::Int64,
                   sliced(Numbers(shape.begin(), shape.end()), call.integer("start", 0),
                          call.integer("end", std::ssize(shape)), 1));
  }
  const auto is_known = [&](const std::optional<Value>& input) { return !input || is_shape_like(call, *input); };
  if (!call.has(0) || !std::ranges::all_of(call.inputs, is_known)) return std::nullopt;
  if (const auto found = formulas.find(op); found != formulas.end()) {
    return apply(call, found->second.first, found->second.second);
  }
  if (!is_shape_type(call.input(0).type.dtype)) return std::nullopt;
  if (op == "Slice") return slice(call);
  if (op == "Gather") return gather(call);
  if (op == "Concat") return concat(call);
  if (op == "ReduceProd") return product(call);
  return std::nullopt;
}

}  // namespace npusim::model
