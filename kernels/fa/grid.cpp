#include "kernels/fa/grid.h"

#include <fmt/core.h>

#include "base/error.h"

namespace npusim::fa {
namespace {

// At the default block size, 32 heads of causal attention on 256k tokens.
constexpr std::int64_t max_score_blocks = 1 << 24;

void require_bearable(std::int64_t blocks, BlockSize size) {
  if (blocks <= max_score_blocks) return;
  throw TilingError(
      fmt::format("the scores make more than {} blocks of {}x{}, the most that one run simulates; shrink "
                  "the problem or raise block_q or block_kv",
                  max_score_blocks, size.rows, size.keys));
}

}  // namespace

void Work::add(const Work& other, std::int64_t times) {
  for (const auto sum : {&Work::row_blocks, &Work::blocks, &Work::cost, &Work::q_rows, &Work::rows, &Work::keys,
                         &Work::scores, &Work::padded_scores}) {
    this->*sum += other.*sum * times;
  }
}

Work work_of(const RowBlock& row_block, WorkRange key_blocks) {
  const std::int64_t blocks = key_blocks.size();
  if (blocks <= 0) return {};
  const std::int64_t rows = row_block.rows.size();
  const WorkRange first = row_block.keys_of(key_blocks.begin);
  const WorkRange last = row_block.keys_of(key_blocks.end - 1);
  const std::int64_t keys = last.end - first.begin;
  std::int64_t cost = block_cost(rows, first.size());
  if (blocks > 1) cost += (blocks - 2) * block_cost(rows, row_block.block_keys) + block_cost(rows, last.size());
  return {1, blocks, cost, rows, rows * blocks, keys, rows * keys, round_up(rows, 16) * keys};
}

Grid::Grid(const Batch& batch, BlockSize size) : batch_(batch), size_(size) {
  const Attention& a = batch.attention;
  std::int64_t all_row_blocks = 0;
  for (const Sequence& sequence : batch.sequences) all_row_blocks += row_block_count(a, sequence, size) * a.kv_heads;
  require_bearable(all_row_blocks, size);
  for (const Sequence& sequence : batch.sequences) {
    const Sequence& before = batch.sequences[std::max<std::int64_t>(sequence.batch - 1, 0)];
    const bool repeats = sequence.batch > 0 && before.q_len == sequence.q_len && before.kv_len == sequence.kv_len;
    summaries_.push_back(repeats ? summaries_.back() : summarise(sequence));
    total_.add(summaries_.back().work, a.kv_heads);
    require_bearable(total_.blocks, size);
  }
}

Grid::HeadSummary Grid::summarise(const Sequence& sequence) {
  const Attention& a = attention();
  HeadSummary head;
  has_blank_rows_ |= !a.packs_q() && sequence.q_len < a.sq;
  for (std::int64_t index = 0; index < row_block_count(a, sequence, size_); ++index) {
    const RowBlock row_block(a, sequence, size_, 0, index);
    if (row_block.key_blocks.size() == 0) {
      has_blank_rows_ = true;
      continue;
    }
    head.work.add(work_of(row_block, row_block.key_blocks));
    head.last_block_cost = block_cost(row_block.rows.size(), row_block.keys_of(row_block.key_blocks.end - 1).size());
    largest_.keys = std::max(largest_.keys, std::min(size_.keys, row_block.keys.size()));
  }
  largest_.rows = std::max(largest_.rows, std::min(size_.rows, (a.packs_q() ? sequence.q_len : a.sq) * a.group()));
  return head;
}

Work Grid::work(const Position& begin, const Position& end) const {
  Work sum;
  for (Position at{begin.head, begin.row_block, 0}; at < end && at.head < heads();) {
    const bool is_whole_head = at >= begin && at.row_block == 0 && at.head < end.head;
    if (is_whole_head) sum.add(work(at.head));
    if (is_whole_head || at.row_block >= row_blocks(at.head)) {
      at = {at.head + 1, 0, 0};
      continue;
    }
    const RowBlock block = row_block(at);
    sum.add(work_of(block, block.key_blocks_between(at, begin, end)));
    ++at.row_block;
  }
  return sum;
}

Position Grid::first_block(Position from) const {
  while (from.head < heads()) {
    if (work(from.head).blocks == 0) {
      from = {round_up(from.head + 1, attention().kv_heads), 0, 0};
    } else if (from.row_block >= row_blocks(from.head)) {
      from = {from.head + 1, 0, 0};
    } else {
      const WorkRange key_blocks = row_block(from).key_blocks;
      from.key_block = std::max(from.key_block, key_blocks.begin);
      if (from.key_block < key_blocks.end) return from;
      from = {from.head, from.row_block + 1, 0};
    }
  }
  return end();
}

std::string text_of(const Position& position) {
  return fmt::format("({}, {}, {})", position.head, position.row_block, position.key_block);
}

}  // namespace npusim::fa
