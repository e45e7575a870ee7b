#include "ascendc/lib/matmul/feed.h"

#include "ascendc/api/copy.h"
#include "ascendc/api/cube.h"
#include "ascendc/lib/matmul/core_link.h"

namespace npusim::api::mm {
namespace {

using AscendC::TPosition;

constexpr int32_t longest_pitch = UINT16_MAX;

struct Window {
  int32_t row = 0;
  int32_t column = 0;
  int32_t rows = 0;
  int32_t columns = 0;
};

// A pitch too long for its field leaves one copy for each row.
template <class T>
void copy_rows(int32_t offset, int32_t l1_pitch, const Place& place, int32_t pitch, const Window& window) {
  const AscendC::GlobalTensor<T> src = global_at<T>(place)[int64_t{window.row} * pitch + window.column];
  const bool at_once = pitch <= longest_pitch;
  const AscendC::Nd2NzParams params{
      1, at_once ? window.rows : 1, window.columns, 0, at_once ? pitch : window.columns, l1_pitch, 1, 0};
  for (int32_t row = 0; row < (at_once ? 1 : window.rows); ++row) {
    AscendC::DataCopy(local_at<T>(TPosition::A1, offset + row * block_bytes), src[int64_t{row} * pitch], params);
  }
}

// The window's columns count strips, and its rows and both pitches count blocks of 32 B.
void copy_strips(int32_t offset, int32_t l1_pitch, const Place& place, int32_t pitch, const Window& window) {
  const AscendC::GlobalTensor<int8_t> src =
      global_at<int8_t>(place)[(int64_t{window.column} * pitch + window.row) * block_bytes];
  const bool at_once = pitch >= window.rows && pitch - window.rows <= longest_pitch;
  const AscendC::DataCopyParams params{at_once ? window.columns : 1, window.rows, pitch - window.rows,
                                       l1_pitch - window.rows};
  for (int32_t strip = 0; strip < (at_once ? 1 : window.columns); ++strip) {
    AscendC::DataCopy(local_at<int8_t>(TPosition::A1, offset + strip * l1_pitch * block_bytes),
                      src[int64_t{strip} * pitch * block_bytes], params);
  }
}

}  // namespace

void clear_blocks(int32_t offset, int32_t first, int32_t end, int32_t strips) {
  if (first >= end) return;
  AscendC::InitConstValue(local_at<half>(TPosition::A1, offset + first * block_bytes),
                          AscendC::InitConstValueParams<half>{strips, end - first, first, 0});
}

Bytes Feed::configure(const MatrixSpec& spec, const FeedTiling& tiling, bool loads_packs, bool is_left) {
  spec_ = &spec;
  tiling_ = tiling;
  is_left_ = is_left;
  if (spec.space == Space::L1 || spec.format == CubeFormat::SCALAR) return 0;
  const bool rows_are_k = spec.may_transpose == is_left;
  // Blocks side by side in one pack must each start a strip.
  const bool joins = loads_packs && (!rows_are_k || tiling.base % c0_of(spec.type) == 0);
  pack_outer_ = joins ? tiling.step : 1;
  pack_k_ = loads_packs ? tiling.step_k : 1;
  const int32_t packs = tiling.depth / (pack_outer_ * pack_k_);
  slot_count_ = packs >= 2 ? 2 : 1;
  for (Slot& slot : slots_) slot.scales_slot = 0;
  room_to_keep_ = loads_packs ? 0 : least(most(packs - 2, 0), most_kept);
  // A vector goes to L0A in whole fractals, which may reach past its end.
  const Bytes bytes = spec.format == CubeFormat::VECTOR
                          ? bytes_of(spec.type, int64_t{pack_k_} * tiling.base_k) + fractal_bytes
                          : block_bytes_of(spec.type, tiling.base, tiling.base_k, rows_are_k) * pack_outer_ * pack_k_;
  data_bytes_ = static_cast<int32_t>(bytes);
  Bytes beside = spec.is_sparse ? bytes / 4 : 0;
  if (spec.is_mx) {
    beside =
        Bytes{padded(tiling.base, fractal)} * tiling.base_k / mx_step * 2 * pack_outer_ * pack_k_ * tiling.scale_packs;
  }
  slot_bytes_ = static_cast<int32_t>(bytes + beside);
  return (bytes + beside) * (slot_count_ + room_to_keep_);
}

void Feed::begin(const Source& source, const Settings& settings, bool keeps) {
  settings_ = &settings;
  if (keeps && source == source_) return;
  forget();
  source_ = source;
  if (!source.place.is_global()) return;
  if (slot_bytes_ == 0)
    refuse("Matmul: %c is declared to lie in L1, but is given a tensor outside it", is_left_ ? 'A' : 'B');
  if (source.rows_are_k != (spec_->may_transpose == is_left_) && spec_->format != CubeFormat::VECTOR &&
      block_bytes_of(spec_->type, tiling_.base, tiling_.base_k, source.rows_are_k) * pack_outer_ * pack_k_ >
          data_bytes_) {
    refuse("Matmul: %c needs more L1 than its MatmulType allowed for; give ISTRANS and SetTensor the same value",
           is_left_ ? 'A' : 'B');
  }
  k_blocks_ = pieces(source.k, tiling_.base_k);
  k_packs_ = pack_k_ == 1 ? k_blocks_ : pieces(k_blocks_, pack_k_);
  // A band's last two blocks take the slots, so the next band can start to load while they are still in use.
  const int32_t band_blocks = source.outer > tiling_.base ? k_blocks_ * tiling_.step : k_blocks_;
  kept_blocks_ = least(room_to_keep_, most(band_blocks - 2, 0));
}

void Feed::select(int32_t outer_block) {
  outer_block_ = outer_block;
  outer_pack_ = pack_outer_ == 1 ? outer_block : outer_block / pack_outer_;
  band_ = tiling_.step == 1 ? outer_block : outer_block / tiling_.step;
  k_begin_ = k_end_ = 0;
}

BlockView Feed::fetch(int32_t k_block) {
  if (!source_.place.is_global()) {
    return {static_cast<int32_t>(source_.place.address), source_.pitch, outer_block_ * tiling_.base,
            k_block * tiling_.base_k};
  }
  if (k_block < k_begin_ || k_block >= k_end_) enter(k_block);
  BlockView view = view_;
  view.k = (k_block - k_begin_) * tiling_.base_k;
  return view;
}

BlockView Feed::scales_of(const BlockView& block, int32_t k_block) const {
  if (!scales_.place.is_global()) {
    return {static_cast<int32_t>(scales_.place.address), scales_.k, outer_block_ * tiling_.base,
            k_block * tiling_.base_k};
  }
  const int32_t pack_depth = pack_k_ * tiling_.base_k;
  const int32_t earlier_packs = tiling_.scale_packs == 1 ? 0 : k_pack_ % tiling_.scale_packs;
  const int32_t depth = least(tiling_.scale_packs * pack_depth, source_.k - (k_pack_ - earlier_packs) * pack_depth);
  return {block.index_offset, pieces(depth, mx_step), block.outer, block.k + earlier_packs * pack_depth};
}

void Feed::enter(int32_t k_block) {
  k_pack_ = pack_k_ == 1 ? k_block : k_block / pack_k_;
  k_begin_ = k_pack_ * pack_k_;
  k_end_ = k_begin_ + pack_k_;
  view_.pitch = pitch_of(outer_pack_, k_pack_);
  view_.outer = (outer_block_ - outer_pack_ * pack_outer_) * tiling_.base;
  if (const int32_t position = (outer_block_ - band_ * tiling_.step) * k_blocks_ + k_block; position < kept_blocks_) {
    enter_kept(k_block, position);
    view_.index_offset = view_.offset + data_bytes_;
  } else {
    int slot = slot_with(outer_pack_, k_pack_);
    if (slot < 0) {
      leave();
      slot = fill_slot(outer_pack_, k_pack_);
    }
    switch_to(slot);
    view_.offset = l1_offset_ + slot * slot_bytes_;
    view_.index_offset = l1_offset_ + (spec_->is_mx ? slots_[slot].scales_slot : slot) * slot_bytes_ + data_bytes_;
    has_looked_ahead_ = false;
  }
}

void Feed::enter_kept(int32_t k_block, int32_t position) {
  Slot& slot = slots_[keep_slot];
  if (slot.outer_pack != band_) {
    leave();
    slot.freed.await();
    slot.outer_pack = band_;
    for (uint64_t& word : kept_) word = 0;
  }
  view_.offset = l1_offset_ + (slot_count_ + position) * slot_bytes_;
  const uint64_t bit = uint64_t{1} << (position & 63);
  if ((kept_[position >> 6] & bit) == 0) {
    kept_[position >> 6] |= bit;
    if (spec_->is_mx) copy_scales(view_.offset + data_bytes_, outer_block_, k_block);
    copy_pack(view_.offset, outer_block_, k_block);
    slot.filled.raise();
  }
  switch_to(keep_slot);
}

int Feed::slot_with(int32_t outer_pack, int32_t k_pack) const {
  for (int slot = 0; slot < slot_count_; ++slot) {
    if (slots_[slot].outer_pack == outer_pack && slots_[slot].k_pack == k_pack) return slot;
  }
  return -1;
}

int Feed::fill_slot(int32_t outer_pack, int32_t k_pack) {
  last_filled_ = slot_count_ == 1 ? 0 : last_filled_ ^ 1;
  Slot& slot = slots_[last_filled_];
  drop_unread(slot);
  slot.freed.await();
  if (spec_->is_mx) bring_scales(last_filled_, outer_pack, k_pack);
  copy_pack(l1_offset_ + last_filled_ * slot_bytes_, outer_pack, k_pack);
  slot.filled.raise();
  slot.outer_pack = outer_pack;
  slot.k_pack = k_pack;
  return last_filled_;
}

// A pack that was loaded ahead in vain must land before another overwrites it.
void Feed::drop_unread(Slot& slot) {
  if (!slot.filled.is_raised()) return;
  slot.filled.await();
  AscendC::PipeBarrier<PIPE_MTE2>();
}

void Feed::switch_to(int slot) {
  if (slot != current_) leave();
  current_ = slot;
  // The next load then takes the other slot.
  if (slot != keep_slot) last_filled_ = slot;
  slots_[slot].filled.await();
}

void Feed::look_ahead(int32_t first_k_block) {
  if (has_looked_ahead_) return;
  has_looked_ahead_ = true;
  if (slot_count_ == 1 || (pack_k_ == 1 && !spec_->preloads)) return;
  int32_t outer_pack = outer_pack_;
  const int32_t k_pack = k_pack_ + 1 == k_packs_ ? 0 : k_pack_ + 1;
  if (k_packs_ == 1) {
    if (!spec_->preloads || ++outer_pack * pack_outer_ * tiling_.base >= source_.outer) return;
  } else if (k_pack * pack_k_ == first_k_block) {
    return;
  }
  if (slot_with(outer_pack, k_pack) < 0) fill_slot(outer_pack, k_pack);
}

void Feed::leave() {
  if (current_ >= 0) slots_[current_].freed.raise();
  current_ = -1;
}

void Feed::forget() {
  leave();
  for (Slot& slot : slots_) slot.outer_pack = slot.scales_outer = -1;
  k_begin_ = k_end_ = 0;
  has_looked_ahead_ = true;
}

void Feed::release() {
  forget();
  for (Slot& slot : slots_) {
    drop_unread(slot);
    slot.freed.await();
  }
}

int32_t Feed::pitch_of(int32_t outer_pack, int32_t k_pack) const {
  if (spec_->format == CubeFormat::VECTOR) return 1;
  const int32_t span = source_.rows_are_k ? pack_k_ * tiling_.base_k : pack_outer_ * tiling_.base;
  const int32_t left = source_.rows_are_k ? source_.k - k_pack * span : source_.outer - outer_pack * span;
  if (spec_->is_mx && source_.rows_are_k) return padded(least(span, left), mx_step);
  return padded(least(span, left), row_unit(spec_->type, source_.rows_are_k));
}

void Feed::clear_last_mx_step(int32_t offset, int32_t l1_pitch, int32_t outer_size, int32_t k_size) const {
  const int32_t c0 = c0_of(spec_->type);
  if (source_.rows_are_k) {
    clear_blocks(offset, k_size, l1_pitch, pieces(outer_size, c0));
  } else {
    clear_blocks(offset, pieces(k_size, c0) * l1_pitch, padded(k_size, mx_step) / c0 * l1_pitch);
  }
}

// The other slot may still be in use, so new scales go where its own do not lie.
void Feed::bring_scales(int slot, int32_t outer_pack, int32_t k_pack) {
  const int32_t first = tiling_.scale_packs == 1 ? k_pack : k_pack - k_pack % tiling_.scale_packs;
  const auto serves = [&](int place) {
    return slots_[place].scales_outer == outer_pack && slots_[place].scales_k == first;
  };
  int& place = slots_[slot].scales_slot;
  if (slot_count_ == 2) place = slots_[slot ^ 1].scales_slot ^ (serves(slots_[slot ^ 1].scales_slot) ? 0 : 1);
  if (serves(place)) return;
  slots_[place].scales_outer = outer_pack;
  slots_[place].scales_k = first;
  copy_scales(l1_offset_ + place * slot_bytes_ + data_bytes_, outer_pack, first);
}

void Feed::copy_scales(int32_t to, int32_t outer_pack, int32_t k_pack) const {
  if (!scales_.place.is_global()) return;
  const int32_t outer = outer_pack * pack_outer_ * tiling_.base;
  const int32_t k = k_pack * pack_k_ * tiling_.base_k;
  const int32_t outer_size = least(pack_outer_ * tiling_.base, source_.outer - outer);
  const int32_t pairs = pieces(least(tiling_.scale_packs * pack_k_ * tiling_.base_k, source_.k - k), mx_step);
  if (spec_->scale_format == CubeFormat::NZ) {
    copy_strips(to, pairs, scales_.place, scales_.pitch,
                {k / mx_step, outer / fractal, pairs, pieces(outer_size, fractal)});
  } else if (scales_.rows_are_k) {
    copy_rows<half>(to, pairs, scales_.place, scales_.pitch, {k / mx_step, outer, pairs, outer_size});
  } else {
    AscendC::DataCopy(local_at<half>(TPosition::A1, to),
                      global_at<half>(scales_.place)[int64_t{outer} * scales_.pitch + k / mx_step],
                      AscendC::Dn2NzParams{1, pairs, outer_size, 0, scales_.pitch, pairs, 1, 0});
  }
}

void Feed::copy_pack(int32_t offset, int32_t outer_pack, int32_t k_pack) const {
  const int32_t outer = outer_pack * pack_outer_ * tiling_.base;
  const int32_t k = k_pack * pack_k_ * tiling_.base_k;
  const int32_t outer_size = least(pack_outer_ * tiling_.base, source_.outer - outer);
  const int32_t k_size = least(pack_k_ * tiling_.base_k, source_.k - k);
  if (spec_->is_mx) clear_last_mx_step(offset, pitch_of(outer_pack, k_pack), outer_size, k_size);
  if (spec_->copy_in != nullptr) {
    const Window asked =
        is_left_ ? Window{outer_pack, k_pack, outer_size, k_size} : Window{k_pack, outer_pack, k_size, outer_size};
    return spec_->copy_in(local_at<int8_t>(TPosition::A1, offset), global_at<int8_t>(source_.place).GetPhyAddr(),
                          asked.row, asked.column, asked.rows, asked.columns, settings_->user_tiling,
                          settings_->user_data);
  }
  Window window = source_.rows_are_k ? Window{k, outer, k_size, outer_size} : Window{outer, k, outer_size, k_size};
  const int32_t l1_pitch = pitch_of(outer_pack, k_pack);
  const int32_t c0 = c0_of(spec_->type);
  if (tiling_.clears_padding && source_.rows_are_k) {
    clear_blocks(offset, pieces(window.columns, c0) * l1_pitch, padded(window.columns, fractal) / c0 * l1_pitch);
  } else if (tiling_.clears_padding) {
    clear_blocks(offset, window.rows, l1_pitch, pieces(window.columns, c0));
  }
  if (spec_->is_sparse) {
    // The index has 8 B where the matrix has a block.
    copy_strips(offset + data_bytes_, l1_pitch / 4, settings_->sparse_index, padded(settings_->org_n, fractal) / 4,
                {outer / 4, k / c0, l1_pitch / 4, pieces(k_size, c0)});
  }
  if (spec_->format == CubeFormat::NZ) {
    if ((window.column & (c0 - 1)) != 0)
      refuse("Matmul: the base blocks of an NZ matrix must be multiples of %d columns wide", c0);
    copy_strips(offset, l1_pitch, source_.place, source_.pitch,
                {window.row, window.column / c0, window.rows, pieces(window.columns, c0)});
  } else if (spec_->type == DType::Int4) {
    window = {window.row, window.column / 2, window.rows, pieces(window.columns, 2)};
    copy_rows<int8_t>(offset, l1_pitch, source_.place, source_.pitch / 2, window);
  } else {
    with_type<half, bfloat16_t, int8_t, float>(
        spec_->type, [&]<class T> { copy_rows<T>(offset, l1_pitch, source_.place, source_.pitch, window); });
  }
}

}  // namespace npusim::api::mm
