// Operators that only move elements.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

using mapping::checked_axis;

Value sliced_to(mapping::Operators& operators, const Value& x, const Shape& sizes) {
  return operators.slice(x, Shape(sizes.size(), 0), Shape(sizes.size(), 1), sizes);
}

Value padded_to(mapping::Operators& operators, const Value& x, Shape sizes) {
  if (sizes.size() != x.type.shape.size()) throw Unsupported("its input and output differ in rank");
  std::ranges::transform(sizes, x.type.shape, sizes.begin(), std::minus());
  return operators.pad(x, Shape(sizes.size(), 0), sizes, "constant", std::nullopt);
}

// The inputs that are data, which the vendor's operators have before or after an axis.
Values data_inputs(const Call& call) {
  Values values;
  const TensorType& result = call.output(0);
  for (const std::optional<Value>& input : call.inputs) {
    if (input && input->type.dtype == result.dtype && input->type.rank() >= result.rank()) values.push_back(*input);
  }
  if (values.empty()) throw Unsupported("no input has the type and rank of its output");
  return values;
}

std::int64_t differing_axis(const Shape& first, const Shape& second) {
  const auto axis = std::ranges::mismatch(first, second).in1;
  return axis == first.end() ? 0 : axis - first.begin();
}

Values transpose(Call& call) {
  Axes reversed = axes_from(0, call.input(0).type.rank());
  std::ranges::reverse(reversed);
  const auto* perm = call.attribute<Axes>("perm");
  return {call.operators.transpose(call.input(0), perm != nullptr ? *perm : reversed)};
}

// Axes of equal length keep their order, unless nothing would move then.
Values transpose_of_shapes(Call& call) {
  const Shape shape = without_ones(call.input(0).type.shape);
  const Shape result = without_ones(call.output(0).shape);
  if (shape.size() > max_rank || !std::ranges::is_permutation(shape, result)) {
    throw Unsupported("its output is no transpose of its input");
  }
  Axes perm;
  std::optional<std::pair<std::size_t, std::size_t>> twins;
  for (std::size_t i = 0; i < result.size(); ++i) {
    std::int64_t axis = 0;
    for (; shape[axis] != result[i] || std::ranges::count(perm, axis) > 0; ++axis) {
      if (shape[axis] == result[i]) twins = {std::ranges::find(perm, axis) - perm.begin(), i};
    }
    perm.push_back(axis);
  }
  if (twins && call.input(0).type.shape == call.output(0).shape) std::swap(perm[twins->first], perm[twins->second]);
  if (twins) call.assumed.push_back("perm " + list_text(perm));
  return {call.operators.transpose(reshaped(call.input(0), shape), perm)};
}

// Negative bounds count from the end, and all are clamped.
Values slice(Call& call) {
  const Value& x = call.input(0);
  const Axes firsts = call.integers("starts", 1).value_or(Axes{});
  const Axes ends = call.integers("ends", 2).value_or(Axes{});
  const Axes axes = call.integers("axes", 3).value_or(axes_from(0, std::ssize(firsts)));
  const Axes strides = call.integers("steps", 4).value_or(Axes(firsts.size(), 1));
  if (ends.size() != firsts.size() || axes.size() != firsts.size() || strides.size() != firsts.size())
    throw InputError("its starts, ends, axes and steps differ in number");
  Shape starts(x.type.rank(), 0);
  Shape steps(x.type.rank(), 1);
  Shape sizes = x.type.shape;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t axis = checked_axis(axes[i], x.type.rank());
    const std::int64_t length = x.type.shape[axis];
    const std::int64_t step = steps[axis] = std::clamp(strides[i], -max_elements, max_elements);
    if (step == 0) throw InputError("a step is 0");
    const auto bound = [&](std::int64_t index, std::int64_t least) {
      return std::min(std::max(index < 0 ? index + length : index, least), step > 0 ? length : length - 1);
    };
    starts[axis] = bound(firsts[i], 0);
    const std::int64_t distance = bound(ends[i], step > 0 ? 0 : -1) - starts[axis];
    sizes[axis] = ceil_div(std::max<std::int64_t>(step > 0 ? distance : -distance, 0), std::abs(step));
  }
  return {call.operators.slice(x, starts, steps, sizes)};
}

Values slice_of_shapes(Call& call) {
  const Value& x = call.input(0);
  Shape sizes = call.output(0).shape;
  // Axes that it drops are taken to be the first that do not match.
  for (std::size_t axis = 0; sizes.size() < x.type.shape.size(); ++axis) {
    if (axis == sizes.size() || sizes[axis] != x.type.shape[axis]) sizes.insert(sizes.begin() + axis, 1);
  }
  call.assumed.emplace_back("from the start, in steps of 1");
  return {sliced_to(call.operators, x, sizes)};
}

