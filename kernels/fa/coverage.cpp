// Whether a schedule computes every result exactly once.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "kernels/fa/metadata.h"

namespace npusim::fa {
namespace {

// A share's blocks, with both ends moved on to blocks that exist.
struct Span {
  Position begin;
  Position end;
  std::size_t section = 0;
  std::size_t core = 0;
};

// A row block that is computed in parts.
struct SplitRows {
  std::size_t section = 0;
  std::set<std::int64_t> slots;
  std::vector<WorkRange> merged_rows;
};

using Splits = std::map<Position, SplitRows>;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError("metadata " + fmt::format(format, std::forward<Args>(args)...));
}

Position row_block_of(const Position& block) { return {block.head, block.row_block, 0}; }

std::string row_block_text(const Position& at) {
  return fmt::format("row block {} of KV head {}", at.row_block, at.head);
}

// A position may be the end of its row block, of its head or of all heads, but lie no further out.
bool is_inside(const Grid& grid, const Position& at) {
  if (at.head >= grid.heads()) return at == grid.end();
  if (at.row_block >= grid.row_blocks(at.head)) return at == Position{at.head, grid.row_blocks(at.head), 0};
  return at.key_block <= ceil_div(grid.sequence(at.head).kv_len, grid.size().keys);
}

std::vector<Span> spans_of(const Grid& grid, const Sections& sections) {
  std::vector<Span> spans;
  for (std::size_t section = 0; section < sections.size(); ++section) {
    for (std::size_t core = 0; core < sections[section].shares.size(); ++core) {
      const Share& share = sections[section].shares[core];
      if (share.end < share.begin || !is_inside(grid, share.begin) || !is_inside(grid, share.end)) {
        refuse("gives cube core {} of section {} the blocks from {} to {}, which {}", core, section,
               text_of(share.begin), text_of(share.end),
               share.end < share.begin ? "run backwards" : "lie outside this problem; was it made for another?");
      }
      const Span span{grid.first_block(share.begin), grid.first_block(share.end), section, core};
      if (span.begin < span.end) spans.push_back(span);
    }
  }
  return spans;
}

void check_blocks(const Grid& grid, std::vector<Span> spans) {
  std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) { return a.begin < b.begin; });
  spans.push_back({grid.end(), grid.end()});
  Span before{.end = grid.first_block({})};
  for (const Span& span : spans) {
    if (before.end < span.begin) {
      refuse("gives the blocks from {} to {} to no core; it must cover every block exactly once", text_of(before.end),
             text_of(span.begin));
    }
    if (span.begin < before.end) {
      refuse(
          "gives block {} both to cube core {} of section {} and to cube core {} of section {}; it must cover every "
          "block exactly once",
          text_of(span.begin), before.core, before.section, span.core, span.section);
    }
    before = span;
  }
}

// Follows the slots as the vector cores will fill them.
Splits splits_of(const Grid& grid, const Sections& sections, const std::vector<Span>& spans) {
  Splits splits;
  std::set<std::pair<std::size_t, std::int64_t>> taken;
  for (const Span& span : spans) {
    const std::vector<Share>& shares = sections[span.section].shares;
    std::int64_t slot = shares[span.core].first_slot;
    const auto is_inside_row = [&](const Position& at) {
      return at < grid.end() && at.key_block > grid.row_block(at).key_blocks.begin;
    };
    std::set<Position> partial;
    if (is_inside_row(span.begin)) partial.insert(row_block_of(span.begin));
    if (is_inside_row(span.end)) partial.insert(row_block_of(span.end));
    for (const Position& at : partial) {
      SplitRows& split = splits.try_emplace(at, SplitRows{span.section}).first->second;
      if (split.section != span.section) {
        refuse("splits {} between sections {} and {}", row_block_text(at), split.section, span.section);
      }
      // Each core leaves two partial results at most.
      const std::int64_t slots = 2 * RecordLayout{.blocks = std::ssize(shares)}.shares();
      if (slot >= slots || !taken.emplace(span.section, slot).second) {
        refuse("has cube core {} of section {} write slot {}, which {}", span.core, span.section, slot,
               slot >= slots ? fmt::format("is past the last, {}", slots - 1) : "another core writes too");
      }
      split.slots.insert(slot++);
    }
  }
  return splits;
}

void note_merges(const Sections& sections, Splits& splits) {
  for (std::size_t section = 0; section < sections.size(); ++section) {
    for (std::size_t core = 0; core < sections[section].merges.size(); ++core) {
      const Merge& merge = sections[section].merges[core];
      if (merge.rows == 0) continue;
      const Position at{merge.head, merge.row_block, 0};
      const auto found = splits.find(at);
      if (found == splits.end() || found->second.section != section) {
        refuse("has vector core {} of section {} merge {}, which that section does not split", core, section,
               row_block_text(at));
      }
      const std::set<std::int64_t>& slots = found->second.slots;
      const std::int64_t last_slot = merge.first_slot + merge.parts - 1;
      if (merge.parts != std::ssize(slots) || merge.first_slot != *slots.begin() || last_slot != *slots.rbegin()) {
        refuse("has vector core {} of section {} merge slots {} to {}, but {} has {} parts, in slots {} to {}", core,
               section, merge.first_slot, last_slot, row_block_text(at), slots.size(), *slots.begin(), *slots.rbegin());
      }
      found->second.merged_rows.push_back({merge.first_row, merge.first_row + merge.rows});
    }
  }
}

void check_merged_rows(const Position& at, std::int64_t rows, std::vector<WorkRange> merged) {
  std::sort(merged.begin(), merged.end(), [](WorkRange a, WorkRange b) { return a.begin < b.begin; });
  std::int64_t next = 0;
  for (const WorkRange range : merged) {
    if (range.end > rows) refuse("merges row {} of {}, which has {} rows", range.end - 1, row_block_text(at), rows);
    if (range.begin < next) refuse("merges row {} of {} twice", range.begin, row_block_text(at));
    if (range.begin > next) break;
    next = range.end;
  }
  if (next < rows) refuse("splits the keys of {}, but no vector core merges its row {}", row_block_text(at), next);
}

}  // namespace

void check_coverage(const Grid& grid, const Sections& sections) {
  const std::vector<Span> spans = spans_of(grid, sections);
  check_blocks(grid, spans);
  Splits splits = splits_of(grid, sections, spans);
  note_merges(sections, splits);
  for (const auto& [at, split] : splits) check_merged_rows(at, grid.row_block(at).rows.size(), split.merged_rows);
}

}  // namespace npusim::fa
