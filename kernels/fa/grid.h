#pragma once

#include <string>
#include <vector>

#include "kernels/fa/blocks.h"
#include "kernels/fa/parameters.h"

namespace npusim::fa {

// The scheduler's price for a block.
constexpr std::int64_t block_cost(std::int64_t rows, std::int64_t keys) {
  return 6 * ceil_div(rows, 16) + 10 * ceil_div(keys, 64);
}

// Sums over blocks that hold visible scores.
struct Work {
  std::int64_t row_blocks = 0;
  std::int64_t blocks = 0;
  std::int64_t cost = 0;
  std::int64_t q_rows = 0;  // once for each row block
  std::int64_t rows = 0;    // once for each block
  std::int64_t keys = 0;
  std::int64_t scores = 0;
  std::int64_t padded_scores = 0;  // with the rows in whole fractals

  void add(const Work& other, std::int64_t times = 1);
};

// Of some of a row block's key blocks.
Work work_of(const RowBlock& row_block, WorkRange key_blocks);

// All the blocks of a problem. It refers to `batch`.
class Grid {
 public:
  // Throws TilingError if there are more blocks than one run simulates.
  Grid(const Batch& batch, BlockSize size);

  const Attention& attention() const { return batch_.attention; }
  BlockSize size() const { return size_; }
  std::int64_t heads() const { return attention().batch * attention().kv_heads; }
  const Sequence& sequence(std::int64_t head) const { return batch_.sequences[head / attention().kv_heads]; }
  std::int64_t row_blocks(std::int64_t head) const { return row_block_count(attention(), sequence(head), size_); }
  RowBlock row_block(const Position& at) const {
    return {attention(), sequence(at.head), size_, at.head % attention().kv_heads, at.row_block};
  }

  const Work& work() const { return total_; }
  const Work& work(std::int64_t head) const { return summary(head).work; }
  Work work(const Position& begin, const Position& end) const;
  std::int64_t last_block_cost(std::int64_t head) const { return summary(head).last_block_cost; }

  // The first block with visible scores at or after `from`; end() if there is none.
  Position first_block(Position from) const;
  Position end() const { return {heads(), 0, 0}; }

  // The largest extents of any block.
  BlockSize largest() const { return largest_; }
  // Whether any output row lies in no block: padding, or a row block that sees nothing.
  bool has_blank_rows() const { return has_blank_rows_; }

 private:
  // The KV heads of a sequence are all alike.
  struct HeadSummary {
    Work work;
    std::int64_t last_block_cost = 0;
  };

  const HeadSummary& summary(std::int64_t head) const { return summaries_[head / attention().kv_heads]; }
  HeadSummary summarise(const Sequence& sequence);

  const Batch& batch_;
  BlockSize size_;
  std::vector<HeadSummary> summaries_;
  Work total_;
  BlockSize largest_{1, 1};
  bool has_blank_rows_ = false;
};

std::string text_of(const Position& position);  // "(0, 2, 0)"

}  // namespace npusim::fa