Values split(Call& call) {
  const Value& x = call.input(0);
  const std::int64_t axis = checked_axis(call.integer("axis", 0), x.type.rank());
  Shape sizes = call.integers("split", 1).value_or(Shape{});
  const std::int64_t length = x.type.shape[axis];
  const std::int64_t parts = std::ssize(call.node.outputs);
  if (sizes.empty()) {
    sizes.assign(parts, ceil_div(length, parts));
    sizes.back() = length - sizes.front() * (parts - 1);
  }
  if (std::ssize(sizes) != parts) throw InputError(fmt::format("it has {} sizes for {} outputs", sizes.size(), parts));
  return call.operators.split(x, axis, sizes);
}

Values split_of_shapes(Call& call) {
  const Value x = data_inputs(call).front();
  const std::int64_t axis = differing_axis(call.output(0).shape, x.type.shape);
  Shape sizes;
  for (std::size_t i = 0; i < call.declared.size(); ++i) {
    const Shape& shape = call.output(i).shape;
    sizes.push_back(std::ssize(shape) == x.type.rank() && !shape.empty() ? shape[axis] : 1);
  }
  return call.operators.split(x, axis, sizes);
}

Values concat(Call& call) {
  Values parts;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) parts.push_back(call.input(i));
  return {call.operators.concat(parts, call.integer("axis", 1))};
}

Values concat_of_shapes(Call& call) {
  const Values parts = data_inputs(call);
  return {call.operators.concat(parts, differing_axis(parts.front().type.shape, call.output(0).shape))};
}

Values stack_of_shapes(Call& call) {
  Shape shape = call.input(0).type.shape;
  const std::int64_t axis = std::ranges::mismatch(shape, call.output(0).shape).in1 - shape.begin();
  shape.insert(shape.begin() + axis, 1);
  Values parts;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) parts.push_back(reshaped(call.input(i), shape));
  return {call.operators.concat(parts, axis)};
}

// Negative amounts take elements away.
Values pad(Call& call) {
  const Value& x = call.input(0);
  const Axes amounts = call.integers(call.opset < 2 ? "paddings" : "pads", 1).value_or(Axes{});
  const Axes axes = call.integers("axes", 3).value_or(axes_from(0, x.type.rank()));
  if (amounts.size() != 2 * axes.size())
    throw InputError(fmt::format("it has {} amounts for {} axes", amounts.size(), axes.size()));
  Shape starts(x.type.rank(), 0);
  Shape sizes = x.type.shape;
  Shape before = starts;
  Shape after = starts;
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    const bool is_before = i < axes.size();
    const std::int64_t axis = checked_axis(axes[i % axes.size()], x.type.rank());
    if (std::abs(amounts[i]) > max_elements)
      throw InputError(fmt::format("it pads by {}; the limit is {}", amounts[i], max_elements));
    (is_before ? before : after)[axis] = std::max<std::int64_t>(amounts[i], 0);
    sizes[axis] += std::min<std::int64_t>(amounts[i], 0);
    if (is_before) starts[axis] = std::max<std::int64_t>(-amounts[i], 0);
  }
  const auto* mode = call.attribute<std::string>("mode");
  const Value value = call.has(2) ? call.input(2) : call.operators.scalar(x.type.dtype, call.real("value", 0));
  return {call.operators.pad(call.operators.slice(x, starts, Shape(sizes.size(), 1), sizes), before, after,
                             mode != nullptr ? *mode : "constant", value)};
}

Values tile_of_shapes(Call& call) {
  Shape shape = call.input(0).type.shape;
  Shape repeats = call.output(0).shape;
  if (shape.size() > repeats.size()) throw Unsupported("its output has fewer axes than its input");
  shape.insert(shape.begin(), repeats.size() - shape.size(), 1);
  for (std::size_t i = 0; i < shape.size(); ++i) repeats[i] /= std::max<std::int64_t>(shape[i], 1);
  return {call.operators.tile(reshaped(call.input(0), shape), repeats)};
}

Rule triangle_of_shapes(bool upper) {
  return [upper](Call& call) {
    if (call.attribute<std::int64_t>("diagonal") == nullptr) call.assumed.emplace_back("the main diagonal");
    return Values{call.operators.trilu(call.input(0), call.integer("diagonal", 0), upper)};
  };
}

// A blocked format is a plain one that is padded to whole blocks, seen with its blocked axes split, and transposed.
struct Blocking {
  Shape padded;
  Shape split;
  Axes perm;
};

