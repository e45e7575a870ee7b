#include <algorithm>

#include "ascendc/api/debug.h"
#include "kernels/common/device/arithmetic.h"
#include "kernels/common/work_split.h"
#include "kernels/move/schedule.h"

namespace npusim::move {
namespace {

using namespace AscendC;
using aiv::Global;

std::uint64_t read_bits(const Global& tensor, std::int64_t index) {
  if (bits_of(tensor.type) == 64) return tensor.as<std::uint64_t>().GetValue(index);
  if (bits_of(tensor.type) == 32) return extended(tensor.type, tensor.as<std::uint32_t>().GetValue(index));
  return bits_of(tensor.type) == 16 ? tensor.as<std::uint16_t>().GetValue(index)
                                    : tensor.as<std::uint8_t>().GetValue(index);
}

class Block {
 public:
  Block(const Schedule& schedule, KernelArguments arguments) : schedule_(schedule), arguments_(arguments) {
    pipe_.InitBuffer(queue_, schedule.buffers, schedule.tile);
    if (!schedule.fills) return;
    pipe_.InitBuffer(filler_, schedule.tile);
    aiv::fill({filler_.Get<std::uint8_t>(), schedule.type},
              schedule.has_value ? read_bits({arguments[1], schedule.type}, 0) : 0,
              elements_in(schedule.tile, schedule.type));
    aiv::hand_over<HardEvent::V_MTE3>();
  }

  void run(const Piece& piece, WorkRange tiles) {
    Bytes from = piece.from;
    Bytes to = piece.to;
    position_.assign(piece.loops.size(), 0);
    for (std::int64_t i = 0, rest = tiles.begin; rest > 0; rest /= piece.loops[i++].length) {
      position_[i] = rest % piece.loops[i].length;
      from += position_[i] * piece.loops[i].from;
      to += position_[i] * piece.loops[i].to;
    }
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Bytes named = schedule_.indexed.empty() ? 0 : look_up(position_[index_loop]);
      move(piece, from + (schedule_.scatters ? 0 : named), to + (schedule_.scatters ? named : 0));
      for (std::size_t i = 0; i < position_.size(); ++i) {
        const Run& loop = piece.loops[i];
        const std::int64_t step = position_[i] + 1 < loop.length ? 1 : -position_[i];
        position_[i] += step;
        from += step * loop.from;
        to += step * loop.to;
        if (step > 0) break;
      }
    }
  }

  void store_loaded() {
    if (stores_.empty()) return;
    queue_.EnQue(slot_);
    queue_.DeQue<std::uint8_t>();
    for (const Store& store : stores_) DataCopyPad(store.target, slot_[store.offset], store.bursts);
    queue_.FreeTensor(slot_);
    stores_.clear();
    used_ = 0;
  }

 private:
  struct Store {
    GlobalTensor<std::uint8_t> target;
    Bytes offset = 0;
    DataCopyExtParams bursts;
  };

  Bytes look_up(std::int64_t which) const {
    Bytes offset = 0;
    std::int64_t next = which * std::ssize(schedule_.indexed);
    for (const Axis& axis : schedule_.indexed) {
      const auto index = static_cast<std::int64_t>(read_bits({arguments_[1], schedule_.index_type}, next++));
      if (index < -axis.length || index >= axis.length) Trap();
      offset += (index < 0 ? index + axis.length : index) * axis.stride;
    }
    return offset;
  }

  void move(const Piece& piece, Bytes from, Bytes to) {
    const Bytes burst = std::min(piece.tile_burst, piece.burst - position_[burst_loop] * piece.tile_burst);
    const std::int64_t rows = std::min(piece.tile_rows, piece.rows.length - position_[rows_loop] * piece.tile_rows);
    const auto gap = [&](Bytes stride) { return rows > 1 ? stride - burst : 0; };
    const auto target = Global{arguments_[piece.target] + to}.as<std::uint8_t>();
    const DataCopyExtParams outgoing(rows, burst, 0, gap(piece.rows.to), 0);
    if (!piece.source) return DataCopyPad(target, filler_.Get<std::uint8_t>(), outgoing);

    const Bytes padded = rows * round_up(burst, block_bytes);
    if (used_ + padded > schedule_.tile) store_loaded();
    if (stores_.empty()) slot_ = queue_.AllocTensor<std::uint8_t>();
    DataCopyPad(slot_[used_], Global{arguments_[*piece.source] + from}.as<std::uint8_t>(),
                DataCopyExtParams(rows, burst, gap(piece.rows.from), 0, 0), DataCopyPadExtParams<std::uint8_t>());
    stores_.push_back({target, used_, outgoing});
    used_ += padded;
  }

  const Schedule& schedule_;
  KernelArguments arguments_;
  TPipe pipe_;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue_;
  TBuf<TPosition::VECCALC> filler_;
  std::vector<std::int64_t> position_;  // of the tile, in its piece's loops
  LocalTensor<std::uint8_t> slot_;
  Bytes used_ = 0;
  std::vector<Store> stores_;  // of what the slot holds
};

}  // namespace

// A tile belongs to the block in whose share of the cost it begins.
void run_block(const Schedule& schedule, KernelArguments arguments) {
  const WorkRange share = share_of(schedule.cost, GetBlockNum(), GetBlockIdx());
  if (share.size() == 0) return;
  Block block(schedule, arguments);
  auto piece = std::ranges::upper_bound(schedule.pieces, share.begin, {}, &Piece::first_cost) - 1;
  for (; piece != schedule.pieces.end() && piece->first_cost < share.end; ++piece) {
    const auto tiles_before = [&](Bytes cost) {
      cost -= piece->first_cost;
      return cost <= 0 ? 0 : cost >= piece->tiles * piece->tile_cost ? piece->tiles : ceil_div(cost, piece->tile_cost);
    };
    const WorkRange tiles{tiles_before(share.begin), tiles_before(share.end)};
    if (tiles.size() > 0) block.run(*piece, tiles);
  }
  block.store_loaded();
}

}  // namespace npusim::move
