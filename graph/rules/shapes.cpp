// Constants and changes of shape, which take no time in a model. A profile shows a launch even for those.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

Values constant(Call& call) {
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

Values constant_of_shape(Call& call) {
  const auto* value = call.attribute<StoredTensor>("value");
  if (value != nullptr && (!value->type || value->type->elements() != 1))
    throw Unsupported("its value is not one number");
  const TensorType type{value != nullptr ? value->type->dtype : DType::Fp32, call.shape_input(0)};
  call.met_double = value != nullptr && value->was_double;
  const std::string element = value != nullptr ? value->contents() : mapping::encoded(DType::Fp32, {0});
  return {call.operators.constant(type, [element, count = type.elements()] {
    std::string bytes;
    for (std::int64_t i = 0; i < count; ++i) bytes += element;
    return bytes;
  })};
}

Values change_shape(Call& call) {
  const Value& x = call.input(0);
  const std::optional<TensorType> type = call.output_types().front();
  if (!type && call.has(1)) call.integers(1);  // says so if they are unknown
  if (!type) throw InputError("its result has no shape");
  return {reshaped(x, type->shape)};
}

Values dropout(Call& call) {
  if (call.has(2) && call.integers(2) != Axes{0}) throw Unsupported("it is in training mode");
  const Value& x = call.input(0);
  if (!call.wants(1)) return {x};
  return {x, call.operators.fill({call.opset >= 10 ? DType::Bool : x.type.dtype, x.type.shape}, 1)};
}

Values shape(Call& call) {
  const Shape& lengths = call.input(0).type.shape;
  const auto bound = [&](const char* name, std::int64_t fallback) {
    const std::int64_t axis = call.integer(name, fallback);
    return lengths.begin() +
           std::clamp<std::int64_t>(axis < 0 ? axis + std::ssize(lengths) : axis, 0, std::ssize(lengths));
  };
  const std::vector<double> part(bound("start", 0), std::max(bound("start", 0), bound("end", std::ssize(lengths))));
  return {call.operators.constant({DType::Int64, {std::ssize(part)}}, part)};
}

Values range(Call& call) {
  const double start = call.number(0);
  const double step = call.number(2);
  const double count = std::max(0.0, std::ceil((call.number(1) - start) / step));
  if (step == 0 || !(count <= max_elements))
    throw InputError(fmt::format("a step of {} never reaches its limit", step));
  const TensorType type{call.input(0).type.dtype, {static_cast<std::int64_t>(count)}};
  if (!is_floating(type.dtype) && count > 0 && std::abs(start) + std::abs(step) * count > 0x1p53)
    throw Unsupported("its numbers are beyond 2^53");
  return {call.operators.constant(type, [=] {
    std::vector<double> values;
    while (std::ssize(values) < type.elements()) values.push_back(start + step * std::ssize(values));
    return mapping::encoded(type.dtype, values);
  })};
}

Values copy(Call& call) { return {call.input(0)}; }
Values fill(Call& call) { return {call.operators.fill(call.output(0), 0)}; }

}  // namespace

void add_shape_rules(Table& table) {
  table.add("Constant", "", constant, fill);
  table.add("ConstantOfShape", "ZerosLike OnesLike Fill Fills FillD FillV2", constant_of_shape, fill);
  table.add("Range", "RangeD", range, fill);
  table.add("Shape", "", shape, fill);
  table.add(
      "Size", "", [](Call& call) { return Values{call.operators.scalar(DType::Int64, call.input(0).type.elements())}; },
      fill);
  table.add("Identity", "TensorMove", copy);
  table.add("Reshape Flatten Squeeze Unsqueeze", "ExpandDims", change_shape, copy);
  table.add("Dropout", "DropOutDoMask DropOutDoMaskV3", dropout, [](Call& call) {
    call.assumed.emplace_back("a byte of mask for each element");
    const Value& x = call.input(0);
    return Values{call.operators.arithmetic("mul", x, call.operators.input({DType::Bool, x.type.shape}), x.type.dtype)};
  });
}

}  // namespace npusim::rules
