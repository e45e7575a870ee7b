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
  return {
      .name = "elementwise",
      .summary = "z = op(x, y), element by element, with broadcasting",
      .dtypes = all_dtypes(DType::Fp16),
      .params = {choice_key("op", "the operation", ops, "add"),
                 shape_key("shape", "the shape of x", "4096x4096"),
                 shape_key("shape2", "the shape of y, of cos and sin, or that copy broadcasts x with; default shape"),
                 shape_key("shape3", "the shape of where's condition; default shape"),
                 choice_key("dtype2", "the type of y, or of cos and sin; default that of x", types),
                 choice_key("to", "the type of z; default that of x, but for cast fp32, or fp16 from fp32", types),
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

// Mixed types meet in fp32 if any is floating, else in a signed integer that holds them all.
DType promoted(std::initializer_list<DType> types) {
  if (std::ranges::count(types, *types.begin()) == std::ssize(types)) return *types.begin();
  if (std::ranges::any_of(types, is_floating)) return DType::Fp32;
  if (std::ranges::count(types, DType::Uint64) > 0) throw InputError("uint64 mixes with no other integer type");
  const auto is_wide = [](DType type) { return type == DType::Uint32 || type == DType::Int64; };
  return std::ranges::any_of(types, is_wide) ? DType::Int64 : DType::Int32;
}

void read_types(const Operation& operation, DType dtype, const Settings& params, Spec& spec) {
  const Op op = operation.op;
  const DType second = params.has("dtype2") ? *parse_dtype(params.word("dtype2")) : dtype;
  spec.output_type = params.has("to") ? *parse_dtype(params.word("to")) : compares(op) ? DType::Bool : dtype;
  spec.common_type = op == Op::Cast ? dtype : promoted({dtype, second, compares(op) ? dtype : spec.output_type});
  if (!is_floating(spec.common_type) && operation.precision != Precision::AnyType) {
    throw InputError(fmt::format("op={} takes fp16, bf16 or fp32, not {}", operation.name, name_of(dtype)));
  }
  if (spec.common_type == DType::Bool && op < Op::Where && op != Op::Maximum && op != Op::Minimum) {
    throw InputError(fmt::format("op={} does not take bool; maximum is its or, and minimum its and", operation.name));
  }
  if (op != Op::Cast && !compares(op) && spec.common_type != spec.output_type && !is_floating(spec.output_type) &&
      (is_floating(spec.common_type) || spec.output_type == DType::Bool)) {
    throw InputError(fmt::format("op={} computes in {}, and cannot give {}; set 'to'", operation.name,
                                 name_of(spec.common_type), name_of(spec.output_type)));
  }
  spec.inputs = {{"x", dtype},
                 {rotates(op) ? "cos" : "y", second},
                 {rotates(op) ? "sin" : "condition", rotates(op) ? second : DType::Bool}};
}

// Completes `params` too.
Spec spec_of(DType dtype, Settings& params) {
  const Operation& operation = *std::ranges::find(operations(), params.word("op"), &Operation::name);
  const Op op = operation.op;
  const auto only_if = [&](bool applies, const char* key) {
    if (applies || !params.has(key)) return;
    throw InputError(fmt::format("parameter '{}' means nothing to op={}; leave it out", key, operation.name));
  };
  only_if(operation.inputs >= 2 || op == Op::Copy, "shape2");
  only_if(op == Op::Where, "shape3");
  only_if(operation.inputs >= 2 && op != Op::Where, "dtype2");
  only_if(op < Op::Less || op == Op::Cast, "to");
  only_if(op == Op::Fill, "value");
  if (operation.inputs >= 2 && !params.has("shape2")) params.set("shape2", params.word("shape"));
  if (op == Op::Where && !params.has("shape3")) params.set("shape3", params.word("shape"));
  if (op == Op::Cast && !params.has("to")) params.set("to", dtype == DType::Fp32 ? "fp16" : "fp32");
  if (op == Op::Fill && !params.has("value")) params.set("value", 0.0);

  Spec spec{.op = op, .fill_value = op == Op::Fill ? params.real("value") : 0};
  read_types(operation, dtype, params, spec);
  const Shape x = spec.inputs[0].shape = shape_of(params, "shape");
  const Shape y = spec.inputs[1].shape = params.has("shape2") ? shape_of(params, "shape2") : x;
  spec.inputs[2].shape = op == Op::Where ? shape_of(params, "shape3") : y;
  spec.output_shape = broadcast_shape(broadcast_shape(x, y), spec.inputs[2].shape);
  spec.inputs.resize(operation.inputs);
  if (rotates(op) && (x.empty() || y.empty() || x.back() != y.back() || x.back() % 2 != 0))
    throw InputError(fmt::format("op={} needs shape and shape2 to end in one even length", operation.name));
  if (dtype == DType::Bool && spec.fill_value != 0) spec.fill_value = 1;
  const double stored = value_as(dtype, spec.fill_value);
  // A parameter is a double, which holds no larger integer exactly.
  if (is_floating(dtype) ? !std::isfinite(stored) : stored != spec.fill_value || std::abs(stored) >= 0x1p53)
    throw InputError(
        fmt::format("parameter 'value' is {}, which fill cannot write as {}", spec.fill_value, name_of(dtype)));
  return spec;
}

std::vector<TensorSpec> tensors_of(const Spec& spec) {
  std::vector<TensorSpec> tensors = spec.inputs;
  if (spec.op == Op::Log || spec.op == Op::Sqrt || spec.op == Op::Rsqrt || spec.op == Op::Pow) {
    // Half of the usual random values would give NaN, and so check little.
    tensors.front().generate = [type = tensors.front().dtype](std::span<std::uint8_t> bytes) {
      fill_random(type, bytes, "x", 0, 4);
    };
  }
  tensors.push_back({"z", spec.output_type, spec.output_shape, TensorRole::Output});
  return tensors;
}

void require_small_angles(const Spec& spec, const Problem& problem) {
  if ((spec.op != Op::Sin && spec.op != Op::Cos) || !problem.inputs.contains("x")) return;
  for (const double x : decode_values(problem.dtype, problem.inputs.at("x"))) {
    if (std::isfinite(x) && std::abs(x) > largest_angle)
      throw InputError(fmt::format("x holds the angle {}; the limit of sin and cos is {}", x, largest_angle));
  }
}

Bytes input_bytes(const Spec& spec) {
  Bytes bytes = 0;
  for (const TensorSpec& input : spec.inputs) bytes += input.bytes();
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
  const DType wider = bits_of(spec.common_type) > bits_of(spec.output_type) ? spec.common_type : spec.output_type;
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

FactGroup facts_of(const Spec& spec, const Schedule& schedule) {
  constexpr std::array<const char*, 4> expansion_names = {"none", "columns", "rows", "gather"};
  FactGroup group{.name = "elementwise"};
  group.facts.set("work_type", std::string(name_of(schedule.work_type)));
  group.facts.set("unit", uses_scalar_unit(schedule) ? "scalar" : "vector");
  group.facts.set("tile_elements", schedule.tile_elements());
  for (std::size_t i = 0; i < schedule.inputs.size(); ++i) {
    group.facts.set(spec.inputs[i].name + "_expansion", expansion_names[index_of(schedule.inputs[i].expansion)]);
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
    require_small_angles(spec, problem);
    plan.launches = {vector_launch("elementwise", blocks,
                                   [schedule](KernelArguments arguments) { run_block(schedule, arguments); })};
    plan.reference = [spec](const TensorBytes& inputs) { return std::vector{reference(spec, inputs)}; };
    plan.flops = spec.op < Op::Cast ? static_cast<double>(count) : 0;
    plan.details = {facts_of(spec, schedule)};
    plan.least_cycles = least_vector_cycles(machine, blocks, input_bytes(spec), bytes_of(spec.output_type, count));
    return plan;
  }

  TilingSpace tiling_space(const Problem& problem) const override {
    Settings params = problem.params;
    const Spec spec = spec_of(problem.dtype, params);
    const std::int64_t count = std::max<std::int64_t>(1, element_count(spec.output_shape));
    const std::int64_t line = elements_in(gm_line_bytes, spec.output_type);
    const std::int64_t largest =
        std::min(round_up(count, line), elements_in(problem.machine.ub_bytes / 3, spec.common_type));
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