Blocking blocking_of(Shape plain, const std::string& plain_format, const Shape& blocked, const std::string& format) {
  if (blocked.size() < 4 || plain.size() < 2 || element_count(blocked) == 0)
    throw Unsupported("its shapes do not suit its formats");
  const std::int64_t block = blocked.back();
  const bool is_nz = format.find("nz") != std::string::npos;
  std::int64_t& channels = is_nz || plain_format.ends_with('c') ? plain.back() : plain[1];
  channels = round_up(channels, block);
  if (is_nz) {
    const std::int64_t rows = plain.rbegin()[1] = round_up(plain.rbegin()[1], blocked.rbegin()[1]);
    return {plain, {element_count({plain.begin(), plain.end() - 2}), rows, channels / block, block}, {0, 2, 1, 3}};
  }
  const bool is_filter = format.find("fractal_z") != std::string::npos;
  if (is_filter) plain[0] = round_up(plain[0], blocked.rbegin()[1]);
  const std::int64_t pixels = element_count(plain) / std::max<std::int64_t>(plain[0] * channels, 1);
  if (plain_format.ends_with('c'))
    return {plain, {plain[0], pixels, channels / block, block}, is_filter ? Axes{2, 1, 0, 3} : Axes{0, 2, 1, 3}};
  return {plain, {plain[0], channels / block, block, pixels}, is_filter ? Axes{1, 3, 0, 2} : Axes{0, 1, 3, 2}};
}

Values trans_data(Call& call) {
  mapping::Operators& operators = call.operators;
  const auto format = [&](const char* name, const std::vector<std::string>& stated) {
    const auto* given = call.attribute<std::string>(name);
    return lower_case(given != nullptr ? *given : stated.empty() ? "" : stated.front());
  };
  const std::string from = format("src_format", call.input_formats);
  const std::string to = format("dst_format", call.output_formats);
  const auto is_blocked = [](const std::string& name) { return matches_any({"*c1hwc0*", "*fractal_z*", "*nz"}, name); };
  if (is_blocked(from) == is_blocked(to)) {
    if (is_blocked(from)) throw Unsupported("both of its formats are blocked");
    return transpose_of_shapes(call);
  }
  const Value& x = call.input(0);
  const Shape& result = call.output(0).shape;
  if (is_blocked(to)) {
    const auto [padded, split, perm] = blocking_of(x.type.shape, from, result, to);
    return {reshaped(operators.transpose(reshaped(padded_to(operators, x, padded), split), perm), result)};
  }
  const auto [padded, split, perm] = blocking_of(result, to, x.type.shape, from);
  Shape blocks;
  Axes inverse(perm.size());
  for (const std::int64_t axis : perm) {
    inverse[axis] = std::ssize(blocks);
    blocks.push_back(split[axis]);
  }
  return {sliced_to(operators, reshaped(operators.transpose(reshaped(x, blocks), inverse), padded), result)};
}

}  // namespace

void add_move_rules(Table& table) {
  table.add("Transpose", "TransposeD", transpose, transpose_of_shapes);
  table.add(
      "Expand", "BroadcastTo BroadcastToD ExpandD",
      [](Call& call) { return Values{call.operators.broadcast(call.input(0), call.shape_input(1))}; },
      [](Call& call) { return Values{call.operators.broadcast(call.input(0), call.output(0).shape)}; });
  table.add("Slice", "SliceD StridedSlice StridedSliceD StridedSliceV2 StridedSliceV3", slice, slice_of_shapes);
  table.add("Split", "SplitD SplitV SplitVD Unpack", split, split_of_shapes);
  table.add("Concat", "ConcatD ConcatV2 ConcatV2D", concat, concat_of_shapes);
  table.add("", "Pack", stack_of_shapes);
  table.add("Pad", "PadD PadV2 PadV3 PadV3D MirrorPad", pad, [](Call& call) {
    call.assumed.emplace_back("a constant, added at the ends");
    return Values{padded_to(call.operators, call.input(0), call.output(0).shape)};
  });
  table.add(
      "Tile", "TileD", [](Call& call) { return Values{call.operators.tile(call.input(0), call.shape_input(1))}; },
      tile_of_shapes);
  table.add(
      "Trilu", "Triu",
      [](Call& call) {
        const double diagonal = call.has(1) ? std::clamp<double>(call.number(1), -max_elements, max_elements) : 0;
        return Values{call.operators.trilu(call.input(0), std::llround(diagonal), call.integer("upper", 1) != 0)};
      },
      triangle_of_shapes(true));
  table.add("", "Tril", triangle_of_shapes(false));
  table.add("", "TransData", trans_data);
}

}  // namespace npusim::rules
