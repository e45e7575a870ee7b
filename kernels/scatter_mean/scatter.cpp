#include "kernels/scatter_mean/scatter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/tensor_values.h"

namespace npusim::scatter_mean {
namespace {

// Indices and counts have their bytes in every run; this many take 512 MiB.
constexpr std::int64_t max_lines = std::int64_t{1} << 27;
// Generated indices hit each line of y about this often, unless dim_size is given.
constexpr std::int64_t usual_hits = 4;

std::int64_t product(const Shape& shape, std::size_t begin, std::size_t end) {
  return element_count({shape.begin() + begin, shape.begin() + end});
}

std::vector<std::int32_t> indices_in(std::span<const std::uint8_t> bytes) {
  std::vector<std::int32_t> indices(bytes.size() / sizeof(std::int32_t));
  std::copy_n(bytes.data(), indices.size() * sizeof(std::int32_t), reinterpret_cast<std::uint8_t*>(indices.data()));
  return indices;
}

void generate_indices(const Scatter& scatter, const std::string& distribution, std::span<std::uint8_t> bytes) {
  std::mt19937 random;
  const bool is_skewed = distribution == "skewed";
  const bool is_sorted = distribution == "sorted";
  for (std::int64_t line = 0; line < scatter.lines(); ++line) {
    const double draw = std::ldexp(static_cast<double>(random()), -32);
    const double share = is_skewed ? draw * draw * (draw * draw) : draw;
    const auto index = static_cast<std::int32_t>(is_sorted ? line / scatter.body % scatter.src_size * scatter.out_size /
                                                                 scatter.src_size
                                                           : static_cast<std::int64_t>(share * scatter.out_size));
    std::memcpy(&bytes[line * sizeof index], &index, sizeof index);
  }
}

// The axes of index that count: trailing axes of length 1 stand for the whole of src's.
std::size_t matched_rank(const Shape& shape, const Shape& index_shape, std::size_t dim) {
  std::size_t rank = index_shape.size();
  while (rank > dim + 1 && index_shape[rank - 1] == 1) --rank;
  if (index_shape.size() > shape.size() ||
      !std::equal(index_shape.begin(), index_shape.begin() + rank, shape.begin())) {
    throw InputError(
        fmt::format("index_shape {} is not the leading axes of shape {}", shape_text(index_shape), shape_text(shape)));
  }
  return rank;
}

std::int64_t out_size_of(const Scatter& scatter, const Problem& problem, const std::vector<std::int32_t>& indices) {
  if (const auto out = problem.inputs.find("out"); out != problem.inputs.end()) {
    const Bytes step = bytes_of(DType::Fp32, scatter.head * scatter.body * scatter.tail);
    const Bytes bytes = std::ssize(out->second);
    if (bytes > 0 && bytes % step == 0) return bytes / step;
    throw InputError(fmt::format("input 'out' has {} B, but each position along dim takes {} B", bytes, step));
  }
  if (problem.params.has("dim_size")) return problem.params.integer("dim_size");
  if (indices.empty()) return ceil_div(scatter.src_size, usual_hits);
  return std::int64_t{std::max(0, std::ranges::max(indices))} + 1;
}

void require_in_range(const std::vector<std::int32_t>& indices, const Shape& shape, std::int64_t out_size) {
  const auto bad = std::ranges::find_if(indices, [&](std::int32_t index) { return index < 0 || index >= out_size; });
  if (bad == indices.end()) return;
  Shape position = shape;
  std::int64_t rest = bad - indices.begin();
  for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) position[axis] = rest % shape[axis];
  throw InputError(fmt::format("index[{}] is {}, but y has positions 0 to {} along dim", fmt::join(position, ", "),
                               *bad, out_size - 1));
}

void require_bearable(const char* what, double lines) {
  if (lines <= max_lines) return;
  throw InputError(
      fmt::format("{} has {:.0f} lines, and the most that one run simulates is {}", what, lines, max_lines));
}

}  // namespace

