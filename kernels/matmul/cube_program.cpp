// The cube core's program: slices of A and B through L1, parts of them through L0, and tiles of C out.

#include <array>
#include <optional>

#include "kernels/common/device/direct_paths.h"
#include "kernels/matmul/device.h"

namespace npusim::matmul {
namespace {

using namespace AscendC;

// Where a block begins a tile's K. Shuffled, cores that share an operand do not read the same addresses together.
std::int64_t first_depth(const Schedule& s, const Tile& tile, std::int64_t block) {
  if (!s.shuffle_k) return tile.depth.begin;
  const std::int64_t slice = std::max(s.l1_k, s.l1_kb);
  return tile.depth.begin + block % ceil_div(tile.depth.size(), slice) * slice;
}

// The slices of one operand, which pass through a ring of L1 buffers. Loading runs ahead of use.
template <class T>
class SliceStream {
 public:
  struct Slice {
    cube::L1Matrix<T> matrix;
    std::int64_t depth = 0;
    std::int64_t used = 0;
  };

  SliceStream(const Schedule& s, bool is_b, GM_ADDR address)
      : s_(s), is_b_(is_b), block_(GetBlockIdx()), source_(cube::global_tensor<T>(address)), walk_(s, block_) {
    const Bytes bytes = is_b ? s.l1_b_bytes() : s.l1_a_bytes();
    const Bytes base = is_b ? s.l1_buffers * s.l1_a_bytes() : 0;
    for (std::int64_t i = 0; i < s.l1_buffers; ++i) {
      ring_[i].matrix.data = LocalTensor<T>(is_b ? TPosition::B1 : TPosition::A1, base + i * bytes, bytes / sizeof(T));
      SetFlag<HardEvent::MTE1_MTE2>(flag_of(i));
    }
  }

  void finish() const {
    for (std::int64_t i = 0; i < s_.l1_buffers; ++i) WaitFlag<HardEvent::MTE1_MTE2>(flag_of(i));
  }

  // Loads one more slice unless `count` are held already. Only with preload may it belong to a later tile.
  void hold(std::int64_t count, std::int64_t tile_ordinal, NPUSIM_CALLER) {
    if (held_ < count && !walk_.done() && (s_.preload || walk_.ordinal() == tile_ordinal)) load_slice(line);
  }

  bool is_between_slices() const { return held_ == 0 || ring_[oldest_].used == 0; }

  const Slice& acquire() const {
    if (ring_[oldest_].used == 0) WaitFlag<HardEvent::MTE2_MTE1>(flag_of(oldest_));
    return ring_[oldest_];
  }

  void consume(std::int64_t depth) {
    Slice& slice = ring_[oldest_];
    slice.used += depth;
    if (slice.used < slice.depth) return;
    SetFlag<HardEvent::MTE1_MTE2>(flag_of(oldest_));
    oldest_ = in_ring(oldest_ + 1);
    --held_;
  }

 private:
  std::int64_t in_ring(std::int64_t place) const { return place < s_.l1_buffers ? place : place - s_.l1_buffers; }
  std::int32_t flag_of(std::int64_t buffer) const { return is_b_ ? s_.l1_buffers + buffer : buffer; }

  void load_slice(SourceLine line) {
    const Tile& tile = walk_.tile();
    if (loaded_depth_ == 0) first_depth_ = first_depth(s_, tile, block_);
    const std::int64_t start = first_depth_;
    const bool wrapped = start + loaded_depth_ >= tile.depth.end;
    const std::int64_t begin = start + loaded_depth_ - (wrapped ? tile.depth.size() : 0);
    const WorkRange depth{begin, std::min(begin + (is_b_ ? s_.l1_kb : s_.l1_k), wrapped ? start : tile.depth.end)};

    const std::int64_t buffer = in_ring(oldest_ + held_++);
    WaitFlag<HardEvent::MTE1_MTE2>(flag_of(buffer));
    copy_in(ring_[buffer], tile, depth, line);
    SetFlag<HardEvent::MTE2_MTE1>(flag_of(buffer));

    loaded_depth_ += depth.size();
    if (loaded_depth_ < tile.depth.size()) return;
    loaded_depth_ = 0;
    walk_.advance();
  }

