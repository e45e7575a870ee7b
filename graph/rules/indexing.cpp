// Operators that read or write at indices.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "graph/rules/table.h"

namespace npusim::rules {
namespace {

using mapping::checked_axis;

// Each index has one coordinate.
Value gather_along(mapping::Operators& operators, const Value& x, Value indices, std::int64_t axis) {
  indices.type.shape.push_back(1);
  return operators.gather(x, indices, axis);
}

// The axis is the first that explains the output, with as many rows as it then needs.
Values gather_of_shapes(Call& call) {
  const Value& x = call.input(0);
  const Shape& result = call.output(0).shape;
  const auto indices =
      std::find_if(call.inputs.rbegin(), call.inputs.rend() - 1,
                   [&](const std::optional<Value>& input) { return input && input->type.elements() > 1; });
  const bool is_listed = indices != call.inputs.rend() - 1 && lower_case(call.node.op) == "index";
  const TensorType& listed = (is_listed ? **indices : call.input(1)).type;
  for (std::int64_t axis = 0; axis < x.type.rank(); ++axis) {
    Shape shape = x.type.shape;
    shape[axis] = listed.elements();
    if (element_count(shape) != element_count(result)) continue;
    call.assumed.push_back(fmt::format("scattered indices along axis {}", axis));
    return {gather_along(call.operators, x, call.operators.input(listed), axis)};
  }
  call.assumed.emplace_back("a scattered index for each element");
  return {gather_along(call.operators, reshaped(x, {x.type.elements()}),
                       call.operators.input({DType::Int64, {element_count(result)}}), 0)};
}

// Each element's place in x is worked out on the chip, and fetched as a row of its own.
Values gather_elements(Call& call) {
  mapping::Operators& operators = call.operators;
  const Value& x = call.input(0);
  const Shape shape = call.input(1).type.shape;
  const std::int64_t axis = checked_axis(call.integer("axis", 0), x.type.rank());
  if (std::ssize(shape) != x.type.rank()) throw InputError("its data and indices differ in rank");
  const DType type = call.input(1).type.dtype;
  Values coordinates;
  const TensorType column{type, {element_count(shape), 1}};
  for (std::int64_t i = 0; i < x.type.rank(); ++i) {
    const std::int64_t inner = element_count({shape.begin() + i + 1, shape.end()});
    coordinates.push_back(i == axis ? reshaped(call.input(1), column.shape) : operators.constant(column, [=] {
      std::vector<double> values;
      for (std::int64_t flat = 0; flat < column.shape[0]; ++flat) values.push_back(flat / inner % shape[i]);
      return mapping::encoded(type, values);
    }));
  }
  return {reshaped(operators.gather(x, operators.concat(coordinates, 1), 0), shape)};
}

Values gather_nd(Call& call) {
  if (call.integer("batch_dims", 0) != 0) throw Unsupported("it has batch dimensions");
  return {call.operators.gather(call.input(0), call.input(1), 0)};
}

Values scatter_nd(Call& call) {
  const auto* reduction = call.attribute<std::string>("reduction");
  if (reduction != nullptr && *reduction != "none") throw Unsupported("it has a reduction");
  return {call.operators.scatter(call.operators.unary("copy", call.input(0)), call.input(1), call.input(2))};
}

// Writes the rows of `rows` into `cache`, which holds rows of that length.
Value store_rows(Call& call, const Value& cache, const Value& rows, std::int64_t count) {
  const std::int64_t length = rows.type.elements() / std::max<std::int64_t>(count, 1);
  const Value table = reshaped(cache, {cache.type.elements() / std::max<std::int64_t>(length, 1), length});
  return call.operators.scatter(table, call.operators.input({DType::Int32, {count, 1}}),
                                reshaped(rows, {count, length}));
}

Values scatter_of_shapes(Call& call) {
  const Shape& indices = call.input(1).type.shape;
  const bool has_tuples = lower_case(call.node.op).find("scatternd") != std::string::npos && !indices.empty();
  call.assumed.emplace_back("scattered rows, written in place");
  return {store_rows(call, call.input(0), call.input(2),
                     element_count({indices.begin(), indices.end() - (has_tuples ? 1 : 0)}))};
}

// Where the inputs are, beside the keys at 0.
struct CacheForm {
  std::size_t values = 0;
  std::size_t key_cache = 0;
  std::size_t value_cache = 0;
  std::size_t slots = 0;  // one for each token
};

Rule cache_rule(const CacheForm& form) {
  return [form](Call& call) {
    call.assumed.emplace_back("scattered slots");
    const std::int64_t tokens = call.input(form.slots).type.elements();
    return Values{store_rows(call, call.input(form.key_cache), call.input(0), tokens),
                  store_rows(call, call.input(form.value_cache), call.input(form.values), tokens)};
  };
}

}  // namespace

void add_indexing_rules(Table& table) {
  table.add(
      "Gather", "GatherV2 GatherV2D GatherV3 Embedding Index IndexSelect",
      [](Call& call) {
        return Values{gather_along(call.operators, call.input(0), call.input(1), call.integer("axis", 0))};
      },
      gather_of_shapes);
  table.add("GatherElements", "GatherElementsV2", gather_elements, gather_of_shapes);
  table.add("GatherND", "", gather_nd);
  table.add("ScatterND", "ScatterNdUpdate ScatterUpdate", scatter_nd, scatter_of_shapes);
  table.add("", "ReshapeAndCache ReshapeAndCacheNdKernel",
            cache_rule({.values = 1, .key_cache = 2, .value_cache = 3, .slots = 4}));
  table.add("", "ScatterPaKvCache", cache_rule({.values = 3, .key_cache = 1, .value_cache = 4, .slots = 2}));
}

}  // namespace npusim::rules
