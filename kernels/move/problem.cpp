#include "kernels/move/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "kernels/common/vector_planning.h"

namespace npusim::move {
namespace {

// In the order of Op, each with the parameters that it takes beside `shape`.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> operations = {
    {{"slice", "starts steps sizes"},
     {"split", "axis sizes"},
     {"concat", "axis sizes"},
     {"pad", "before after mode"},
     {"tile", "repeats"},
     {"trilu", "diagonal upper"},
     {"gather", "axis count depth index_dtype"},
     {"scatter", "axis count depth index_dtype"}}};
const std::vector<std::string> mode_names = {"constant", "edge", "reflect", "wrap"};

KeySpec list_key(std::string name, std::string help, std::int64_t min = 0) {
  KeySpec key = integer_key(std::move(name), std::move(help), min, max_elements);
  key.type = KeySpec::Type::List;
  return key;
}

Shape for_each_axis(Settings& params, const char* key, const Shape& fallback) {
  if (!params.has(key)) params.set(key, list_text(fallback));
  Shape values = params.list(key);
  if (values.size() == fallback.size()) return values;
  throw InputError(fmt::format("parameter '{}' has {} numbers; expected one for each of the {} axes", key,
                               values.size(), fallback.size()));
}

void read_slice(Settings& params, Spec& spec) {
  const std::size_t rank = spec.shape.size();
  spec.starts = for_each_axis(params, "starts", Shape(rank, 0));
  spec.steps = for_each_axis(params, "steps", Shape(rank, 1));
  Shape most(rank);
  for (std::size_t i = 0; i < rank; ++i) {
    if (spec.steps[i] == 0) throw InputError(fmt::format("parameter 'steps' is 0 for axis {}", i));
    const std::int64_t room = spec.steps[i] > 0 ? spec.shape[i] - spec.starts[i] : spec.starts[i] + 1;
    most[i] = spec.starts[i] < spec.shape[i] ? ceil_div(room, std::abs(spec.steps[i])) : 0;
  }
  spec.sizes = for_each_axis(params, "sizes", most);
  for (std::size_t i = 0; i < rank; ++i) {
    if (spec.sizes[i] <= most[i]) continue;
    throw InputError(
        fmt::format("parameter 'sizes' is {} for axis {}, where x has {} to take", spec.sizes[i], i, most[i]));
  }
}

void read_parts(Settings& params, Spec& spec) {
  const std::int64_t length = spec.shape[spec.axis];
  if (!params.has("sizes")) params.set("sizes", list_text({length - length / 2, length / 2}));
  spec.sizes = params.list("sizes");
  const std::int64_t sum = std::reduce(spec.sizes.begin(), spec.sizes.end());
  if (sum != length) throw InputError(fmt::format("'sizes' add up to {}, but axis {} has {}", sum, spec.axis, length));
}

void read_pad(Settings& params, Spec& spec) {
  if (!params.has("mode")) params.set("mode", mode_names.front());
  spec.mode = static_cast<PadMode>(std::ranges::find(mode_names, params.word("mode")) - mode_names.begin());
  spec.starts = for_each_axis(params, "before", Shape(spec.shape.size(), 0));
  spec.sizes = for_each_axis(params, "after", Shape(spec.shape.size(), 0));
  for (std::size_t i = 0; i < spec.shape.size(); ++i) {
    spec.sizes[i] += spec.starts[i] + spec.shape[i];
    spec.starts[i] *= -1;
    if (spec.shape[i] == 0 && spec.sizes[i] > 0 && spec.mode != PadMode::Constant)
      throw InputError(fmt::format("mode={} cannot pad axis {}, which is empty", params.word("mode"), i));
  }
}

void check_indices(const Shape& lengths, const std::vector<std::uint64_t>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<std::int64_t>(values[i]);
    const std::int64_t length = lengths[i % lengths.size()];
    if (value >= -length && value < length) continue;
    throw InputError(fmt::format("element {} of 'index' is {}; expected {} to {}", i, value, -length, length - 1));
  }
}

// Unless they are supplied, the indices are scattered, and do not repeat until they must.
TensorSpec read_indices(const Problem& problem, Settings& params, Spec& spec) {
  spec.depth = params.choose("depth", 1);
  if (spec.axis + spec.depth > spec.shape.size())
    throw InputError(fmt::format("parameter 'depth' is {}, beyond the last axis", spec.depth));
  const Shape lengths(&spec.shape[spec.axis], &spec.shape[spec.axis] + spec.depth);
  const std::int64_t places = element_count(lengths);
  spec.count = params.choose("count", places);
  if (spec.count > places && (places == 0 || spec.op == Op::Scatter))
    throw InputError(fmt::format("parameter 'count' is {}, but there are only {} places to name", spec.count, places));
  if (!params.has("index_dtype")) params.set("index_dtype", "int32");
  const DType type = *parse_dtype(params.word("index_dtype"));
  if (const auto given = problem.inputs.find("index"); given != problem.inputs.end())
    check_indices(lengths, decode_integers(type, given->second));

  spec.sizes = spec.shape;
  spec.sizes.erase(spec.sizes.begin() + spec.axis + 1, spec.sizes.begin() + spec.axis + spec.depth);
  spec.sizes[spec.axis] = spec.count;
  const auto generate = [=](std::span<std::uint8_t> bytes) {
    auto hop = static_cast<std::int64_t>(static_cast<double>(places) / std::numbers::phi);
    while (places > 0 && std::gcd(hop, places) != 1) ++hop;
    std::vector<std::uint64_t> values(bytes.size() / bytes_of(type));
    for (std::int64_t first = 0, place = 0; first < std::ssize(values); first += std::ssize(lengths)) {
      place = (place + hop) % places;
      for (std::int64_t i = std::ssize(lengths), rest = place; i-- > 0; rest /= lengths[i])
        values[first + i] = rest % lengths[i];
    }
    std::ranges::copy(encode_integers(type, values), bytes.begin());
  };
  return {"index", type, {spec.count, std::ssize(lengths)}, TensorRole::Input, true, generate};
}

