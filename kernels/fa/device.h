#pragma once

// What the cube core's and the vector cores' programs share: both walk the same steps, in the same order.

#include <array>

#include "kernels/common/device/cube_tiles.h"
#include "kernels/fa/launches.h"

namespace npusim::fa {

// Cross-core flags between a cube core and its two vector cores. None frees a slot of a ring: by the time a core has
// waited for its input, the other side has read the slot that it is about to write.
inline constexpr std::uint16_t scores_ready = 1;
inline constexpr std::uint16_t probabilities_ready = 2;
inline constexpr std::uint16_t product_ready = 3;
// Direct, the cube core also waits until one of the two buffers in UB is free.
inline constexpr std::uint16_t scores_taken = 4;
inline constexpr std::uint16_t product_taken = 5;

// An optional tensor that is absent stays unbound.
template <class T>
AscendC::GlobalTensor<T> global(GM_ADDR address) {
  return address != nullptr ? cube::global_tensor<T>(address) : AscendC::GlobalTensor<T>();
}

inline Sequence read_sequence(const Program& p, const Pointers& gm, std::int64_t batch) {
  Sequence sequence{batch, p.sq, p.skv, batch * p.sq, batch * p.skv};
  const auto read = [&](GM_ADDR address, bool is_packed, std::int64_t& length, std::int64_t& start) {
    const auto words = global<std::int32_t>(address);
    if (is_packed) start = words.GetValue(batch);
    length = is_packed ? words.GetValue(batch + 1) - start : words.GetValue(batch);
  };
  if (p.has_q_lens) read(gm.q_lens, p.packs_q(), sequence.q_len, sequence.q_start);
  if (p.has_kv_lens) read(gm.kv_lens, p.packs_kv(), sequence.kv_len, sequence.kv_start);
  return sequence;
}

template <class Record>
Record read_record(const Pointers& gm, std::int64_t first_word) {
  const auto words = global<std::int32_t>(gm.metadata)[first_word];
  return Record::read([&](std::int64_t word) -> std::int64_t { return words.GetValue(word); });
}

// Rows of one KV head.
struct Rows {
  Sequence sequence;
  RowAxis axis;
  WorkRange range;

  std::int64_t size() const { return range.size(); }
  Rows part(std::int64_t first, std::int64_t most) const {
    return {sequence, axis, {range.begin + first, std::min(range.end, range.begin + first + most)}};
  }
};

// One block. A task is the steps that a core takes on one row block.
struct Step {
  Rows rows;
  std::int64_t kv_head = 0;
  WorkRange keys;
  bool is_first = false;  // of its task
  bool is_last = false;
  std::int64_t turn = 0;           // its place in the rings
  std::int64_t task_turn = 0;      // the same for what lasts as long as a task
  std::int64_t partial_slot = -1;  // if the task has only some of the row block's keys
};

// Calls `visit` with each step that the metadata gives to one cube core.
template <class Visit>
void for_each_step(const Program& p, const Pointers& gm, std::int64_t core, Visit visit) {
  Step step{.rows = {.sequence = {.batch = -1}}};
  Sequence& sequence = step.rows.sequence;
  for (std::int64_t section = 0; section < p.sections; ++section) {
    const auto share = read_record<Share>(gm, p.records().share_at(section, core));
    std::int64_t next_slot = section * p.slots + share.first_slot;
    for (Position at{share.begin.head, share.begin.row_block, 0}; at < share.end;) {
      if (at.head / p.kv_heads != sequence.batch) sequence = read_sequence(p, gm, at.head / p.kv_heads);
      if (at.row_block >= row_block_count(p, sequence, p.size)) {
        at = {at.head + 1, 0, 0};
        continue;
      }
      step.kv_head = at.head % p.kv_heads;
      const RowBlock row_block(p, sequence, p.size, step.kv_head, at.row_block);
      const WorkRange key_blocks = row_block.key_blocks_between(at, share.begin, share.end);
      ++at.row_block;
      if (key_blocks.size() <= 0) continue;
      step.rows.axis = row_block.axis;
      step.rows.range = row_block.rows;
      step.partial_slot = key_blocks.size() < row_block.key_blocks.size() ? next_slot++ : -1;
      for (std::int64_t key_block = key_blocks.begin; key_block < key_blocks.end; ++key_block) {
        step.keys = row_block.keys_of(key_block);
        step.is_first = key_block == key_blocks.begin;
        step.is_last = key_block + 1 == key_blocks.end;
        visit(step);
        step.turn = (step.turn + 1) % p.ring();
      }
      step.task_turn = (step.task_turn + 1) % p.ring();
    }
  }
}

// Takes each step through `front`, and `preload` steps later through `back`.
template <class Front, class Back>
void run_pipeline(const Program& p, const Pointers& gm, std::int64_t core, Front front, Back back) {
  std::array<Step, max_preload + 1> in_flight;
  std::int64_t begun = 0;
  std::int64_t ended = 0;
  const auto leave = [&](std::int64_t count) {
    while (begun - ended > count) back(in_flight[ended++ % p.ring()]);
  };
  for_each_step(p, gm, core, [&](const Step& step) {
    in_flight[begun++ % p.ring()] = step;
    front(step);
    leave(step.is_last && !p.chain ? 0 : p.preload);
  });
  leave(0);
}

}  // namespace npusim::fa
