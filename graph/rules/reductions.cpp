// Operators that work along axes: reductions, scans and softmax.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

using mapping::checked_axis;

// As the Ascend importer reads it: only the last attribute of type INT counts, and only a 1 is true.
bool cumsum_flag(const model::Node& node, std::string_view name) {
  bool is_set = false;
  for (const model::Attribute& attribute : node.attributes) {
    const auto* value = std::get_if<std::int64_t>(&attribute.value);
    if (attribute.name == name && value != nullptr) is_set = *value == 1;
  }
  return is_set;
}

Values cumsum(Call& call) {
  if (call.opset < 8) throw Unsupported("it needs opset 8 or later");
  const Value& x = call.input(0);
  if (call.input(1).type.elements() != 1) {
    throw InputError(fmt::format("its axis is {}; expected one integer", call.input(1).type.text()));
  }
  const bool has_no_choice = x.type.rank() <= 1 && !call.operators.values_of(call.input(1));
  return {call.operators.cumsum(x, has_no_choice ? 0 : call.integers(1).front(), cumsum_flag(call.node, "exclusive"),
                                cumsum_flag(call.node, "reverse"))};
}

// The axes that are left over when `kept` is matched against `shape` from one end.
Axes unmatched_axes(const Shape& shape, const Shape& kept, bool from_front) {
  Axes axes;
  std::size_t matched = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = from_front ? i : shape.size() - 1 - i;
    if (matched < kept.size() && shape[axis] == kept[from_front ? matched : kept.size() - 1 - matched]) {
      ++matched;
    } else if (shape[axis] != 1) {
      axes.push_back(static_cast<std::int64_t>(axis));
    }
  }
  if (matched < kept.size()) throw Unsupported("its output is no reduction of its input");
  std::ranges::sort(axes);
  return axes;
}

Axes axes_of_shapes(Call& call) {
  const Shape& shape = call.input(0).type.shape;
  const Shape& result = call.output(0).shape;
  Axes axes;
  if (shape.size() == result.size()) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != result[axis]) axes.push_back(static_cast<std::int64_t>(axis));
    }
  } else {
    axes = unmatched_axes(shape, without_ones(result), true);
    if (axes != unmatched_axes(shape, without_ones(result), false)) call.assumed.push_back("axes " + list_text(axes));
  }
  return axes;
}

// `before` and `after` are elementwise operations, or empty.
void add_reduction(Table& table, std::string_view onnx_name, std::string_view vendor_names, const std::string& op,
                   const std::string& before = "", const std::string& after = "") {
  const auto reduce = [=](Call& call, const Axes& axes) {
    mapping::Operators& operators = call.operators;
    const DType dtype = call.input(0).type.dtype;
    // Squares, and the sum before a root or a logarithm, may be beyond a narrow type.
    Value x = before == "square" || !after.empty() ? widened(operators, call.input(0)) : call.input(0);
    if (!before.empty()) x = before == "square" ? operators.binary("mul", x, x) : operators.unary(before, x);
    const bool is_logical = x.type.dtype == DType::Bool && (op == "max" || op == "min");
    x = operators.reduce(!is_logical ? op : op == "max" ? "any" : "all", x, axes, call.integer("keepdims", 1) != 0);
    return Values{operators.cast(after.empty() ? x : operators.unary(after, x), dtype)};
  };
  const auto exact = [reduce](Call& call) {
    const Axes axes = call.integers("axes", 1).value_or(Axes{});
    const bool takes_all = axes.empty() && call.integer("noop_with_empty_axes", 0) == 0;
    return reduce(call, takes_all ? axes_from(0, call.input(0).type.rank()) : axes);
  };
  table.add(onnx_name, vendor_names, exact, [reduce](Call& call) { return reduce(call, axes_of_shapes(call)); });
}

Rule global_pool(const std::string& op) {
  return [=](Call& call) {
    return Values{call.operators.reduce(op, call.input(0), axes_from(2, call.input(0).type.rank()), true)};
  };
}

Value along_last_axis(Call& call) {
  if (without_ones(call.input(0).type.shape).size() > 1) call.assumed.emplace_back("the last axis");
  return call.input(0);
}

