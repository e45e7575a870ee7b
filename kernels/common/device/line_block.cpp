#include "kernels/common/device/line_block.h"

#include <bit>

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/reduction.h"
#include "kernels/common/device/transfers.h"

namespace npusim::aiv {

LineBlock::LineBlock(const LineSchedule& schedule, std::uint8_t* x, std::uint8_t* y, std::uint8_t* addend)
    : schedule_(schedule), x_{x, schedule.type}, y_(y), addend_{addend, schedule.type}, buffers_(schedule.ub) {
  fill(scratch(schedule.one), std::bit_cast<std::uint32_t>(1.0F), 1);
}

WorkRange LineBlock::tasks() const { return share_of(schedule_.tasks, AscendC::GetBlockNum(), AscendC::GetBlockIdx()); }

Local LineBlock::load(std::int64_t a_tile, std::int64_t r_tile) {
  tile_ = schedule_.tiles.view(a_tile, r_tile);
  const Local slot = buffers_.begin_load(schedule_.type);
  aiv::load(slot, x_[tile_.offset], tile_.box);
  const bool adds = addend_.address != nullptr;
  if (adds) aiv::load(slot.at(schedule_.addend, slot.type), addend_[tile_.offset], tile_.box);
  buffers_.end_load(slot);
  held_ = slot;
  if (!schedule_.widens()) {
    if (adds && !schedule_.in_registers)
      combine(Combine::Add, slot, slot, slot.at(schedule_.addend, slot.type), elements());
    return slot;
  }
  const Local values = scratch(schedule_.widened);
  convert(schedule_.widen, values, slot, elements(), {});
  if (adds)
    convert(schedule_.widen, scratch(schedule_.second_tile), slot.at(schedule_.addend, slot.type), elements(), {});
  release();
  if (adds) combine(Combine::Add, values, values, scratch(schedule_.second_tile), elements());
  return values;
}

Local LineBlock::load_weights(std::size_t which, std::uint8_t* weights, std::int64_t r_tile) {
  const TileView part = schedule_.tiles.view(0, r_tile);
  const Local slot = buffers_.begin_load(schedule_.type);
  aiv::load(slot, Global{weights, schedule_.type}[part.first_r], part.box.burst);
  buffers_.end_load(slot);
  convert(schedule_.widen, scratch(schedule_.weights[which]), slot, part.box.burst, {});
  buffers_.end_input(slot);
  return scratch(schedule_.weights[which]);
}

Local LineBlock::begin_results() {
  return schedule_.widens() ? scratch(schedule_.widened) : buffers_.begin_output(schedule_.type);
}

void LineBlock::release() {
  if (held_) buffers_.end_input(*held_);
  held_.reset();
}

void LineBlock::store(const Local& results) { schedule_.widens() ? store_copy(y_, results) : send(y_, results); }

void LineBlock::store_copy(std::uint8_t* tensor, const Local& values) {
  const Local output = buffers_.begin_output(schedule_.type);
  convert(schedule_.narrow, output, values, elements(), {});
  send(tensor, output);
}

void LineBlock::send(std::uint8_t* tensor, const Local& output) {
  buffers_.begin_store(output);
  aiv::store(Global{tensor, schedule_.type}[tile_.offset], output, tile_.box);
  buffers_.end_store(output);
}

void LineBlock::reduce(Combine op, const Local& statistic, const Local& values) const {
  const Local temporary = scratch(schedule_.temporary);
  if (schedule_.tiles.tail_a)
    return reduce_columns(op, statistic, values, tile_.valid_rows, tile_.row_length, temporary);
  reduce_rows(op, statistic, {values, tile_.row_length}, tile_.rows, tile_.box.burst, temporary);
}

void LineBlock::apply(Combine op, const Local& dst, const Local& values, const Local& statistic) const {
  const std::int64_t pitch = tile_.row_length;
  Rows operand{statistic};
  if (!schedule_.tiles.tail_a) {
    const Local blocks = scratch(schedule_.spread);
    spread(blocks, statistic, tile_.rows);
    operand = pitch == blocks.block() ? Rows{blocks, pitch} : row_values(blocks);
  }
  combine_rows(op, {dst, pitch}, {values, pitch}, operand, tile_.valid_rows, pitch);
}

// A2's Reciprocal is a rough estimate, so this divides.
void LineBlock::invert(const Local& statistic) const {
  combine_rows(Combine::Div, {statistic}, one_value(scratch(schedule_.one)), {statistic}, 1, lines());
}

}  // namespace npusim::aiv
