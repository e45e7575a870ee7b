#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "kernels/common/vector_planning.h"
#include "kernels/common/work_split.h"
#include "kernels/elementwise/schedule.h"
#include "kernels/tensor_values.h"

namespace npusim::elementwise {
namespace {

KernelInfo describe() {
  std::vector<std::string> ops;
  for (const Operation& operation : operations()) ops.emplace_back(operation.name);
  std::vector<std::string> types;
  for (const DType type : all_dtypes(DType::Fp16)) types.emplace_back(name_of(type));
  return {.name = "elementwise",
          .summary = "z = op(x, y), element by element, with broadcasting",
          .dtypes = all_dtypes(DType::Fp16),
          .params = {choice_key("op", "the operation", ops, "add"),
                     shape_key("shape", "the shape of x", "4096x4096"),
                     shape_key("shape2", "the shape of y, or the one that copy broadcasts x with; default shape"),
                     choice_key("to", "the type that cast gives; default fp32, or fp16 from fp32", types),
                     {.name = "value", .type = KeySpec::Type::Real, .help = "what fill writes; default 0"}},
          .tiling_keys = {blocks_key(), integer_key("tile", "elements of z in a tile", 1, most_tile_elements),
                          buffers_key(), flag_key("l2_bypass", "read the inputs past L2; default 0"),
                          flag_key("ub_skew", "place the buffers so as to avoid bank conflicts; default 1")}};
}

double value_as(DType type, double value) {
  std::vector<std::uint8_t> bytes(bytes_of(type));
  encode_values(type, {&value, 1}, bytes);
  return decode_values(type, bytes).front();
}

// Completes `params` too.
Spec spec_of(DType dtype, Settings& params) {
  const Operation& operation = *std::ranges::find(operations(), params.word("op"), &Operation::name);
  const Op op = operation.op;
  const auto only_if = [&](bool applies, const char* key) {
    if (applies || !params.has(key)) return;
    throw InputError(fmt::format("parameter '{}' means nothing to op={}; leave it out", key, operation.name));
  };
  only_if(operation.inputs == 2 || op == Op::Copy, "shape2");
  only_if(op == Op::Cast, "to");
  only_if(op == Op::Fill, "value");
  if (!is_floating(dtype) && operation.precision != Precision::AnyType) {
    throw InputError(fmt::format("op={} takes fp16, bf16 or fp32, not {}", operation.name, name_of(dtype)));
  }
  if (dtype == DType::Bool && op < Op::Cast && op != Op::Maximum && op != Op::Minimum) {
    throw InputError(fmt::format("op={} does not take bool; maximum is its or, and minimum its and", operation.name));
  }

  if (operation.inputs == 2 && !params.has("shape2")) params.set("shape2", params.word("shape"));
  if (op == Op::Cast && !params.has("to")) params.set("to", dtype == DType::Fp32 ? "fp16" : "fp32");
  if (op == Op::Fill && !params.has("value")) params.set("value", 0.0);
  const Shape x = shape_of(params, "shape");
  const Shape y = params.has("shape2") ? shape_of(params, "shape2") : x;
  Spec spec{.op = op,
            .input_type = dtype,
            .output_type = op == Op::Cast ? *parse_dtype(params.word("to"))
                           : compares(op) ? DType::Bool
                                          : dtype,
            .input_shapes = {x, y},
            .output_shape = broadcast_shape(x, y),
            .fill_value = op == Op::Fill ? params.real("value") : 0};
  spec.input_shapes.resize(operation.inputs);
  if (dtype == DType::Bool && spec.fill_value != 0) spec.fill_value = 1;
  const double stored = value_as(dtype, spec.fill_value);
  // A parameter is a double, which holds no larger integer exactly.
  if (is_floating(dtype) ? !std::isfinite(stored) : stored != spec.fill_value || std::abs(stored) >= 0x1p53)
    throw InputError(
        fmt::format("parameter 'value' is {}, which fill cannot write as {}", spec.fill_value, name_of(dtype)));
  return spec;
}

std::vector<TensorSpec> tensors_of(const Spec& spec) {
  std::vector<TensorSpec> tensors;
  for (const Shape& shape : spec.input_shapes) tensors.push_back({tensors.empty() ? "x" : "y", spec.input_type, shape});
  if (spec.op == Op::Log || spec.op == Op::Sqrt || spec.op == Op::Rsqrt || spec.op == Op::Pow) {
    // Half of the usual random values would give NaN, and so check little.
    tensors.front().generate = [type = spec.input_type](std::span<std::uint8_t> bytes) {
      fill_random(type, bytes, "x", 0, 4);
    };
  }
  tensors.push_back({"z", spec.output_type, spec.output_shape, TensorRole::Output});
  return tensors;
}

Bytes input_bytes(const Spec& spec) {
  Bytes bytes = 0;
  for (const Shape& shape : spec.input_shapes) bytes += bytes_of(spec.input_type, element_count(shape));
  return element_count(spec.output_shape) > 0 ? bytes : 0;
}

bool uses_scalar_unit(const Schedule& schedule) {
  return runs_on_scalar_unit(schedule.op, schedule.work_type) || schedule.narrow.uses_scalar_unit();
}

std::int64_t default_blocks(const Spec& spec, const Machine& machine) {
  // The scalar unit spends as long on an element as a transfer does on this many bytes.
  constexpr Bytes scalar_element_bytes = 2048;
  const std::int64_t count = element_count(spec.output_shape);
  return cores_worth_using(machine, uses_scalar_unit(make_schedule(spec, {}, machine))
                                        ? count * scalar_element_bytes
                                        : input_bytes(spec) + bytes_of(spec.output_type, count));
}

// A few tiles for each block, so that its loads, arithmetic and stores overlap, unless that would make them tiny.
std::int64_t default_tile(const Spec& spec, TileChoice choice, std::int64_t blocks, const Machine& machine) {
  constexpr std::int64_t tiles_per_block = 4;
  constexpr Bytes least_bytes = 8 * kibibyte;
  constexpr Bytes most_bytes = 32 * kibibyte;
  const DType wider = bits_of(spec.input_type) > bits_of(spec.output_type) ? spec.input_type : spec.output_type;
  const std::int64_t line = elements_in(gm_line_bytes, spec.output_type);
  const std::int64_t share = round_up(ceil_div(element_count(spec.output_shape), blocks), line);
  const std::int64_t wanted =
      std::clamp(ceil_div(share, tiles_per_block), elements_in(least_bytes, wider), elements_in(most_bytes, wider));
  // Fewer elements can need more room, when they change how an input is expanded.
  for (std::int64_t lines = ceil_div(wanted, line); lines > 0; --lines) {
    choice.elements = even_piece(share, lines * line, line);
    if (make_schedule(spec, choice, machine).ub.bytes() <= machine.ub_bytes) break;
  }
  return choice.elements;
}

FactGroup facts_of(const Schedule& schedule) {
  constexpr std::array<const char*, 4> expansion_names = {"none", "columns", "rows", "gather"};
  FactGroup group{.name = "elementwise"};
  group.facts.set("work_type", std::string(name_of(schedule.work_type)));
  group.facts.set("unit", uses_scalar_unit(schedule) ? "scalar" : "vector");
  group.facts.set("tile_elements", schedule.tile_elements());
  for (std::size_t i = 0; i < schedule.inputs.size(); ++i) {
    group.facts.set(i == 0 ? "x_expansion" : "y_expansion", expansion_names[index_of(schedule.inputs[i].expansion)]);
  }
  group.facts.set("ub_bytes", schedule.ub.bytes());
  return group;
}

class Elementwise final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    const Machine& machine = problem.machine;
    Plan plan{.params = problem.params};
    const Spec spec = spec_of(problem.dtype, plan.params);
    const std::int64_t count = element_count(spec.output_shape);

