#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "kernels/common/box.h"
#include "kernels/common/vector_planning.h"
#include "kernels/common/work_split.h"
#include "kernels/transpose/schedule.h"

namespace npusim::transpose {
namespace {

KernelInfo describe() {
  return {.name = "transpose",
          .summary = "y = x with its axes permuted",
          .dtypes = all_dtypes(DType::Fp16),
          .params = {shape_key("shape", "the shape of x", "4096x4096"),
                     axes_key("perm", "the axis of x that each axis of y is; default all, reversed")},
          .tiling_keys = {blocks_key(),
                          choice_key("method", "dma if the last axis stays last, matrix if not, or gather for either",
                                     {method_names.begin(), method_names.end()}),
                          integer_key("tile_in", "consecutive elements of x in a tile", 1, most_tile_elements),
                          integer_key("tile_out", "consecutive elements of y in a tile", 1, most_tile_elements),
                          buffers_key()}};
}

// Completes `params` too.
std::vector<std::size_t> perm_of(const Shape& shape, Settings& params) {
  const std::size_t rank = std::max<std::size_t>(shape.size(), 1);
  if (!params.has("perm")) {
    std::vector<std::int64_t> reversed;
    for (std::size_t axis = rank; axis-- > 0;) reversed.push_back(static_cast<std::int64_t>(axis));
    params.set("perm", list_text(reversed));
  }
  std::vector<std::size_t> perm;
  for (const std::int64_t given : params.list("perm")) {
    const std::size_t axis = checked_axis(given, shape, "perm");
    if (std::ranges::find(perm, axis) != perm.end()) {
      throw InputError(fmt::format("parameter 'perm' is {}, which names axis {} twice", params.word("perm"), axis));
    }
    perm.push_back(axis);
  }
  if (perm.size() != rank) {
    throw InputError(fmt::format("parameter 'perm' is {}, but must name all {} axes of shape {}", params.word("perm"),
                                 rank, params.word("shape")));
  }
  perm.resize(shape.size());
  return perm;
}

Method direct_method(const Permutation& problem) { return problem.keeps_last_axis() ? Method::Dma : Method::Matrix; }

// Short or ragged bursts cost more than a gather does.
Method default_method(const Permutation& problem) {
  constexpr Bytes short_bytes = gm_line_bytes / 4;
  const Schedule direct = make_schedule(problem, {direct_method(problem), gm_line_bytes, gm_line_bytes});
  if (direct.method == Method::Matrix) {
    return bytes_of(problem.unit, std::min(direct.in.run, direct.out.run)) >= short_bytes ? Method::Matrix
                                                                                          : Method::Gather;
  }
  const Bytes burst = bytes_of(problem.unit, problem.lengths.back());
  const bool is_long = burst >= (burst % block_bytes == 0 ? short_bytes : 2 * gm_line_bytes);
  return is_long || problem.lengths.size() == 1 ? Method::Dma : Method::Gather;
}

Method method_of(const Permutation& problem, const Settings& tiling) {
  if (!tiling.has("method")) return default_method(problem);
  const auto method =
      static_cast<Method>(std::ranges::find(method_names, tiling.word("method")) - method_names.begin());
  if (method == Method::Gather || method == direct_method(problem)) return method;
  throw TilingError(fmt::format("method={} cannot do a permutation that {} the last axis; use {} or gather",
                                tiling.word("method"), problem.keeps_last_axis() ? "keeps" : "moves",
                                method_names[index_of(direct_method(problem))]));
}

// Doubles the runs that were not given, in turn, while the tile fits and each block still gets a few.
TileChoice choose_tile(const Problem& problem, const Permutation& simple, Settings& tiling, std::int64_t blocks) {
  constexpr std::int64_t tiles_per_block = 4;
  constexpr Bytes least_bytes = 8 * kibibyte;
  constexpr Bytes most_bytes = 32 * kibibyte;
  const Bytes element = bytes_of(problem.dtype);
  const Bytes total = bytes_of(simple.unit, element_count(simple.lengths));
  const Bytes wanted = std::clamp(total / blocks / tiles_per_block, least_bytes, most_bytes);
  TileChoice choice{.method = method_of(simple, tiling),
                    .in_run = element * tiling.integer_or("tile_in", 1),
                    .out_run = element * tiling.integer_or("tile_out", 1),
                    .buffers = tiling.choose("buffers", 2)};
  const auto try_doubling = [&](Bytes TileChoice::* run, const char* key) {
    if (tiling.has(key) || choice.*run >= std::min(total, most_bytes)) return false;
    TileChoice larger = choice;
    larger.*run *= 2;
    const Schedule schedule = make_schedule(simple, larger);
    if (schedule.ub.bytes() > problem.machine.ub_bytes) return false;
    if (bytes_of(simple.unit, element_count(schedule.extents)) > wanted) return false;
    choice = larger;
    return true;
  };
  for (bool grew = true; grew;) {
    grew = try_doubling(&TileChoice::out_run, "tile_out");
    grew = try_doubling(&TileChoice::in_run, "tile_in") || grew;
  }
  tiling.set("method", std::string(method_names[index_of(choice.method)]));
  tiling.set("tile_in", choice.in_run / element);
  tiling.set("tile_out", choice.out_run / element);
  return choice;
}

FactGroup facts_of(const Schedule& schedule) {
  const Permutation& problem = schedule.problem;
  FactGroup group{.name = "transpose"};
  group.facts.set("unit_bytes", bytes_of(problem.unit));
  group.facts.set("simplified_shape", shape_text(problem.lengths));
  group.facts.set("simplified_perm", list_text({problem.perm.begin(), problem.perm.end()}));
  group.facts.set("tile", shape_text(schedule.extents));
  group.facts.set("tiles", schedule.tiles);
  group.facts.set("load_burst_bytes", bytes_of(problem.unit, schedule.in.run));
  group.facts.set("store_burst_bytes", bytes_of(problem.unit, schedule.out.run));
  group.facts.set("ub_bytes", schedule.ub.bytes());
  return group;
}

// `view` is x along the axes of y.
Expectation reference(DType type, const Axes& view, const TensorBytes& inputs) {
  const std::span<const std::uint8_t> x = inputs.at("x");
  const Bytes element = bytes_of(type);
  std::vector<std::uint8_t> y(x.size());
  for (std::int64_t i = 0; i < std::ssize(x) / element; ++i)
    std::memcpy(&y[i * element], &x[offset_of(view, i) * element], element);
  return exactly("y", type, std::move(y));
}

class Transpose final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    const DType type = problem.dtype;
    Plan plan{.params = problem.params, .tiling = std::move(tiling)};
    const Shape shape = shape_of(plan.params, "shape");
    const std::vector<std::size_t> perm = perm_of(shape, plan.params);
    const Permutation simple = simplify(shape, perm, type);
    const Bytes bytes = bytes_of(type, element_count(shape));
    std::int64_t blocks = plan.tiling.integer_or("blocks", cores_worth_using(problem.machine, 2 * bytes));
    const Schedule schedule = make_schedule(simple, choose_tile(problem, simple, plan.tiling, blocks));
    require_fit(problem.machine, schedule.ub, "lower tile_in, tile_out or buffers");
    require_few_tiles(schedule.tiles, "tile_in or tile_out");
    blocks = plan.tiling.choose("blocks", fewest_blocks(schedule.tiles, blocks));

