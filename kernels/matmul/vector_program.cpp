// The vector cores' programs: adding the shares of a split K, and scaling int32 sums.

#include <limits>

#include "kernels/common/device/cube_tiles.h"
#include "kernels/matmul/device.h"

namespace npusim::matmul {
namespace {

using namespace AscendC;

constexpr std::int64_t lanes = ONE_REPEAT_FLOAT_SIZE;
constexpr std::int64_t block_lanes = B32_DATA_NUM_PER_BLOCK;

// A rectangle of C. Rows count through the whole batch.
struct Piece {
  WorkRange rows;
  WorkRange columns;
  std::int64_t source = 0;  // where its first share starts in the workspace
  std::int64_t source_pitch = 0;
};

// Takes pieces from the workspace to C through two sets of UB buffers.
class Finisher {
 public:
  Finisher(const Schedule& s, const Pieces& pieces, const Pointers& pointers)
      : s_(s), pieces_(pieces), pointers_(pointers) {
    Bytes next = 0;
    const auto take = [&](Bytes bytes) {
      next += bytes;
      return LocalTensor<float>(TPosition::VECCALC, next - bytes, bytes / sizeof(float));
    };
    for (Buffers& set : sets_) set.sums = take(pieces.sums_bytes());
    for (Buffers& set : sets_) set.result = take(pieces.result_bytes());
    for (int turn = 0; turn < 2; ++turn) {
      if (s.dequant) sets_[turn].scales = take(pieces.scales_bytes());
      SetFlag<HardEvent::V_MTE2>(turn);
      SetFlag<HardEvent::MTE3_V>(turn);
    }
  }

  void finish() const {
    for (int turn = 0; turn < 2; ++turn) {
      WaitFlag<HardEvent::V_MTE2>(turn);
      WaitFlag<HardEvent::MTE3_V>(turn);
    }
  }

  void process(const Piece& piece) {
    const Buffers& set = sets_[turn_];
    // Rows start on a block whatever type they end in.
    const std::int64_t pitch = round_up(piece.columns.size(), fractal_rows);
    const std::int64_t count = (piece.rows.size() - 1) * pitch + piece.columns.size();
    const std::int64_t share_pitch = piece.rows.size() * pitch;
    WaitFlag<HardEvent::V_MTE2>(turn_);
    load_sums(set, piece, pitch);
    if (s_.dequant) load_scales(set, piece);
    SetFlag<HardEvent::MTE2_V>(turn_);

    WaitFlag<HardEvent::MTE2_V>(turn_);
    if (s_.shares() == 0) Duplicate(set.sums, 0.0F, count);
    if (s_.in == DType::Int8) {
      add_in_order(set.sums.ReinterpretCast<std::int32_t>(), share_pitch, count);
    } else {
      add_in_order(set.sums, share_pitch, count);
    }
    if (s_.dequant) scale(set, piece, pitch, count);
    WaitFlag<HardEvent::MTE3_V>(turn_);
    if (s_.out == DType::Fp16) {
      Cast(set.result.ReinterpretCast<half>(), set.sums, RoundMode::CAST_RINT, count);
    } else if (s_.out == DType::Bf16) {
      Cast(set.result.ReinterpretCast<bfloat16_t>(), set.sums, RoundMode::CAST_RINT, count);
    } else {
      Adds(set.result.ReinterpretCast<std::int32_t>(), set.sums.ReinterpretCast<std::int32_t>(), 0, count);
    }
    SetFlag<HardEvent::V_MTE2>(turn_);
    SetFlag<HardEvent::V_MTE3>(turn_);

    WaitFlag<HardEvent::V_MTE3>(turn_);
    store(set, piece, pitch);
    SetFlag<HardEvent::MTE3_V>(turn_);
    turn_ ^= 1;
  }

 private:
  struct Buffers {
    LocalTensor<float> sums;
    LocalTensor<float> scales;  // of the columns, of the rows, and the latter spread to blocks
    LocalTensor<float> result;
  };

  // `bursts` runs of `count` elements, `gm_pitch` apart in GM and `ub_pitch` apart in UB.
  static DataCopyExtParams runs(std::int64_t bursts, std::int64_t count, Bytes element, std::int64_t gm_pitch,
                                std::int64_t ub_pitch, bool loads) {
    const auto gm_gap = static_cast<std::uint32_t>(bursts > 1 ? (gm_pitch - count) * element : 0);
    const auto ub_gap = static_cast<std::uint32_t>((ub_pitch - count) * element / block_bytes);
    return {static_cast<std::uint16_t>(bursts), static_cast<std::uint32_t>(count * element), loads ? gm_gap : ub_gap,
            loads ? ub_gap : gm_gap, 0};
  }

  static void load(const LocalTensor<float>& dst, GM_ADDR address, std::int64_t offset,
                   const DataCopyExtParams& params) {
    DataCopyPad(dst, cube::global_tensor<float>(address)[offset], params, DataCopyPadExtParams<float>{});
  }

  void load_sums(const Buffers& set, const Piece& piece, std::int64_t pitch) const {
    const std::int64_t rows = piece.rows.size();
    const std::int64_t columns = piece.columns.size();
    const std::int64_t share_elements = s_.batch * s_.m * s_.n;
    if (rows == 1 && s_.shares() > 1 && share_elements * 4 <= std::numeric_limits<std::uint32_t>::max()) {
      return load(set.sums, pointers_.workspace, piece.source,
                  runs(s_.shares(), columns, 4, share_elements, pitch, true));
    }
    for (std::int64_t share = 0; share < s_.shares(); ++share) {
      load(set.sums[share * rows * pitch], pointers_.workspace, piece.source + share * share_elements,
           runs(rows, columns, 4, piece.source_pitch, pitch, true));
    }
  }

