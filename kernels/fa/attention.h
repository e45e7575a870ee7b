#pragma once

// One attention problem and its geometry, which the planner and the device code share.

#include <algorithm>
#include <cstdint>

#include "kernels/common/work_split.h"
#include "sim/isa/dtype.h"

namespace npusim::fa {

enum class Layout : std::uint8_t { Bnsd, Bsnd, Tnd };
enum class PageLayout : std::uint8_t { Bbnd, Bnbd, Nz };

// A side of the window that hides nothing.
inline constexpr std::int64_t unbounded = std::int64_t{1} << 40;

struct Sequence {
  std::int64_t batch = 0;
  std::int64_t q_len = 0;
  std::int64_t kv_len = 0;
  std::int64_t q_start = 0;  // the tokens before it, padding included
  std::int64_t kv_start = 0;
};

// Where a tensor keeps the vector of each token and head, counted in vectors.
struct Placement {
  std::int64_t base = 0;
  std::int64_t token_pitch = 0;
  std::int64_t head_pitch = 0;

  constexpr std::int64_t at(std::int64_t token, std::int64_t head) const {
    return base + token * token_pitch + head * head_pitch;
  }
};

struct Attention {
  DType dtype = DType::Fp16;
  std::int64_t batch = 1;
  std::int64_t heads = 1;
  std::int64_t kv_heads = 1;
  std::int64_t sq = 0;  // the longest that a sequence may be
  std::int64_t skv = 0;
  std::int64_t head_dim = 0;
  std::int64_t head_dim_v = 0;
  float scale = 1;
  std::int64_t left = unbounded;
  std::int64_t right = unbounded;
  Layout layout = Layout::Bnsd;
  std::int64_t page_size = 0;  // 0 if K and V are not paged
  std::int64_t pages = 0;
  PageLayout page_layout = PageLayout::Bbnd;
  bool is_latent = false;  // V is the first columns of K
  bool writes_lse = true;
  bool has_q_lens = false;  // lengths come from a tensor
  bool has_kv_lens = false;
  std::int64_t q_tokens = 0;  // of the whole batch, padding included
  std::int64_t kv_tokens = 0;

  constexpr std::int64_t group() const { return heads / kv_heads; }
  constexpr std::int64_t v_pitch() const { return is_latent ? head_dim : head_dim_v; }
  constexpr bool is_paged() const { return page_size > 0; }
  constexpr bool packs_q() const { return layout == Layout::Tnd; }
  constexpr bool packs_kv() const { return packs_q() && !is_paged(); }
  constexpr std::int64_t pages_per_sequence() const { return ceil_div(skv, page_size); }

  // The keys that at least one of `tokens` sees. The diagonal ends at the last token and the last key.
  constexpr WorkRange keys_seen(const Sequence& sequence, WorkRange tokens) const {
    const std::int64_t diagonal = sequence.kv_len - sequence.q_len;
    return {std::clamp<std::int64_t>(tokens.begin + diagonal - left, 0, sequence.kv_len),
            std::clamp<std::int64_t>(tokens.end + diagonal + right, 0, sequence.kv_len)};
  }

  // Of Q and O.
  constexpr Placement q_placement(const Sequence& sequence) const {
    const std::int64_t base = sequence.q_start * heads;
    return layout == Layout::Bnsd ? Placement{base, 1, sq} : Placement{base, heads, 1};
  }
  // Of K and V without pages.
  constexpr Placement kv_placement(const Sequence& sequence) const {
    const std::int64_t base = sequence.kv_start * kv_heads;
    return layout == Layout::Bnsd ? Placement{base, 1, skv} : Placement{base, kv_heads, 1};
  }
  constexpr Placement page_placement(std::int64_t page) const {
    const std::int64_t base = page * page_size * kv_heads;
    return page_layout == PageLayout::Bbnd ? Placement{base, kv_heads, 1} : Placement{base, 1, page_size};
  }
  constexpr Placement lse_placement(const Sequence& sequence) const {
    return packs_q() ? Placement{sequence.q_start, 1, q_tokens} : Placement{sequence.q_start * heads, 1, sq};
  }
};

// Consecutive rows that form a rectangle of tokens by heads.
struct Patch {
  std::int64_t row = 0;  // counted from the first row asked for
  WorkRange tokens;
  WorkRange heads;
  bool by_token = false;  // a token's heads are neighbours; otherwise a head's tokens are

  // The patch is `runs` runs of `run_rows` neighbours.
  constexpr std::int64_t runs() const { return by_token ? tokens.size() : heads.size(); }
  constexpr std::int64_t run_rows() const { return by_token ? heads.size() : tokens.size(); }
  constexpr std::int64_t run_pitch(const Placement& in) const { return by_token ? in.token_pitch : in.head_pitch; }
  constexpr std::int64_t row_pitch(const Placement& in) const { return by_token ? in.head_pitch : in.token_pitch; }
  // The same for the rows themselves.
  constexpr Placement rows() const {
    return by_token ? Placement{row, heads.size(), 1} : Placement{row, 1, tokens.size()};
  }
};

// The query heads that share a KV head, merged with the tokens into one axis of rows, in the order of Q in memory.
class RowAxis {
 public:
  constexpr RowAxis() = default;
  constexpr RowAxis(const Attention& attention, std::int64_t kv_head, WorkRange tokens)
      : tokens_(tokens),
        heads_{kv_head * attention.group(), (kv_head + 1) * attention.group()},
        by_token_(attention.layout != Layout::Bnsd && attention.group() > 1) {}

  constexpr std::int64_t size() const { return tokens_.size() * heads_.size(); }

  // From the least to the greatest token among `rows`.
  constexpr WorkRange tokens_of(WorkRange rows) const {
    const std::int64_t first_run = rows.begin / run_rows();
    const std::int64_t last_run = (rows.end - 1) / run_rows();
    if (by_token_) return {tokens_.begin + first_run, tokens_.begin + last_run + 1};
    if (first_run != last_run) return tokens_;
    const std::int64_t first = tokens_.begin + rows.begin % run_rows();
    return {first, first + rows.size()};
  }

  // At most three: the end of a run, whole runs, and the start of one.
  template <class Visit>
  constexpr void for_each_patch(WorkRange rows, Visit visit) const {
    for (std::int64_t row = rows.begin; row < rows.end;) {
      const std::int64_t first = row % run_rows();
      const WorkRange within{first, std::min(run_rows(), first + rows.end - row)};
      const std::int64_t count = within.size() == run_rows() ? (rows.end - row) / run_rows() : 1;
      const WorkRange runs{row / run_rows(), row / run_rows() + count};
      visit(Patch{row - rows.begin, shifted(by_token_ ? runs : within, tokens_.begin),
                  shifted(by_token_ ? within : runs, heads_.begin), by_token_});
      row += count * within.size();
    }
  }

 private:
  static constexpr WorkRange shifted(WorkRange range, std::int64_t by) { return {range.begin + by, range.end + by}; }
  constexpr std::int64_t run_rows() const { return by_token_ ? heads_.size() : tokens_.size(); }

  WorkRange tokens_;
  WorkRange heads_;
  bool by_token_ = false;
};

}  // namespace npusim::fa
