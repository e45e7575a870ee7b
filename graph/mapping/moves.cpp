// The operations of the kernel `move`.

#include <fmt/format.h>

#include <algorithm>

#include "graph/mapping/operators.h"

namespace npusim::mapping {
namespace {

void require_one_for_each_axis(const Value& x, const Shape& values) {
  if (std::ssize(values) == x.type.rank()) return;
  throw InputError(fmt::format("it has {} numbers for the {} axes of {}", values.size(), x.type.rank(), x.type.text()));
}

}  // namespace

Value Operators::move(const std::string& op, const Shape& shape, Assignments params, const std::vector<Value>& inputs,
                      const Shape& result) {
  if (std::ranges::any_of(result, [](std::int64_t length) { return length < 0; }))
    throw InputError(fmt::format("its result would have the negative shape {}", shape_text(result)));
  params.insert(params.begin(), {{"op", op}, {"shape", param_text(shape)}});
  return call("move", inputs.front().type.dtype, std::move(params), inputs, {inputs.front().type.dtype, result});
}

Value Operators::slice(const Value& x, const Shape& starts, const Shape& steps, const Shape& sizes) {
  require_one_for_each_axis(x, sizes);
  if (sizes == x.type.shape && std::ranges::count(steps, 1) == x.type.rank()) return x;
  return move("slice", x.type.shape,
              {{"starts", list_text(starts)}, {"steps", list_text(steps)}, {"sizes", list_text(sizes)}}, {x}, sizes);
}

std::vector<Value> Operators::split(const Value& x, std::int64_t axis, const Shape& sizes) {
  if (sizes.size() == 1 && x.type.rank() > axis && sizes.front() == x.type.shape[axis]) return {x};
  return call_for_all("move", x.type.dtype,
                      {{"op", "split"},
                       {"shape", param_text(x.type.shape)},
                       {"axis", std::to_string(axis)},
                       {"sizes", list_text(sizes)}},
                      {x});
}

Value Operators::concat(std::vector<Value> parts, std::int64_t axis) {
  if (parts.empty()) throw InputError("it has nothing to join");
  const TensorType first = parts.front().type;
  axis = checked_axis(axis, first.rank());
  TensorType result = first;
  result.shape[axis] = 0;
  Shape sizes;
  for (const Value& part : parts) {
    TensorType like = part.type;
    if (like.rank() == first.rank()) like.shape[axis] = first.shape[axis];
    if (like != first)
      throw InputError(fmt::format("{} and {} cannot be joined along axis {}", first.text(), part.type.text(), axis));
    result.shape[axis] += part.type.shape[axis];
    if (part.type.shape[axis] > 0) sizes.push_back(part.type.shape[axis]);
  }
  if (!sizes.empty()) std::erase_if(parts, [&](const Value& part) { return part.type.shape[axis] == 0; });
  if (sizes.size() <= 1) return parts.front();
  return move("concat", result.shape, {{"axis", std::to_string(axis)}, {"sizes", list_text(sizes)}}, parts,
              result.shape);
}

Value Operators::pad(const Value& x, const Shape& before, const Shape& after, const std::string& mode,
                     const std::optional<Value>& value) {
  Shape result = x.type.shape;
  for (std::size_t axis = 0; axis < result.size(); ++axis) result[axis] += before[axis] + after[axis];
  if (result == x.type.shape) return x;
  std::vector<Value> inputs = {x};
  if (mode == "constant" && value) inputs.push_back(cast(*value, x.type.dtype));
  return move("pad", x.type.shape, {{"before", list_text(before)}, {"after", list_text(after)}, {"mode", mode}}, inputs,
              result);
}

Value Operators::tile(const Value& x, const Shape& repeats) {
  require_one_for_each_axis(x, repeats);
  Shape result = x.type.shape;
  bool is_broadcast = true;
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    is_broadcast = is_broadcast && (result[axis] == 1 || repeats[axis] == 1);
    result[axis] = element_count({result[axis], repeats[axis]});
  }
  return is_broadcast ? broadcast(x, result)
                      : move("tile", x.type.shape, {{"repeats", list_text(repeats)}}, {x}, result);
}

Value Operators::trilu(const Value& x, std::int64_t diagonal, bool upper) {
  return move("trilu", x.type.shape, {{"diagonal", std::to_string(diagonal)}, {"upper", upper ? "1" : "0"}}, {x},
              x.type.shape);
}

Assignments Operators::index_params(const TensorType& table, const Value& indices, std::int64_t axis) const {
  const std::int64_t depth = indices.type.rank() > 0 ? indices.type.shape.back() : 0;
  if (depth < 1 || axis + depth > table.rank())
    throw InputError(fmt::format("{} are no indices into {}", indices.type.text(), table.text()));
  // Without their data, large tables of indices need not be there at all.
  const bool is_cheap = !is_constant(indices) || indices.type.elements() <= 1 << 16;
  const std::vector<double> values = (is_cheap ? values_of(indices) : std::nullopt).value_or(std::vector<double>());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto length = static_cast<double>(table.shape[axis + i % depth]);
    if (values[i] < -length || values[i] >= length)
      throw InputError(fmt::format("index {} is {}; expected {} to {}", i, values[i], -length, length - 1));
  }
  return {{"axis", std::to_string(axis)},
          {"count", std::to_string(indices.type.elements() / depth)},
          {"depth", std::to_string(depth)},
          {"index_dtype", std::string(name_of(indices.type.dtype))}};
}

Value Operators::gather(const Value& x, const Value& indices, std::int64_t axis) {
  axis = checked_axis(axis, x.type.rank());
  Assignments params = index_params(x.type, indices, axis);
  Shape result(x.type.shape.begin(), x.type.shape.begin() + axis);
  result.insert(result.end(), indices.type.shape.begin(), indices.type.shape.end() - 1);
  result.insert(result.end(), x.type.shape.begin() + axis + indices.type.shape.back(), x.type.shape.end());
  return move("gather", x.type.shape, std::move(params), {x, indices}, result);
}

Value Operators::scatter(const Value& target, const Value& indices, const Value& rows) {
  Assignments params = index_params(target.type, indices, 0);
  const std::int64_t depth = indices.type.shape.back();
  const std::int64_t row = element_count({target.type.shape.begin() + depth, target.type.shape.end()});
  if (rows.type.dtype != target.type.dtype ||
      rows.type.elements() != element_count({indices.type.elements() / depth, row}))
    throw InputError(
        fmt::format("{} are not the rows of {} at {}", rows.type.text(), target.type.text(), indices.type.text()));
  Value result = move("scatter", target.type.shape, std::move(params), {rows, indices, target}, target.type.shape);
  // Whatever was known of the target before the run no longer describes it.
  if (result.tensor == target.tensor) program_.tensors[target.tensor].is_overwritten = true;
  return result;
}

}  // namespace npusim::mapping
