#include "kernels/elementwise/schedule.h"

#include <algorithm>

#include "kernels/common/vector_planning.h"
#include "sim/config/timing.h"

namespace npusim::elementwise {
namespace {

// Views of the output and then of each input, without unit axes, and with neighbours joined where all views allow.
std::vector<Axes> merged_views(const Spec& spec) {
  std::vector<Axes> views = {dense_axes(spec.output_shape)};
  const std::int64_t count = element_count(spec.output_shape);
  if (count <= 1) return {spec.inputs.size() + 1, Axes{{count, 1}}};
  for (const TensorSpec& input : spec.inputs) views.push_back(broadcast_view(input.shape, spec.output_shape));
  std::vector<Axes> merged(views.size());
  for (std::size_t axis = 0; axis < spec.output_shape.size(); ++axis) {
    if (spec.output_shape[axis] == 1) continue;
    bool joins = !merged.front().empty();
    for (std::size_t i = 0; joins && i < views.size(); ++i) {
      joins = merged[i].back().stride == views[i][axis].length * views[i][axis].stride;
    }
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (!joins) merged[i].emplace_back();
      merged[i].back() = {merged[i].back().length * views[i][axis].length, views[i][axis].stride};
    }
  }
  return merged;
}

// `where` works on the bits, as integers.
DType held_as(Op op, DType type) {
  if (op != Op::Where) return type;
  return bits_of(type) == 8 ? DType::Int8 : bits_of(type) == 64 ? DType::Int64 : work_type_of(op, type);
}

// Copy, Brcb and Gather have no 8-bit forms.
DType expandable(DType type) { return bits_of(type) == 8 ? DType::Fp16 : type; }

void choose_expansion(InputSchedule& input, DType type) {
  Axes axes = input.tile;
  std::erase_if(axes, [](const Axis& axis) { return axis.length == 1; });
  const auto broadcasts = std::ranges::count(axes, 0, &Axis::stride);
  if (broadcasts == 0) return;
  const bool is_one_value = broadcasts == std::ssize(axes);
  input.row = is_one_value ? size_of(axes) : axes.back().length;
  const bool has_aligned_rows = axes.size() == 2 && block_padded(input.row, type) == input.row;
  if (bits_of(type) == 64 || !(is_one_value || has_aligned_rows)) {
    input.expansion = Expansion::Gather;
  } else {
    input.expansion = axes.back().stride == 0 ? Expansion::Columns : Expansion::Rows;
  }
}

void cut_tiles(Schedule& schedule, const Spec& spec, std::int64_t elements) {
  const std::int64_t period = std::max<std::int64_t>(schedule.rotation_period, 1);
  elements = std::max(period, round_down(elements, period));
  const std::vector<Axes> views = merged_views(spec);
  const auto cut = std::ranges::find_if(views.front(), [&](const Axis& axis) { return axis.stride <= elements; });
  const auto cut_index = cut - views.front().begin();
  schedule.axis_length = cut->length;
  schedule.step_elements = cut->stride;
  schedule.steps = element_count(spec.output_shape) / cut->stride;
  schedule.tile_steps = std::max<std::int64_t>(1, std::min(cut->length, elements / cut->stride));
  if (cut->stride == 1)
    schedule.grain = round_up(std::min(elements, elements_in(gm_line_bytes, spec.output_type)), period);

  for (auto view = views.begin() + 1; view != views.end(); ++view) {
    InputSchedule input{.type = held_as(spec.op, spec.inputs[schedule.inputs.size()].dtype),
                        .outer = {view->begin(), view->begin() + cut_index},
                        .tile = {view->begin() + cut_index, view->end()},
                        .step_elements = 1};
    input.tile.front().length = schedule.tile_steps;
    for (std::size_t i = 1; i < input.tile.size(); ++i) {
      if (input.tile[i].stride != 0) input.step_elements *= input.tile[i].length;
    }
    choose_expansion(input, expandable(schedule.work_type));
    schedule.inputs.push_back(std::move(input));
  }
}

void place_input(Schedule& schedule, InputSchedule& input, bool skewed) {
  UbRegion& scratch = schedule.ub.scratch;
  const std::int64_t loaded = input.step_elements * (input.tile.front().stride != 0 ? schedule.tile_steps : 1);
  input.loaded = schedule.ub.input.take(bytes_of(input.type, round_up(loaded, 8)), skewed);
  if (schedule.widens(input)) input.widened = scratch.take(bytes_of(schedule.work_type, round_up(loaded, 8)), skewed);
  if (input.expansion == Expansion::None) return;
  input.expanded = scratch.take(bytes_of(schedule.work_type, schedule.tile_elements()), skewed);
  if (input.expansion == Expansion::Columns) input.table = scratch.take(round_up(loaded, 8) * block_bytes);
  if (input.expansion == Expansion::Gather) {
    input.table = scratch.take(schedule.tile_elements() * std::max<Bytes>(4, bytes_of(schedule.work_type)));
  }
}

void place_buffers(Schedule& schedule, bool skew) {
  UbRegion& scratch = schedule.ub.scratch;
  const std::int64_t count = schedule.tile_elements();
  const Bytes work_bytes = bytes_of(schedule.work_type, count);
  Bytes between_types = schedule.narrow.temporary_bytes(count);
  for (std::size_t i = 0; i < schedule.inputs.size(); ++i) {
    InputSchedule& input = schedule.inputs[i];
    place_input(schedule, input, skew && i == 1);
    between_types = std::max(between_types, input.widen.temporary_bytes(round_up(count, 8)));
    // Tables are built in the same place, before the first tile.
    if (input.expansion != Expansion::Gather && !rotates(schedule.op)) continue;
    between_types = std::max(between_types, 2 * round_up(std::max(work_bytes, 4 * count), block_bytes));
  }
  schedule.between_types = scratch.take(between_types);
  schedule.ub.output.take(bytes_of(schedule.output_type, count));
  if (schedule.op >= Op::Cast) return;

  if (schedule.narrows()) {
    const InputSchedule& x = schedule.inputs.front();
    schedule.result = x.expansion == Expansion::None && schedule.widens(x) ? x.widened : scratch.take(work_bytes);
  }
  const bool negates_apart = schedule.op == Op::Abs && !is_floating(schedule.work_type);
  schedule.temporary_count = negates_apart ? 1 : operation_of(schedule.op).temporaries;
  for (int i = 0; i < schedule.temporary_count; ++i)
    schedule.temporaries[i] = scratch.take(work_bytes, skew && i % 2 == 0);
  if (!combine_of(schedule.op)) schedule.constant = scratch.take(block_bytes);
}

// A write conflicts with a read of the same bank, so the outputs begin in a bank of their own if there is room.
void move_outputs_to_next_bank(UbLayout& ub, const Machine& machine) {
  const Bytes start = ub.input.bytes() * ub.input_slots + ub.scratch.bytes();
  const Bytes gap = round_up(start, machine.timing->ub.bank_span_bytes) - start;
  if (ub.bytes() + gap <= machine.ub_bytes) ub.scratch.take(gap);
}

}  // namespace