  void copy_in(Slice& slice, const Tile& tile, WorkRange depth, SourceLine line) const {
    const bool rows_are_k = is_b_ ? !s_.trans_b : s_.trans_a;
    const WorkRange side = is_b_ ? tile.columns : tile.rows;
    const WorkRange rows = rows_are_k ? depth : side;
    const WorkRange columns = rows_are_k ? side : depth;
    slice = {cube::L1Matrix<T>::of(slice.matrix.data, rows.size(), rows_are_k), depth.size(), 0};
    const std::int64_t base = tile.batch * (is_b_ ? s_.b_elements() : s_.m * s_.k);
    if (is_b_ && s_.b_is_nz) {
      const std::int64_t pitch = round_up(s_.b_rows(), fractal_rows);
      cube::load_strips(slice.matrix, source_[base + columns.begin * pitch + rows.begin * s_.c0()], rows.size(),
                        columns.size(), pitch, line);
    } else {
      const std::int64_t pitch = !rows_are_k ? s_.k : is_b_ ? s_.n : s_.m;
      cube::load_rows(slice.matrix, 0, source_[base + rows.begin * pitch + columns.begin], rows.size(), columns.size(),
                      pitch, line);
    }
  }

  const Schedule& s_;
  bool is_b_;
  std::int64_t block_;
  GlobalTensor<T> source_;
  TileWalk walk_;                  // at the tile of the next slice to load
  std::int64_t loaded_depth_ = 0;  // of that tile
  std::int64_t first_depth_ = 0;
  std::array<Slice, max_l1_buffers> ring_;
  std::int64_t oldest_ = 0;
  std::int64_t held_ = 0;
};

// A tile's part of the bias goes through L1 to the bias table.
template <class Sum>
class BiasFeed {
 public:
  BiasFeed(const Schedule& s, GM_ADDR address)
      : source_(cube::global_tensor<Sum>(address)),
        l1_{LocalTensor<Sum>(TPosition::C1, s.l1_buffers * (s.l1_a_bytes() + s.l1_b_bytes()), s.l1_n), 1},
        table_(TPosition::C2, 0, s.l1_n),
        l1_flag_(2 * s.l1_buffers) {
    SetFlag<HardEvent::MTE1_MTE2>(l1_flag_);
    release();
  }

  void finish() const {
    WaitFlag<HardEvent::MTE1_MTE2>(l1_flag_);
    WaitFlag<HardEvent::M_MTE1>(table_flag);
  }

  void load(WorkRange columns) const {
    WaitFlag<HardEvent::MTE1_MTE2>(l1_flag_);
    cube::load_rows(l1_, 0, source_[columns.begin], 1, columns.size(), columns.size());
    SetFlag<HardEvent::MTE2_MTE1>(l1_flag_);
    WaitFlag<HardEvent::MTE2_MTE1>(l1_flag_);
    WaitFlag<HardEvent::M_MTE1>(table_flag);
    DataCopyParams params;
    params.blockLen = ceil_div(columns.size(), fractal_rows);  // this path counts in 64 B, and on the 950 in 32
    api::by_architecture([&] { params.blockLen *= 2; }, [] {});
    DataCopy(table_, l1_.data, params);
    SetFlag<HardEvent::MTE1_MTE2>(l1_flag_);
  }

  void release() const { SetFlag<HardEvent::M_MTE1>(table_flag); }

 private:
  static constexpr std::int32_t table_flag = 2;

  GlobalTensor<Sum> source_;
  cube::L1Matrix<Sum> l1_;
  LocalTensor<Sum> table_;
  std::int32_t l1_flag_;
};

template <class T>
class CubeProgram {
 public:
  CubeProgram(const Schedule& s, const Pointers& pointers)
      : s_(s),
        pointers_(pointers),
        a_(s, false, pointers.a),
        b_(s, true, pointers.b),
        multiplier_(s.l0a_bytes(), s.l0b_bytes()),
        sums_(TPosition::CO1, 0, s.l1_m * s.l1_n) {}

  void run() {
    if (s_.bias) bias_.emplace(s_, pointers_.bias);
    if (s_.hf32) SetHF32Mode(true);
    if (!s_.unit_flag) SetFlag<HardEvent::FIX_M>(0);
    TileWalk walk(s_, GetBlockIdx());
    for (; !walk.done(); walk.advance()) {
      accumulate(walk.tile(), walk.ordinal());
      write_out(walk.tile(), walk.ordinal());
    }
    if (s_.ub_slots > 0) {
      for (std::int64_t i = 0; i < std::min(s_.ub_slots, walk.ordinal()); ++i)
        cube::await_vectors<PIPE_FIX>(flag_slot_free);
    } else if (s_.streams_tiles()) {
      for (std::int64_t i = 0; i < std::min(tile_slots, walk.ordinal()); ++i) CrossCoreWaitFlag(flag_slot_free);
    }
    if (!s_.unit_flag) WaitFlag<HardEvent::FIX_M>(0);
    if (s_.hf32) SetHF32Mode(false);
    if (bias_) bias_->finish();
    multiplier_.finish();
    a_.finish();
    b_.finish();
  }

 private:
  using Sum = cube::Accumulator<T>;

