#include <algorithm>

#include "kernels/common/device/fill.h"
#include "kernels/common/device/rearrange.h"
#include "kernels/common/device/transfers.h"
#include "kernels/common/work_split.h"
#include "kernels/elementwise/formulas.h"
#include "kernels/elementwise/schedule.h"

namespace npusim::elementwise {
namespace {

using aiv::Global;
using aiv::Local;

// The run of one input that a tile needs.
struct Run {
  std::int64_t offset = -1;
  std::int64_t count = 0;
  bool is_new = true;  // or else it is still expanded from the tile before
};

class Block {
 public:
  Block(const Schedule& schedule, KernelArguments arguments)
      : schedule_(schedule), arguments_(arguments), buffers_(schedule.ub) {}

  void run(WorkRange steps) {
    if (steps.size() == 0) return;
    std::int64_t outer = steps.begin < schedule_.axis_length ? 0 : steps.begin / schedule_.axis_length;
    std::int64_t along = steps.begin - outer * schedule_.axis_length;
    for (std::int64_t step = steps.begin; step < steps.end;) {
      const std::int64_t to_axis_end = schedule_.axis_length - along;
      const std::int64_t count = std::min({schedule_.tile_steps, to_axis_end, steps.end - step});
      const std::optional<Local> slot = load(outer, along, count);
      if (step == steps.begin) prepare();
      const Local output = compute(slot, count * schedule_.step_elements);
      buffers_.begin_store(output);
      aiv::store(z()[step * schedule_.step_elements], output, count * schedule_.step_elements);
      buffers_.end_store(output);
      step += count;
      along = count < to_axis_end ? along + count : 0;
      if (along == 0) ++outer;
    }
  }

 private:
  Global z() const { return {arguments_[schedule_.inputs.size()], schedule_.output_type}; }
  Local work(Bytes offset) const { return buffers_.scratch(offset, schedule_.work_type); }

  FormulaOperands scratch_for(std::int64_t count) const {
    FormulaOperands tile{.constant = work(schedule_.constant),
                         .count = static_cast<std::int32_t>(count),
                         .rotation_period = schedule_.rotation_period};
    for (int i = 0; i < schedule_.temporary_count; ++i) tile.temporaries[i] = work(schedule_.temporaries[i]);
    return tile;
  }

  // Runs while the first loads are under way.
  void prepare() {
    if (schedule_.op < Op::Cast)
      prepare_formula(schedule_.op, scratch_for(schedule_.tile_elements()), work(schedule_.between_types));
    for (const InputSchedule& input : schedule_.inputs) {
      if (input.expansion != Expansion::Gather) continue;
      aiv::build_offsets(work(input.table), input.tile, schedule_.work_type, work(schedule_.between_types));
    }
  }

  std::optional<Local> load(std::int64_t outer, std::int64_t along, std::int64_t steps) {
    std::optional<Local> slot;
    for (std::size_t i = 0; i < schedule_.inputs.size(); ++i) {
      const InputSchedule& input = schedule_.inputs[i];
      const std::int64_t stride = input.tile.front().stride;
      Run run{offset_of(input.outer, outer) + along * stride, input.step_elements * (stride != 0 ? steps : 1)};
      run.is_new = input.expansion == Expansion::None || run.offset != runs_[i].offset || run.count != runs_[i].count;
      runs_[i] = run;
      if (!run.is_new) continue;
      if (!slot) slot = buffers_.begin_load(input.type);
      const Global tensor{arguments_[i], input.type, schedule_.bypass_l2};
      aiv::load(slot->at(input.loaded, input.type), tensor[run.offset], run.count);
    }
    return slot;
  }

  void expand(const InputSchedule& input, const Local& values, std::int64_t count) {
    const std::int64_t rows = count / input.row;
    const aiv::Rows tile{work(input.expanded), block_padded(input.row, schedule_.work_type)};
    if (input.expansion == Expansion::Gather) return aiv::gather(tile.data, values, work(input.table), count);
    if (input.expansion == Expansion::Rows) return aiv::copy_rows(tile, {values}, rows, input.row);
    aiv::spread(work(input.table), values, rows);
    aiv::copy_rows(tile, aiv::row_values(work(input.table)), rows, input.row);
  }

  // Input number `i` as a whole tile of the work type.
  Local operand(std::size_t i, const std::optional<Local>& slot, std::int64_t count) {
    const InputSchedule& input = schedule_.inputs[i];
    if (!runs_[i].is_new) return work(input.expanded);
    Local values = slot->at(input.loaded, input.type);
    if (schedule_.widens(input)) {
      const std::int64_t widened = input.expansion == Expansion::Columns && !input.widen.uses_scalar_unit()
                                       ? round_up(runs_[i].count, 8)
                                       : runs_[i].count;
      aiv::convert(input.widen, work(input.widened), values, widened, work(schedule_.between_types));
      values = work(input.widened);
    }
    if (input.expansion == Expansion::None) return values;
    // What later tiles may reuse is expanded in full.
    expand(input, values, input.tile.front().stride == 0 ? schedule_.tile_elements() : count);
    return work(input.expanded);
  }

  Local compute(const std::optional<Local>& slot, std::int64_t count) {
    if (slot) buffers_.end_load(*slot);
    FormulaOperands tile = schedule_.op < Op::Cast ? scratch_for(count) : FormulaOperands{};
    tile.x = operand(0, slot, count);
    if (schedule_.inputs.size() > 1) tile.y = operand(1, slot, count);
    if (schedule_.inputs.size() > 2) tile.third = operand(2, slot, count);
    const bool frees_early =
        std::ranges::all_of(schedule_.inputs, [&](auto& input) { return schedule_.widens(input); });
    if (slot && frees_early) buffers_.end_input(*slot);

    std::optional<Local> output;
    if (schedule_.op >= Op::Cast) {
      tile.z = tile.x;
    } else {
      if (!schedule_.narrows()) output = buffers_.begin_output(schedule_.output_type);
      tile.z = output.value_or(work(schedule_.result));
      apply_formula(schedule_.op, tile);
    }
    if (!output) {
      output = buffers_.begin_output(schedule_.output_type);
      aiv::convert(schedule_.narrow, *output, tile.z, count, work(schedule_.between_types));
    }
    if (slot && !frees_early) buffers_.end_input(*slot);
    return *output;
  }

  const Schedule& schedule_;
  KernelArguments arguments_;
  aiv::Buffers buffers_;
  std::array<Run, 3> runs_;
};

}  // namespace

void run_block(const Schedule& schedule, KernelArguments arguments) {
  if (schedule.op == Op::Fill) {
    return aiv::fill_share({schedule.output_type, schedule.fill_bits, schedule.steps, schedule.tile_steps},
                           arguments[0]);
  }
  Block(schedule, arguments)
      .run(share_of(schedule.steps, AscendC::GetBlockNum(), AscendC::GetBlockIdx(), schedule.grain));
}

}  // namespace npusim::elementwise