    Axes view;
    Shape permuted;
    for (const std::size_t axis : perm) {
      view.push_back(dense_axes(shape)[axis]);
      permuted.push_back(shape[axis]);
    }
    plan.tensors = {{"x", type, shape}, {"y", type, permuted, TensorRole::Output}};
    plan.launches = {
        vector_launch("transpose", blocks, [schedule](KernelArguments arguments) { run_block(schedule, arguments); })};
    plan.reference = [type, view](const TensorBytes& inputs) { return std::vector{reference(type, view, inputs)}; };
    plan.details = {facts_of(schedule)};
    plan.least_cycles = least_vector_cycles(problem.machine, blocks, bytes, bytes);
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    const Shape shape = shape_of(params, "shape");
    const Permutation simple = simplify(shape, perm_of(shape, params), problem.dtype);
    const std::int64_t count = std::max<std::int64_t>(1, element_count(shape));
    const std::vector<std::int64_t> runs = doublings(elements_in(gm_line_bytes / 8, problem.dtype),
                                                     std::min(count, elements_in(32 * kibibyte, problem.dtype)));
    return {blocks_axis(ceil_div(bytes_of(problem.dtype, count), gm_line_bytes), problem.machine.vector_cores),
            {"method", {std::string(method_names[index_of(direct_method(simple))]), "gather"}},
            integer_axis("tile_in", runs),
            integer_axis("tile_out", runs),
            integer_axis("buffers", {2, 3})};
  }

 private:
  KernelInfo info_ = describe();
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<Transpose>(); }

}  // namespace npusim::transpose