  void accumulate(const Tile& tile, std::int64_t ordinal) {
    cube::Part part{.m = tile.rows.size(), .n = tile.columns.size()};
    for (std::int64_t done = 0; done < tile.depth.size(); done += part.k) {
      part.is_first = done == 0;
      part.from_bias = bias_ && part.is_first && tile.share == 0;
      if (part.from_bias) bias_->load(tile.columns);
      if (a_.is_between_slices() || b_.is_between_slices()) {
        for (std::int64_t count = 1; count <= s_.l1_buffers; ++count) {
          // The shallower slice is needed sooner.
          const bool is_b_first = s_.l1_kb < s_.l1_k;
          if (is_b_first) b_.hold(count, ordinal);
          a_.hold(count, ordinal);
          if (!is_b_first) b_.hold(count, ordinal);
        }
      }
      const auto& a = a_.acquire();
      const auto& b = b_.acquire();
      part.k = std::min({s_.l0_k, a.depth - a.used, b.depth - b.used});
      part.a_depth = a.used;
      part.b_depth = b.used;
      if (s_.unit_flag)
        part.unit_flag = done + part.k < tile.depth.size() ? cube::unit_flag_keep : cube::unit_flag_last;
      multiplier_.load(a.matrix, b.matrix, part);
      a_.consume(part.k);
      b_.consume(part.k);
      if (part.is_first && !s_.unit_flag) WaitFlag<HardEvent::FIX_M>(0);
      multiplier_.multiply(sums_, part);
      if (part.from_bias) bias_->release();
    }
  }

  void write_out(const Tile& tile, std::int64_t ordinal) const {
    if (!s_.unit_flag) {
      SetFlag<HardEvent::M_FIX>(0);
      WaitFlag<HardEvent::M_FIX>(0);
    }
    const std::int64_t offset = (tile.batch * s_.m + tile.rows.begin) * s_.n + tile.columns.begin;
    if (s_.ub_slots > 0) {
      if (ordinal >= s_.ub_slots) cube::await_vectors<PIPE_FIX>(flag_slot_free);
      const LocalTensor<Sum> slot(TPosition::VECCALC, ordinal % s_.ub_slots * s_.ub_slot_bytes(),
                                  s_.ub_slot_bytes() / sizeof(Sum));
      cube::split_tile(slot, s_.l1_n, sums_, tile.rows.size(), tile.columns.size(),
                       s_.unit_flag ? cube::unit_flag_last : 0);
      cube::tell_vectors<PIPE_FIX>(flag_sums_written);
    } else if (s_.streams_tiles()) {
      if (ordinal >= tile_slots) CrossCoreWaitFlag(flag_slot_free);
      const std::int64_t slot = GetBlockIdx() * tile_slots + ordinal % tile_slots;
      store<Sum>(tile, pointers_.workspace, slot * s_.l1_m * s_.l1_n, s_.l1_n);
      CrossCoreSetFlag<within_block, PIPE_FIX>(flag_sums_written);
    } else if (s_.reduces()) {
      store<Sum>(tile, pointers_.workspace, tile.share * s_.batch * s_.m * s_.n + offset, s_.n);
    } else if (s_.out == s_.sum_type()) {
      store<Sum>(tile, pointers_.c, offset, s_.n);
    } else if constexpr (std::is_same_v<Sum, float>) {
      if (s_.out == DType::Fp16) store<half>(tile, pointers_.c, offset, s_.n);
      if (s_.out == DType::Bf16) store<bfloat16_t>(tile, pointers_.c, offset, s_.n);
    }
    if (!s_.unit_flag) SetFlag<HardEvent::FIX_M>(0);
  }

  template <class Out>
  void store(const Tile& tile, GM_ADDR address, std::int64_t offset, std::int64_t pitch) const {
    cube::store_tile(cube::global_tensor<Out>(address)[offset], pitch, sums_, tile.rows.size(), tile.columns.size(),
                     s_.unit_flag ? cube::unit_flag_last : 0);
  }

  const Schedule& s_;
  const Pointers& pointers_;
  SliceStream<T> a_;
  SliceStream<T> b_;
  cube::Multiplier<T> multiplier_;
  LocalTensor<Sum> sums_;
  std::optional<BiasFeed<Sum>> bias_;
};

}  // namespace

void multiply_tiles(const Schedule& schedule, const Pointers& pointers, bool signals) {
  if (schedule.in == DType::Fp16) CubeProgram<half>(schedule, pointers).run();
  if (schedule.in == DType::Bf16) CubeProgram<bfloat16_t>(schedule, pointers).run();
  if (schedule.in == DType::Fp32) CubeProgram<float>(schedule, pointers).run();
  if (schedule.in == DType::Int8) CubeProgram<std::int8_t>(schedule, pointers).run();
  if (signals) CrossCoreSetFlag<within_block, PIPE_FIX>(flag_sums_written);
}

}  // namespace npusim::matmul