  void load_scales(const Buffers& set, const Piece& piece) const {
    const auto one_run = [](WorkRange range) { return runs(1, range.size(), 4, 0, range.size(), true); };
    load(set.scales, pointers_.col_scale, piece.rows.begin / s_.m * s_.n + piece.columns.begin, one_run(piece.columns));
    load(set.scales[pieces_.columns], pointers_.row_scale, piece.rows.begin, one_run(piece.rows));
  }

  template <class Sum>
  void add_in_order(const LocalTensor<Sum>& sums, std::int64_t share_pitch, std::int64_t count) const {
    for (std::int64_t share = 1; share < s_.shares(); ++share) Add(sums, sums, sums[share * share_pitch], count);
  }

  void scale(const Buffers& set, const Piece& piece, std::int64_t pitch, std::int64_t count) const {
    const auto rows = static_cast<std::uint8_t>(piece.rows.size());
    const auto stride = static_cast<std::uint8_t>(pitch / block_lanes);
    const LocalTensor<float> row_blocks = set.scales[pieces_.columns + pieces_.rows];
    Cast(set.sums, set.sums.ReinterpretCast<std::int32_t>(), RoundMode::CAST_RINT, count);
    Brcb(row_blocks, set.scales[pieces_.columns], ceil_div(rows, block_lanes), BrcbRepeatParams{1, 8});
    for (const bool by_rows : {false, true}) {
      for (std::int64_t column = 0; column < piece.columns.size(); column += lanes) {
        const std::uint64_t mask = std::min(lanes, piece.columns.size() - column);
        const LocalTensor<float> sums = set.sums[column];
        if (by_rows) {
          Mul(sums, sums, row_blocks, mask, rows, BinaryRepeatParams{1, 1, 0, stride, stride, 1});
        } else {
          Mul(sums, sums, set.scales[column], mask, rows, BinaryRepeatParams{1, 1, 1, stride, stride, 0});
        }
      }
    }
  }

  void store(const Buffers& set, const Piece& piece, std::int64_t pitch) const {
    const Bytes element = bytes_of(s_.out);
    DataCopyPad(
        cube::global_tensor<std::uint8_t>(pointers_.c)[(piece.rows.begin * s_.n + piece.columns.begin) * element],
        set.result.ReinterpretCast<std::uint8_t>(),
        runs(piece.rows.size(), piece.columns.size(), element, s_.n, pitch, false));
  }

  const Schedule& s_;
  const Pieces& pieces_;
  const Pointers& pointers_;
  Buffers sets_[2];
  int turn_ = 0;
};

WorkRange nth(WorkRange whole, std::int64_t size, std::int64_t index) {
  return {whole.begin + index * size, std::min(whole.end, whole.begin + (index + 1) * size)};
}

}  // namespace

void scale_tiles(const Schedule& s, const Pieces& pieces, const Pointers& pointers) {
  Finisher finisher(s, pieces, pointers);
  const std::int64_t block = GetBlockIdx() / vectors_per_cube;
  for (TileWalk walk(s, block); !walk.done(); walk.advance()) {
    const Tile& tile = walk.tile();
    const std::int64_t slot = (block * tile_slots + walk.ordinal() % tile_slots) * s.l1_m * s.l1_n;
    const WorkRange all_rows{tile.batch * s.m + tile.rows.begin, tile.batch * s.m + tile.rows.end};
    const std::int64_t across = ceil_div(tile.columns.size(), pieces.columns);
    const std::int64_t count = ceil_div(tile.rows.size(), pieces.rows) * across;
    CrossCoreWaitFlag(flag_sums_written);
    for (std::int64_t i = GetSubBlockIdx(); i < count; i += vectors_per_cube) {
      const WorkRange rows = nth(all_rows, pieces.rows, i / across);
      const WorkRange columns = nth(tile.columns, pieces.columns, i % across);
      finisher.process(
          {rows, columns, slot + (rows.begin - all_rows.begin) * s.l1_n + columns.begin - tile.columns.begin, s.l1_n});
    }
    CrossCoreSetFlag<within_block, PIPE_MTE2>(flag_slot_free);
  }
  finisher.finish();
}

void add_shares(const Schedule& s, const Pieces& pieces, const Pointers& pointers, bool waits) {
  Finisher finisher(s, pieces, pointers);
  if (waits) {
    CrossCoreWaitFlag(flag_sums_written);
    SyncAll();
  }
  // Without scales C is just one long row.
  const std::int64_t matrices = s.dequant ? s.batch : 1;
  const std::int64_t height = s.dequant ? s.m : 1;
  const std::int64_t width = s.dequant ? s.n : s.batch * s.m * s.n;
  const std::int64_t across = ceil_div(width, pieces.columns);
  const std::int64_t per_matrix = ceil_div(height, pieces.rows) * across;
  const std::int64_t cores = GetBlockNum() * (waits ? vectors_per_cube : 1);
  for (std::int64_t i = GetBlockIdx(); i < matrices * per_matrix; i += cores) {
    const std::int64_t top = i / per_matrix * height;
    const WorkRange rows = nth({top, top + height}, pieces.rows, i % per_matrix / across);
    const WorkRange columns = nth({0, width}, pieces.columns, i % across);
    finisher.process({rows, columns, rows.begin * s.n + columns.begin, s.n});
  }
  finisher.finish();
}

}  // namespace npusim::matmul
