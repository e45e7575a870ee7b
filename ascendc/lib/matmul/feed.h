#pragma once

// One operand's way from GM into L1.

#include "ascendc/lib/matmul/handles.h"

namespace npusim::api::mm {

// A matrix as the user stores it. Its "outer" axis is M for A and N for B.
struct Source {
  Place place;
  int32_t outer = 0;
  int32_t k = 0;
  int32_t pitch = 0;  // ND: elements between rows. NZ: rows in a strip
  bool rows_are_k = false;

  bool operator==(const Source&) const = default;
};

// Where a base block lies in an NZ matrix in L1.
struct BlockView {
  int32_t offset = 0;  // bytes, of the matrix
  int32_t pitch = 0;   // rows in a strip
  int32_t outer = 0;   // elements
  int32_t k = 0;
  int32_t index_offset = 0;  // of a sparse matrix's index, or an MX matrix's scales
};

struct FeedTiling {
  int32_t base = 0;
  int32_t base_k = 0;
  int32_t step = 1;
  int32_t step_k = 1;
  int32_t depth = 1;
  bool clears_padding = false;  // up to 16 along the outer axis, since C shows those columns
  int32_t scale_packs = 1;      // the packs along K that one copy of MX scales serves
};

// The rows that an NZ strip is padded to in L1. Narrow types are transposed in squares.
constexpr int32_t row_unit(DType type, bool rows_are_k) { return rows_are_k ? most(fractal, c0_of(type)) : fractal; }

constexpr Bytes block_bytes_of(DType type, int32_t outer, int32_t k, bool rows_are_k) {
  const int32_t unit = row_unit(type, rows_are_k);
  return bytes_of(type, int64_t{padded(outer, unit)} * padded(k, rows_are_k ? unit : c0_of(type)));
}

// Zeroes the blocks from `first` up to `end` in each of these strips of L1.
void clear_blocks(int32_t offset, int32_t first, int32_t end, int32_t strips = 1);

// Copies bring "packs" of base blocks into one or two slots in turn. With the Norm template a pack is one block, and
// the rest of the depth keeps the first blocks of a band for as long as the walk stays on it.
class Feed {
 public:
  // Returns the bytes of L1 that it needs.
  Bytes configure(const MatrixSpec& spec, const FeedTiling& tiling, bool loads_packs, bool is_left);
  void move_to(int32_t l1_offset) { l1_offset_ = l1_offset; }

  // `keeps` says that L1 may still serve what it holds of the same matrix.
  void begin(const Source& source, const Settings& settings, bool keeps);
  // The scales of an MX matrix, taken as a matrix of pairs of them. They come into L1 with the first pack that they
  // serve.
  void take_scales(const Source& scales) { scales_ = scales; }
  void select(int32_t outer_block);
  // Loads the block unless L1 has it, and lets MTE1 wait for it.
  BlockView fetch(int32_t k_block);
  // Where the scales of a block just fetched lie. The pitch counts pairs, and the rest is as in `block`.
  BlockView scales_of(const BlockView& block, int32_t k_block) const;
  // Starts to load the pack that follows the last one fetched, in a walk along K that began at `first_k_block`.
  void look_ahead(int32_t first_k_block);
  // MTE1 has been given all its reads of the current pack.
  void leave();
  // Leaves no flag set, and nothing in L1.
  void release();

  const Source& source() const { return source_; }
  int32_t pack_k() const { return pack_k_; }

 private:
  struct Slot {
    int32_t outer_pack = -1;
    int32_t k_pack = -1;
    int scales_slot = 0;        // beside which its pack's scales lie
    int32_t scales_outer = -1;  // the first pack that the scales beside this slot serve
    int32_t scales_k = -1;
    Signal<AscendC::HardEvent::MTE2_MTE1> filled;
    Signal<AscendC::HardEvent::MTE1_MTE2> freed;
  };
  static constexpr int32_t most_kept = 256;
  static constexpr int keep_slot = 2;

  void forget();
  void enter(int32_t k_block);
  void enter_kept(int32_t k_block, int32_t position);
  int slot_with(int32_t outer_pack, int32_t k_pack) const;
  int fill_slot(int32_t outer_pack, int32_t k_pack);
  static void drop_unread(Slot& slot);
  void switch_to(int slot);
  int32_t pitch_of(int32_t outer_pack, int32_t k_pack) const;
  void copy_pack(int32_t offset, int32_t outer_pack, int32_t k_pack) const;
  void clear_last_mx_step(int32_t offset, int32_t l1_pitch, int32_t outer_size, int32_t k_size) const;
  void bring_scales(int slot, int32_t outer_pack, int32_t k_pack);
  void copy_scales(int32_t to, int32_t outer_pack, int32_t k_pack) const;

  const MatrixSpec* spec_ = nullptr;
  const Settings* settings_ = nullptr;
  FeedTiling tiling_;
  bool is_left_ = false;
  int32_t pack_outer_ = 1;  // blocks
  int32_t pack_k_ = 1;
  int32_t slot_bytes_ = 0;
  int32_t data_bytes_ = 0;  // of a slot, before the index or the scales
  int32_t slot_count_ = 1;
  int32_t room_to_keep_ = 0;  // blocks
  int32_t l1_offset_ = 0;

  Source source_;
  Source scales_;
  int32_t k_blocks_ = 0;
  int32_t k_packs_ = 0;
  int32_t kept_blocks_ = 0;
  Slot slots_[3];
  uint64_t kept_[most_kept / 64] = {};  // a bit for each block that is there
  int current_ = -1;
  int last_filled_ = 1;
  bool has_looked_ahead_ = true;

  int32_t outer_block_ = 0;
  int32_t outer_pack_ = 0;
  int32_t band_ = 0;
  int32_t k_pack_ = 0;
  int32_t k_begin_ = 0;  // the blocks that `view_` serves
  int32_t k_end_ = 0;
  BlockView view_;
};

}  // namespace npusim::api::mm
