#include "kernels/common/vector_planning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "ascendc/device_entry.h"
#include "base/error.h"
#include "kernels/common/combine.h"
#include "kernels/tensor_values.h"

namespace npusim {

std::vector<DType> all_dtypes(DType first) {
  std::vector<DType> types = {first};
  for (std::size_t i = 0; i < index_of(DType::Int4); ++i) {
    if (i != index_of(first)) types.push_back(static_cast<DType>(i));
  }
  return types;
}

KeySpec shape_key(std::string name, std::string help, std::string default_value) {
  return {.name = std::move(name),
          .type = KeySpec::Type::Dimensions,
          .default_value = std::move(default_value),
          .help = std::move(help),
          .max = max_elements,
          .choices = {"scalar"}};
}

KeySpec axis_key(std::string name, std::string help, std::string default_value) {
  constexpr auto rank = static_cast<std::int64_t>(max_rank);
  return integer_key(std::move(name), std::move(help), -rank, rank - 1, std::move(default_value));
}

KeySpec axes_key(std::string name, std::string help) {
  KeySpec key = axis_key(std::move(name), std::move(help), "");
  key.type = KeySpec::Type::List;
  return key;
}

KeySpec buffers_key() { return integer_key("buffers", "copies of each tile in UB; 2 is double buffering", 1, 4); }

Shape shape_of(const Settings& params, std::string_view key) {
  if (params.word(key) == "scalar") return {};
  Shape shape = params.shape(key);
  element_count(shape);  // refuses one that is too large
  return shape;
}

std::size_t checked_axis(std::int64_t axis, const Shape& shape, std::string_view key) {
  const std::int64_t rank = std::max<std::int64_t>(std::ssize(shape), 1);
  if (axis < -rank || axis >= rank) {
    throw InputError(fmt::format("parameter '{}' names axis {}, but shape {} has axes {} to {}", key, axis,
                                 shape.empty() ? "scalar" : shape_text(shape), -rank, rank - 1));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

AroundAxis around_axis(const Shape& shape, std::size_t axis) {
  AroundAxis view;
  for (std::size_t i = 0; i < shape.size(); ++i)
    (i < axis ? view.outer : i > axis ? view.inner : view.length) *= shape[i];
  return view;
}

std::int64_t cores_worth_using(const Machine& machine, Bytes traffic) {
  // On n cores the last block ends after n starts and 1/n of the work, which is least when the two are equal.
  // A core that waits for HBM moves about half of what its port can.
  return std::clamp<std::int64_t>(std::llround(std::sqrt(2.0 * traffic / block_worth_bytes)), 1, machine.vector_cores);
}

void require_fit(const Machine& machine, const UbLayout& layout, std::string_view advice) {
  require_fit(machine, Space::Ub,
              {{"input", layout.input.bytes(), layout.input_slots},
               {"scratch", layout.scratch.bytes()},
               {"output", layout.output.bytes(), layout.output_slots}},
              advice);
}

std::int64_t largest_that_fits(std::int64_t limit, const std::function<bool(std::int64_t)>& fits) {
  std::int64_t low = 1;
  for (std::int64_t high = std::min(limit, most_tile_elements); low < high;) {
    const std::int64_t middle = (low + high + 1) / 2;
    if (fits(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

Launch vector_launch(std::string name, std::int64_t blocks, KernelEntry body, SourceLine line) {
  return {.name = std::move(name), .blocks = blocks, .vector = device_entry(std::move(body), line)};
}

Cycles least_vector_cycles(const Machine& machine, std::int64_t blocks, Bytes loaded, Bytes stored) {
  const std::int64_t cores = std::min(blocks, machine.vector_cores);
  return least_cycles_for(machine, {{Path::GmToUb, loaded, cores}, {Path::UbToGm, stored, cores}});
}

std::vector<std::uint64_t> decode_integers(DType type, std::span<const std::uint8_t> bytes) {
  const auto size = static_cast<std::size_t>(bytes_of(type));
  std::vector<std::uint64_t> values(bytes.size() / size);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::memcpy(&values[i], &bytes[i * size], size);
    values[i] = extended(type, values[i]);
  }
  return values;
}

std::vector<std::uint8_t> encode_integers(DType type, std::span<const std::uint64_t> values) {
  const auto size = static_cast<std::size_t>(bytes_of(type));
  std::vector<std::uint8_t> bytes(values.size() * size);
  for (std::size_t i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * size], &values[i], size);
  return bytes;
}

Expectation exactly(std::string tensor, DType type, std::vector<std::uint8_t> bytes) {
  if (is_floating(type)) return {std::move(tensor), decode_values(type, bytes)};
  return {.tensor = std::move(tensor), .exact_bytes = std::move(bytes)};
}

std::uint64_t bits_of_value(DType type, double value) {
  std::vector<std::uint8_t> bytes(bytes_of(type));
  encode_values(type, {&value, 1}, bytes);
  return decode_integers(type, bytes).front();
}

double smallest_of(DType type) { return type == DType::Fp16 ? 0x1p-24 : 0x1p-126; }

}  // namespace npusim