std::vector<KeySpec> parameter_keys() {
  const auto extents_key = [](std::string name, std::string help, std::string default_value) {
    return KeySpec{std::move(name), KeySpec::Type::Dimensions, std::move(default_value), std::move(help), 1,
                   max_elements};
  };
  return {
      extents_key("shape", "the shape of src", "16384x128"),
      extents_key("index_shape", "the shape of index, the leading axes of src's; by default those up to dim", ""),
      axis_key("dim", "the axis that index points along; negative counts from the end of index_shape", "0"),
      integer_key(
          "dim_size",
          "y's length along dim, unless out is given; by default the largest given index plus 1, or a quarter of src's",
          1, max_lines),
      choice_key("distribution", "of generated indices; skewed sends half of them to the first sixteenth of y",
                 {"uniform", "skewed", "sorted"}, "uniform")};
}

Operands operands_of(const Problem& problem, Settings& params) {
  const Shape shape = shape_of(params, "shape");
  Shape index_shape = params.has("index_shape") ? shape_of(params, "index_shape") : shape;
  const std::size_t dim = checked_axis(params.integer("dim"), index_shape, "dim");
  if (!params.has("index_shape")) index_shape.resize(dim + 1);
  const std::size_t rank = matched_rank(shape, index_shape, dim);
  Scatter scatter{product(shape, 0, dim), shape[dim], product(shape, dim + 1, rank),
                  product(shape, rank, shape.size())};
  require_bearable("src", scatter.lines());

  // A file of the wrong size is refused later, as any other tensor's is.
  const auto given = problem.inputs.find("index");
  const bool is_given =
      given != problem.inputs.end() && std::ssize(given->second) == bytes_of(DType::Int32, scatter.lines());
  const std::vector<std::int32_t> indices = is_given ? indices_in(given->second) : std::vector<std::int32_t>{};
  scatter.out_size = out_size_of(scatter, problem, indices);
  require_in_range(indices, index_shape, scatter.out_size);
  require_bearable("y", static_cast<double>(scatter.head * scatter.body) * scatter.out_size);

  params.set("index_shape", shape_text(index_shape));
  params.set("dim_size", scatter.out_size);
  Operands operands{scatter, {"src", DType::Fp32, shape}, {"index", DType::Int32, index_shape}, shape};
  operands.index.is_control = true;
  operands.index.generate = [scatter, distribution = params.word("distribution")](std::span<std::uint8_t> bytes) {
    generate_indices(scatter, distribution, bytes);
  };
  operands.out_shape[dim] = scatter.out_size;
  element_count(operands.out_shape);  // refuses one that is too large
  return operands;
}

Expectation reference(const Scatter& scatter, const TensorBytes& inputs) {
  const std::vector<double> src = decode_values(DType::Fp32, inputs.at("src"));
  const std::vector<std::int32_t> indices = indices_in(inputs.at("index"));
  std::vector<double> sums(scatter.out_lines() * scatter.tail);
  if (inputs.contains("out")) sums = decode_values(DType::Fp32, inputs.at("out"));
  // Cores add in no fixed order, so the tolerance follows from the terms' magnitudes alone.
  std::vector<double> magnitudes(sums.size());
  std::ranges::transform(sums, magnitudes.begin(), [](double value) { return std::abs(value); });
  std::vector<std::int64_t> counts(scatter.out_lines());
  for (std::int64_t line = 0; line < scatter.lines(); ++line) {
    const std::int64_t target = scatter.out_line(line, indices[line]);
    ++counts[target];
    for (std::int64_t i = 0; i < scatter.tail; ++i) {
      sums[target * scatter.tail + i] += src[line * scatter.tail + i];
      magnitudes[target * scatter.tail + i] += std::abs(src[line * scatter.tail + i]);
    }
  }
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    sums[i] /= static_cast<double>(std::max<std::int64_t>(1, counts[i / scatter.tail]));
    magnitudes[i] =
        std::isfinite(magnitudes[i]) ? magnitudes[i] * epsilon_of(DType::Fp32) / 2 + smallest_of(DType::Fp32) : 0;
  }
  return {.tensor = "y",
          .values = std::move(sums),
          .relative = 2 * epsilon_of(DType::Fp32),
          .absolute_by_element = std::move(magnitudes)};
}

}  // namespace npusim::scatter_mean