// Before opset 13 it runs over all the axes from `axis` on, together.
void add_softmax(Table& table, std::string_view onnx_name, std::string_view vendor_name, bool takes_log) {
  const auto exact = [takes_log](Call& call) {
    const Value& x = call.input(0);
    const bool is_old = call.opset < 13;
    const std::int64_t axis = checked_axis(call.integer("axis", is_old ? 1 : -1), x.type.rank());
    return Values{
        reshaped(call.operators.softmax(is_old ? as_matrix(x, axis) : x, is_old ? 1 : axis, takes_log), x.type.shape)};
  };
  table.add(onnx_name, vendor_name, exact,
            [takes_log](Call& call) { return Values{call.operators.softmax(along_last_axis(call), -1, takes_log)}; });
}

// The least or greatest position among those that hold the extreme, or a NaN.
Value position_of(Call& call, const std::string& extreme, std::int64_t axis, DType result) {
  mapping::Operators& operators = call.operators;
  const Value& x = call.input(0);
  axis = checked_axis(axis, x.type.rank());
  const bool takes_last = call.integer("select_last_index", 0) != 0;
  TensorType line{DType::Int32, Shape(x.type.rank() - axis, 1)};
  line.shape.front() = x.type.shape[axis];
  const Value positions = operators.constant(line, [count = line.shape.front()] {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 0);
    return mapping::encoded(DType::Int32, values);
  });
  const Value none = operators.scalar(DType::Int32, takes_last ? -1 : line.shape.front());
  Value found =
      operators.where(operators.compare("equal", x, operators.reduce(extreme, x, {axis}, true)), positions, none);
  if (is_floating(x.type.dtype)) found = operators.where(operators.compare("equal", x, x), found, positions);
  return operators.cast(operators.reduce(takes_last ? "max" : "min", found, {axis}, call.integer("keepdims", 1) != 0),
                        result);
}

void add_position(Table& table, std::string_view onnx_name, std::string_view vendor_names, const std::string& extreme) {
  table.add(
      onnx_name, vendor_names,
      [extreme](Call& call) { return Values{position_of(call, extreme, call.integer("axis", 0), DType::Int64)}; },
      [extreme](Call& call) {
        const Axes axes = axes_of_shapes(call);
        return Values{position_of(call, extreme, axes.empty() ? -1 : axes.back(), call.output(0).dtype)};
      });
}

// Each row's element of its class, and their mean.
Values nll_loss(Call& call) {
  const Value& x = call.input(0);
  call.assumed.emplace_back("equal weights");
  const Value places = call.operators.input({DType::Int32, {call.input(1).type.elements(), 1}});
  const Value picked = call.operators.gather(reshaped(x, {x.type.elements()}), places, 0);
  return {call.output(0).elements() == 1 ? call.operators.reduce("mean", picked, {0}, false) : picked};
}

}  // namespace

void add_reduction_rules(Table& table) {
  add_reduction(table, "ReduceSum", "ReduceSumD", "sum");
  add_reduction(table, "ReduceMean", "ReduceMeanD", "mean");
  add_reduction(table, "ReduceMax", "ReduceMaxD ReduceAny ReduceAnyD", "max");
  add_reduction(table, "ReduceMin", "ReduceMinD ReduceAll ReduceAllD", "min");
  add_reduction(table, "ReduceProd", "ReduceProdD", "prod");
  add_reduction(table, "ReduceL1", "", "sum", "abs");
  add_reduction(table, "ReduceL2", "", "sum", "square", "sqrt");
  add_reduction(table, "ReduceSumSquare", "SquareSumV1", "sum", "square");
  add_reduction(table, "ReduceLogSum", "", "sum", "", "log");
  table.add("GlobalAveragePool", "", global_pool("mean"));
  table.add("GlobalMaxPool", "", global_pool("max"));
  add_position(table, "ArgMax", "ArgMaxV2 ArgMaxD ArgMaxWithValue", "max");
  add_position(table, "ArgMin", "ArgMinD ArgMinWithValue", "min");
  add_softmax(table, "Softmax", "SoftmaxV2", false);
  add_softmax(table, "LogSoftmax", "LogSoftmaxV2", true);
  table.add("CumSum", "CumsumD", cumsum,
            [](Call& call) { return Values{call.operators.cumsum(along_last_axis(call), -1, false, false)}; });
  table.add("", "NLLLoss", nll_loss);
}

}  // namespace npusim::rules
