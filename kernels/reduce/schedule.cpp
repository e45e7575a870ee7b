#include "kernels/reduce/schedule.h"

#include <algorithm>

#include "kernels/common/device/reduction.h"
#include "kernels/common/vector_planning.h"
#include "kernels/reduce/dichotomy.h"

namespace npusim::reduce {
namespace {

void place_buffers(Pass& pass, const Machine& machine) {
  const TileView tile = pass.tiles.view(0, 0);
  const Dichotomy tree(pass.r_tiles_per_task());
  UbRegion& scratch = pass.ub.scratch;
  pass.ub.input.take(bytes_of(pass.input_type, tile.elements()));
  if (pass.widens()) {
    const Bytes bytes = bytes_of(pass.work_type, tile.elements());
    pass.widened = {scratch.take(bytes), scratch.take(tree.pairs > 0 ? bytes : 0, true)};
  }
  pass.between_types =
      scratch.take(std::max(pass.widen.temporary_bytes(tile.elements()), pass.narrow.temporary_bytes(tile.lanes)));
  if (!pass.tiles.tail_a) {
    pass.temporary = scratch.take(row_reduction_bytes(pass.combine, pass.work_type, tile.rows, tile.row_length));
  }
  pass.constant = scratch.take(pass.divisor > 1 ? block_bytes : 0);
  pass.cache_level_bytes = round_up(bytes_of(pass.work_type, tile.lanes), repeat_bytes);
  pass.cache = scratch.take(tree.levels() * pass.cache_level_bytes);
  pass.ub.output.take(bytes_of(pass.output_type, tile.lanes));

  // Tiles that are not widened stay in their slots while a pair is merged, so two more keep the loads going.
  constexpr std::int64_t most_slots = 4;
  pass.ub.input_slots = pass.widens() ? 2 : most_slots;
  while (pass.ub.input_slots > 2 && pass.ub.bytes() > machine.ub_bytes) --pass.ub.input_slots;
}

Pass pass_between(const Spec& spec, Tensor source, Tensor destination) {
  const DType work = spec.work_type();
  const bool is_last = destination == Tensor::Y;
  const DType input = source == Tensor::X ? spec.type : work;
  const DType output = is_last ? spec.output_type() : work;
  const bool tests_for_zero = source == Tensor::X && spec.output_type() == DType::Bool && work != DType::Bool;
  Pass pass{.source = source,
            .destination = destination,
            .input_type = input,
            .work_type = work,
            .output_type = output,
            .widen = tests_for_zero ? Conversion::truth_of(input) : Conversion(input, work),
            // A truth value is 0 or 1 already.
            .narrow = Conversion(work, output == DType::Bool ? DType::Uint8 : output),
            .combine = spec.combine(),
            .identity_bits = bits_of_value(work, spec.identity()),
            .divisor = is_last && spec.op == Op::Mean ? spec.reduced_length() : 1};
  pass.uses_scalar_unit =
      spec.reduced_length() > 1 && !vector_unit_has(pass.divisor > 1 ? Combine::Div : pass.combine, work);
  return pass;
}

}  // namespace

std::int64_t alignment_of(const Spec& spec, bool tail_a) {
  const Bytes narrowest = std::min(bytes_of(spec.type), bytes_of(tail_a ? spec.output_type() : spec.work_type()));
  return block_bytes / narrowest;
}

Pass first_pass(const Spec& spec, const Tiles& tiles, std::int64_t group_r, const Machine& machine) {
  group_r = std::min(group_r, tiles.r.tiles);
  Pass pass = pass_between(spec, Tensor::X, group_r > 1 ? Tensor::Workspace : Tensor::Y);
  pass.tiles = tiles;
  pass.group_r = group_r;
  pass.share_pitch = round_up(size_of(tiles.a_axes), elements_in(repeat_bytes, pass.work_type));
  place_buffers(pass, machine);
  return pass;
}

Pass merge_pass(const Spec& spec, const Pass& first, std::int64_t blocks, const Machine& machine) {
  const std::int64_t outputs = size_of(first.tiles.a_axes);
  const std::int64_t lanes = elements_in(repeat_bytes, first.work_type);
  const std::int64_t most_elements = elements_in(machine.ub_bytes / 16, first.work_type);
  // One register of columns, or more where that would give a block many small tiles.
  const std::int64_t columns = std::max(
      lanes, std::min(round_up(ceil_div(outputs, blocks), lanes), round_down(most_elements / first.group_r, lanes)));
  Pass pass = pass_between(spec, Tensor::Workspace, Tensor::Y);
  pass.tiles = {.a_axes = {{outputs, 1}},
                .r_axes = {{first.group_r, first.share_pitch}},
                .alignment = block_bytes / std::min(bytes_of(pass.work_type), bytes_of(pass.output_type))};
  pass.tiles.cut(columns, std::max<std::int64_t>(1, most_elements / std::min(columns, outputs + pass.tiles.alignment)));
  place_buffers(pass, machine);
  return pass;
}

}  // namespace npusim::reduce