void add_parts(Spec& spec, DType type, const char* stem, TensorRole role) {
  for (std::size_t i = 0; i < spec.sizes.size(); ++i) {
    spec.tensors.push_back({fmt::format("{}{}", stem, i), type, spec.shape, role});
    spec.tensors.back().shape[spec.axis] = spec.sizes[i];
  }
}

}  // namespace

std::vector<KeySpec> parameter_keys() {
  std::vector<std::string> ops;
  for (const auto& [name, keys] : operations) ops.emplace_back(name);
  return {
      choice_key("op", "the operation", ops, "slice"),
      shape_key("shape", "the shape of x; of y for concat and scatter", "4096x4096"),
      axis_key("axis", "split, concat, gather, scatter: the axis; default 0", ""),
      list_key("starts", "slice: the first element along each axis; default 0"),
      list_key("steps", "slice: the step along each axis; default 1", -max_elements),
      list_key("sizes", "slice: the shape of y, default all there is; split, concat: each part, default halves"),
      list_key("before", "pad: elements added before each axis"),
      list_key("after", "pad: elements added after each axis"),
      choice_key("mode", "pad: what is added; default constant, from the tensor value", mode_names),
      list_key("repeats", "tile: copies along each axis; default 1"),
      integer_key("diagonal", "trilu: the last one kept, counted up from the main one", -max_elements, max_elements),
      flag_key("upper", "trilu: keep the upper triangle; default 1"),
      integer_key("count", "gather, scatter: indices; default one for each place", 0, max_elements),
      integer_key("depth", "gather, scatter: coordinates in an index; default 1", 1, max_rank),
      choice_key("index_dtype", "gather, scatter: default int32", {"int32", "int64"})};
}

Spec spec_of(const Problem& problem, Settings& params) {
  const auto* operation = std::ranges::find(operations, params.word("op"), [](auto& row) { return row.first; });
  const std::vector<std::string> keys = split(fmt::format("op shape {}", operation->second), ' ');
  for (const auto& [key, value] : params.entries()) {
    if (std::ranges::count(keys, key) > 0) continue;
    throw InputError(fmt::format("parameter '{}' means nothing to op={}; leave it out", key, operation->first));
  }
  Spec spec{.op = static_cast<Op>(operation - operations.begin()), .shape = shape_of(params, "shape")};
  if (spec.shape.empty()) spec.shape = {1};
  if (std::ranges::count(keys, "axis") > 0) spec.axis = checked_axis(params.choose("axis", 0), spec.shape, "axis");
  const DType type = problem.dtype;
  spec.tensors = {{"x", type, spec.shape}};
  switch (spec.op) {
    case Op::Slice:
      read_slice(params, spec);
      break;
    case Op::Split:
      read_parts(params, spec);
      add_parts(spec, type, "y", TensorRole::Output);
      return spec;
    case Op::Concat:
      read_parts(params, spec);
      spec.tensors.clear();
      add_parts(spec, type, "x", TensorRole::Input);
      spec.tensors.push_back({"y", type, spec.shape, TensorRole::Output});
      return spec;
    case Op::Pad:
      read_pad(params, spec);
      if (spec.mode != PadMode::Constant) break;
      spec.tensors.push_back(
          {"value", type, {}, TensorRole::Input, true, [](auto bytes) { std::ranges::fill(bytes, 0); }});
      break;
    case Op::Tile:
      spec.sizes = for_each_axis(params, "repeats", Shape(spec.shape.size(), 1));
      for (std::size_t i = 0; i < spec.sizes.size(); ++i) spec.sizes[i] = element_count({spec.sizes[i], spec.shape[i]});
      break;
    case Op::Trilu:
      if (spec.shape.size() < 2) throw InputError("op=trilu needs a shape of two axes or more");
      spec.diagonal = params.choose("diagonal", 0);
      spec.upper = params.choose("upper", 1) != 0;
      spec.sizes = spec.shape;
      break;
    case Op::Gather:
      spec.tensors.push_back(read_indices(problem, params, spec));
      break;
    case Op::Scatter:
      spec.tensors.push_back(read_indices(problem, params, spec));
      spec.tensors.front().shape = spec.sizes;
      spec.tensors.push_back({"y", type, spec.shape, TensorRole::InOut});
      return spec;
  }
  element_count(spec.sizes);  // refuses one that is too large
  spec.tensors.push_back({"y", type, spec.sizes, TensorRole::Output});
  return spec;
}

}  // namespace npusim::move
