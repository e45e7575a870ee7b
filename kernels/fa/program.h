#pragma once

// What the device code is told: the problem, the tiling, and how they divide each memory.

#include <cstdint>

#include "kernels/fa/records.h"
#include "sim/isa/places.h"

namespace npusim::fa {

inline constexpr std::int64_t max_preload = 8;
inline constexpr std::int64_t float_lanes = repeat_bytes / sizeof(float);
inline constexpr std::int64_t block_lanes = block_bytes / sizeof(float);
inline constexpr std::int64_t max_chunk_rows = 128;
// The direct softmax takes two registers of scores at a time, up to four times a row.
inline constexpr std::int64_t pair_lanes = 2 * float_lanes;
inline constexpr std::int64_t max_direct_keys = 4 * pair_lanes;

struct Tiling {
  BlockSize size;
  std::int64_t preload = 0;  // steps by which QK and softmax run ahead of PV and the rescale
  bool chain = false;        // they run on into the next row block
  std::int64_t chunk = 0;    // scores that a vector core takes at a time
  std::int64_t split_kv = 0;
  std::int64_t blocks = 1;
  bool direct = false;  // Ascend 950: the cores hand their tiles over on the chip, and not through rings in GM
};

struct Program : Attention, Tiling {
  BlockSize largest;      // of the blocks that there are
  std::int64_t tile = 0;  // the side of one Mmad, and the keys in one L1 buffer
  std::int64_t l1_buffers = 0;
  Bytes l0c_half = 0;
  std::int64_t sections = 1;
  std::int64_t slots = 0;  // for partial results, in each section
  bool has_blank_rows = false;

  constexpr RecordLayout records() const { return {sections, blocks}; }

  // Row pitches in elements, the same in the workspaces and in UB.
  static constexpr std::int64_t score_pitch(std::int64_t keys) { return round_up(keys, float_lanes); }
  static constexpr std::int64_t direct_pitch(std::int64_t keys) { return round_up(keys, pair_lanes); }
  constexpr std::int64_t o_pitch() const { return round_up(head_dim_v, fractal_rows); }

  // Each cube core has rings in GM for the scores, the probabilities and the products.
  constexpr std::int64_t ring() const { return preload + 1; }
  constexpr std::int64_t score_slot() const { return largest.rows * score_pitch(largest.keys); }
  constexpr std::int64_t product_slot() const { return largest.rows * o_pitch(); }
  // A partial result holds its rows of O, then a block for each row's maximum, then one for each row's sum.
  constexpr std::int64_t partial_slot() const { return largest.rows * (o_pitch() + 2 * block_lanes); }

  // L1 holds Q, then buffers that each take a tile of K, or one of V and one of P. Direct, P has a ring before them.
  constexpr std::int64_t padded_rows() const { return round_up(largest.rows, fractal_rows); }
  constexpr Bytes q_bytes() const { return padded_rows() * round_up(head_dim, fractal_rows) * 2; }
  constexpr Bytes kv_tile_bytes() const { return tile * round_up(std::max(head_dim, head_dim_v), fractal_rows) * 2; }
  constexpr Bytes p_tile_bytes() const { return direct ? 0 : padded_rows() * tile * 2; }
  constexpr Bytes p_slot_bytes() const { return direct ? padded_rows() * round_up(largest.keys, fractal_rows) * 2 : 0; }
  constexpr Bytes p_slot_at(std::int64_t turn) const { return q_bytes() + turn * p_slot_bytes(); }
  constexpr Bytes buffer_at(std::int64_t buffer) const {
    return p_slot_at(ring()) + buffer * (kv_tile_bytes() + p_tile_bytes());
  }
  constexpr Bytes l0_tile_bytes() const { return tile * tile * 2; }
  constexpr Bytes product_bytes() const { return padded_rows() * o_pitch() * 4; }

  // UB, in fp32 elements. A vector core has half of the rows, and takes them in chunks of whole blocks of statistics.
  constexpr std::int64_t half_rows() const { return ceil_div(largest.rows, vectors_per_cube); }
  // Of P as NZ. An odd number keeps a row's blocks in different banks.
  constexpr std::int64_t strip_rows() const { return half_rows() | 1; }
  constexpr std::int64_t inbox_floats() const {
    const std::int64_t widest = std::max(score_pitch(largest.keys), o_pitch() + 2 * block_lanes);
    const std::int64_t at_a_time = direct ? strip_rows() * direct_pitch(largest.keys) : chunk;
    return round_up(std::max(at_a_time, std::min(block_lanes, half_rows()) * widest), 4 * float_lanes);
  }
  constexpr std::int64_t chunk_rows(std::int64_t pitch) const {
    return std::clamp(round_down(inbox_floats() / pitch, block_lanes), block_lanes, max_chunk_rows);
  }
  // With a block for each row.
  static constexpr std::int64_t spread_floats = max_chunk_rows * block_lanes;
  // A chunk of 16-bit results, then their log-sum-exp.
  constexpr std::int64_t outbox_floats() const { return inbox_floats() / 2 + (writes_lse ? spread_floats : 0); }
  constexpr std::int64_t accumulator_floats() const { return half_rows() * o_pitch(); }
  // Each pass of a reduction leaves an eighth of the one before.
  constexpr std::int64_t scratch_floats() const {
    return std::max(spread_floats, round_up(inbox_floats() / 7, float_lanes) + 4 * float_lanes);
  }
  constexpr std::int64_t statistic_floats() const { return round_up(half_rows(), block_lanes); }
  constexpr std::int64_t small_floats() const {
    return float_lanes + scratch_floats() + 2 * spread_floats + max_chunk_rows + 3 * ring() * statistic_floats();
  }
  // Direct, the scores arrive in the inboxes, and the products in two buffers after all the rest.
  constexpr std::int64_t product_at(std::int64_t turn) const {
    return 2 * (inbox_floats() + outbox_floats()) + (1 + turn) * accumulator_floats() + small_floats();
  }
};

}  // namespace npusim::fa
