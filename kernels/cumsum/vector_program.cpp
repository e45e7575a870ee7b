// A vector core's program: tiles through a ring of slots in UB, and the totals that pass between cores.

#include "kernels/common/device/transfers.h"
#include "kernels/cumsum/device.h"
#include "kernels/cumsum/tile_scanner.h"

namespace npusim::cumsum {
namespace {

using namespace AscendC;

class VectorProgram {
 public:
  VectorProgram(const Schedule& s, const Pointers& pointers)
      : s_(s),
        plan_(ub_plan_of(s)),
        ub_{LocalTensor<std::uint8_t>(TPosition::VECCALC, 0, plan_.bytes)},
        scanner_(s, plan_, ub_),
        x_{pointers.x, s.type},
        y_{pointers.y, s.type},
        products_{pointers.products, DType::Fp32},
        totals_{pointers.totals, s.sum_type()} {
    for (std::int64_t turn = 0; turn < s.buffers; ++turn) SetFlag<HardEvent::MTE3_MTE2>(turn);
  }

  void finish() const {
    for (std::int64_t turn = 0; turn < s_.buffers; ++turn) WaitFlag<HardEvent::MTE3_MTE2>(turn);
  }

  void total_shares() {
    for_each_tile(Phases::Total, [&](const Tile& tile, const aiv::Local& slot) {
      if (tile.is_first) aiv::fill(scanner_.carry(), 0, s_.carry_pitch());
      scanner_.add_to_carry(tile, slot);
      aiv::hand_over<HardEvent::V_MTE3>(0);
      if (!tile.is_last) return;
      aiv::store(totals_[tile.task * s_.carry_pitch()], scanner_.carry(), s_.carry_pitch());
      aiv::hand_over<HardEvent::MTE3_V>(0);
    });
  }

  void scan_shares() {
    const std::int64_t steps = for_each_tile(Phases::Scan, [&](const Tile& tile, const aiv::Local& slot) {
      if (tile.is_first) start_carry(tile.task);
      aiv::Rows result{scanner_.output_in(slot), s_.run_pitch()};
      if (s_.uses_cube) {
        result = scanner_.finish_product(tile, slot);
      } else {
        scanner_.scan(tile, slot, !tile.is_first || shares_before(tile.task).size() > 0);
      }
      aiv::hand_over<HardEvent::V_MTE3>(0);
      aiv::store(y_[tile.offset], result.data, box_of(tile, result.pitch));
    });
    if (s_.uses_cube) keep_step_with_sibling(steps);
  }

 private:
  static constexpr std::int32_t totals_flag = max_buffers;

  // The tasks whose totals this one starts from.
  WorkRange shares_before(std::int64_t task) const {
    const std::int64_t first = round_down(task, s_.shares());
    return s_.reverse ? WorkRange{task + 1, first + s_.shares()} : WorkRange{first, task};
  }

  Box box_of(const Tile& tile, std::int64_t run_pitch) const {
    if (s_.transposes()) return {tile.rows * s_.n, {{tile.lines, tile.line_stride, run_pitch}}};
    return {tile.columns,
            {{tile.lines, tile.line_stride, block_padded(s_.tile_n, s_.type)}, {tile.rows, s_.n, s_.row_pitch()}}};
  }

  aiv::Local slot_of(std::int64_t step) const { return ub_.at(step % s_.buffers * plan_.slot_bytes, s_.type); }

  void load(Phases phase, const Tile& tile, std::int64_t step) const {
    const bool is_product = s_.uses_cube && phase == Phases::Scan;
    const aiv::Local slot = slot_of(step);
    if (is_product) CrossCoreWaitFlag(flag_products_written);
    WaitFlag<HardEvent::MTE3_MTE2>(step % s_.buffers);
    if (is_product) {
      aiv::load(slot.as(DType::Fp32), products_[product_offset(s_, GetBlockIdx(), step)],
                tile.lines * s_.product_pitch());
      CrossCoreSetFlag<within_block, PIPE_MTE2>(flag_products_read);
    } else {
      aiv::load(scanner_.input_in(slot), x_[tile.offset], box_of(tile, s_.run_pitch()));
    }
    SetFlag<HardEvent::MTE2_V>(step % s_.buffers);
  }

  // A scan has more instructions than the vector queue holds, so the next tile's load is issued before them.
  // `process` ends by handing the slot to MTE3. Returns the number of tiles.
  template <class Process>
  std::int64_t for_each_tile(Phases phase, Process process) const {
    TileWalk ahead(s_, GetBlockIdx());
    std::int64_t loaded = 0;
    std::int64_t step = 0;
    for (TileWalk walk = ahead; !walk.done(); walk.advance(), ++step) {
      for (; !ahead.done() && loaded < step + std::min<std::int64_t>(s_.buffers, 2); ahead.advance()) {
        load(phase, ahead.tile(), loaded++);
      }
      WaitFlag<HardEvent::MTE2_V>(step % s_.buffers);
      process(walk.tile(), slot_of(step));
      SetFlag<HardEvent::MTE3_MTE2>(step % s_.buffers);
    }
    return step;
  }

  void start_carry(std::int64_t task) const {
    const std::int64_t pitch = s_.carry_pitch();
    const aiv::Local& carry = scanner_.carry();
    const aiv::Local rows = ub_.at(plan_.totals, s_.sum_type());
    aiv::fill(carry, 0, pitch);
    const WorkRange before = shares_before(task);
    for (std::int64_t next = before.begin; next < before.end; next += plan_.totals_rows) {
      const std::int64_t count = std::min(plan_.totals_rows, before.end - next);
      aiv::hand_over<HardEvent::V_MTE2>(totals_flag);
      aiv::load(rows, totals_[next * pitch], count * pitch);
      aiv::hand_over<HardEvent::MTE2_V>(totals_flag);
      add_up_rows({rows, pitch}, count, pitch);
      aiv::combine(Combine::Add, carry, carry, rows, pitch);
    }
  }

  // The cube core's flags go to both of its vector cores, and it waits for both.
  void keep_step_with_sibling(std::int64_t steps) const {
    for (TileWalk sibling(s_, GetBlockIdx() ^ 1); !sibling.done(); sibling.advance()) {
      if (steps-- > 0) continue;
      CrossCoreWaitFlag(flag_products_written);
      CrossCoreSetFlag<within_block, PIPE_MTE2>(flag_products_read);
    }
  }

  const Schedule& s_;
  const UbPlan plan_;
  const aiv::Local ub_;
  const TileScanner scanner_;
  const aiv::Global x_;
  const aiv::Global y_;
  const aiv::Global products_;
  const aiv::Global totals_;
};

}  // namespace

void run_vector_core(const Schedule& schedule, const Pointers& pointers, Phases phases) {
  VectorProgram program(schedule, pointers);
  if (phases != Phases::Scan) program.total_shares();
  if (phases == Phases::Both) SyncAll();
  if (phases != Phases::Total) program.scan_shares();
  program.finish();
}

}  // namespace npusim::cumsum