Schedule make_schedule(const Spec& spec, const TileChoice& choice, const Machine& machine) {
  Schedule schedule{.op = spec.op,
                    .work_type = work_type_of(spec.op, held_as(spec.op, spec.common_type)),
                    .output_type = held_as(spec.op, spec.output_type),
                    .fill_bits = bits_of_value(spec.output_type, spec.fill_value),
                    .rotation_period = rotates(spec.op) ? spec.rotation_period() : 0};
  cut_tiles(schedule, spec, choice.elements);
  const bool expands = std::ranges::any_of(schedule.inputs, [](auto& in) { return in.expansion != Expansion::None; });
  if (expands && bits_of(schedule.work_type) == 8) schedule.work_type = spec.op == Op::Div ? DType::Int16 : DType::Fp16;
  for (InputSchedule& input : schedule.inputs) input.widen = Conversion(input.type, schedule.work_type);
  // A bool comes back as 0 or 1, so it needs no test against zero.
  schedule.narrow = Conversion(schedule.work_type, spec.common_type == DType::Bool && spec.output_type == DType::Bool
                                                       ? DType::Uint8
                                                       : schedule.output_type);
  // A fill stores one tile again and again.
  schedule.ub.input_slots = schedule.ub.output_slots = spec.op == Op::Fill ? 1 : choice.buffers;
  place_buffers(schedule, choice.skew);
  if (choice.skew && spec.inputs.size() == 2 && !schedule.narrows()) {
    move_outputs_to_next_bank(schedule.ub, machine);
  }
  return schedule;
}

}  // namespace npusim::elementwise