    std::int64_t blocks = default_blocks(spec, machine);
    if (tiling.has("tile")) blocks = std::clamp<std::int64_t>(ceil_div(count, tiling.integer("tile")), 1, blocks);
    blocks = tiling.choose("blocks", blocks);
    TileChoice choice{.buffers = tiling.integer_or("buffers", 2), .skew = tiling.choose("ub_skew", 1) != 0};
    choice.elements = tiling.has("tile") ? tiling.integer("tile") : default_tile(spec, choice, blocks, machine);
    if (!tiling.has("buffers") && make_schedule(spec, choice, machine).ub.bytes() > machine.ub_bytes)
      choice.buffers = 1;
    tiling.set("tile", choice.elements);
    tiling.set("buffers", choice.buffers);
    Schedule schedule = make_schedule(spec, choice, machine);
    schedule.bypass_l2 = tiling.choose("l2_bypass", 0) != 0;
    require_fit(machine, schedule.ub, "lower tile or buffers");
    require_few_tiles(ceil_div(schedule.steps, schedule.tile_steps), "tile");

    plan.tiling = std::move(tiling);
    plan.tensors = tensors_of(spec);
    plan.launches = {vector_launch("elementwise", blocks,
                                   [schedule](KernelArguments arguments) { run_block(schedule, arguments); })};
    plan.reference = [spec](const TensorBytes& inputs) { return std::vector{reference(spec, inputs)}; };
    plan.flops = spec.op < Op::Cast ? static_cast<double>(count) : 0;
    plan.details = {facts_of(schedule)};
    plan.least_cycles = least_vector_cycles(machine, blocks, input_bytes(spec), bytes_of(spec.output_type, count));
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    const Spec spec = spec_of(problem.dtype, params);
    const std::int64_t count = std::max<std::int64_t>(1, element_count(spec.output_shape));
    const std::int64_t line = elements_in(gm_line_bytes, spec.output_type);
    const std::int64_t largest =
        std::min(round_up(count, line), elements_in(problem.machine.ub_bytes / 3, spec.input_type));
    return {blocks_axis(ceil_div(count, line), problem.machine.vector_cores),
            integer_axis("tile", doublings(std::max(line, round_down(largest / 32, line)), largest)),
            integer_axis("buffers", {1, 2, 3}), integer_axis("l2_bypass", {0, 1}), integer_axis("ub_skew", {0, 1})};
  }

 private:
  KernelInfo info_ = describe();
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel() { return std::make_shared<Elementwise>(); }

}  // namespace npusim::elementwise
