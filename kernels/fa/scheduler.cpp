#include "kernels/fa/scheduler.h"

#include <algorithm>

namespace npusim::fa {
namespace {

// Ranges of heads, each with no more than half of L2 in Q, K and V.
std::vector<WorkRange> cut_sections(const Grid& grid, std::int64_t cores, Bytes l2_bytes) {
  const Attention& a = grid.attention();
  const Bytes room = l2_bytes / 2;
  const auto weight = [&](std::int64_t head) {
    return 4 * a.head_dim * (grid.sequence(head).q_len + grid.sequence(head).kv_len);
  };
  Bytes heaviest = 0;
  bool rereads_keys = false;
  for (std::int64_t head = 0; head < grid.heads(); head += a.kv_heads) {
    heaviest = std::max(heaviest, weight(head));
    rereads_keys |= grid.row_blocks(head) > 1;
  }
  if (!rereads_keys || heaviest <= room / cores) return {{0, grid.heads()}};

  std::vector<WorkRange> sections = {{0, 0}};
  Bytes held = 0;
  for (std::int64_t head = 0; head < grid.heads(); ++head) {
    const Bytes more = grid.work(head).blocks > 0 ? weight(head) : 0;
    if (held > 0 && more > 0 && held + more > room) {
      sections.push_back({head, head});
      held = 0;
    }
    held += more;
    sections.back().end = head + 1;
  }
  return sections;
}

// Hands out the blocks of one section, to one core after another.
class Dealer {
 public:
  Dealer(const Grid& grid, WorkRange heads, bool splits)
      : grid_(grid), splits_(splits), at_{heads.begin, 0, 0}, end_{heads.end, 0, 0} {}

  std::vector<Share> deal(std::int64_t cores) {
    const Work all = grid_.work(at_, end_);
    std::vector<Share> shares;
    std::int64_t cost_left = all.cost;
    for (cores = std::min(cores, all.blocks); cost_left > 0; --cores) {
      const Position begin = at_;
      take(cost_left / cores);
      cost_left -= load_;
      shares.push_back({begin, cost_left > 0 ? at_ : end_});
    }
    return shares;
  }

 private:
  // Whole heads first, then whole row blocks, then single blocks.
  void take(std::int64_t fair_share) {
    const Position first = grid_.first_block(at_);
    const RowBlock row_block = grid_.row_block(first);
    const std::int64_t least_end = splits_ ? first.key_block + 1 : row_block.key_blocks.end;
    quota_ = std::max(fair_share, work_of(row_block, {first.key_block, least_end}).cost);
    load_ = 0;
    while (at_ < end_ && accepts(grid_.work(at_, {at_.head + 1, 0, 0}).cost, grid_.last_block_cost(at_.head))) {
      at_ = {at_.head + 1, 0, 0};
    }
    if (at_ == end_) return;
    // The rest of this head is too much, so neither loop below reaches its end.
    while (accepts_up_to(grid_.row_block(at_).key_blocks.end)) at_ = {at_.head, at_.row_block + 1, 0};
    while (splits_ && accepts_up_to(next_key_block() + 1)) at_.key_block = next_key_block() + 1;
  }

  std::int64_t next_key_block() const { return std::max(at_.key_block, grid_.row_block(at_).key_blocks.begin); }

  bool accepts_up_to(std::int64_t end) {
    const RowBlock row_block = grid_.row_block(at_);
    return accepts(work_of(row_block, {next_key_block(), end}).cost, work_of(row_block, {end - 1, end}).cost);
  }

  bool accepts(std::int64_t cost, std::int64_t last_block_cost) {
    if (cost > 0 && load_ + cost > quota_ + last_block_cost / 2) return false;
    load_ += cost;
    return true;
  }

  const Grid& grid_;
  bool splits_;
  Position at_;
  Position end_;
  std::int64_t quota_ = 0;
  std::int64_t load_ = 0;
};

// Numbers the slots, and returns a merge of all the rows of each row block that several cores share.
std::vector<Merge> assign_slots(const Grid& grid, std::vector<Share>& shares) {
  std::vector<Merge> tasks;
  std::int64_t slots = 0;
  for (Share& share : shares) {
    const bool begins_inside = share.begin.key_block > 0;
    const bool ends_inside = share.end.key_block > 0;
    const bool leaves_row_block = share.begin.head != share.end.head || share.begin.row_block != share.end.row_block;
    if (begins_inside || ends_inside) share.first_slot = slots;
    if (begins_inside) {
      ++tasks.back().parts;
      ++slots;
    }
    if (ends_inside && (leaves_row_block || !begins_inside)) {
      tasks.push_back({share.end.head, share.end.row_block, slots++, 1, 0, grid.row_block(share.end).rows.size()});
    }
  }
  return tasks;
}

// Each task gets vector cores in proportion to what it reads.
std::vector<Merge> deal_merges(const std::vector<Merge>& tasks, std::int64_t cores) {
  std::int64_t total = 0;
  for (const Merge& task : tasks) total += task.parts * task.rows;
  std::vector<Merge> merges;
  std::int64_t later_tasks = std::ssize(tasks);
  for (const Merge& task : tasks) {
    const std::int64_t spare = cores - std::ssize(merges) - --later_tasks;
    const std::int64_t helpers = std::clamp<std::int64_t>(task.parts * task.rows / ceil_div(total, cores), 1, spare);
    const std::int64_t each = ceil_div(task.rows, helpers);
    for (std::int64_t row = 0; row < task.rows; row += each) {
      merges.push_back({task.head, task.row_block, task.first_slot, task.parts, row, std::min(each, task.rows - row)});
    }
  }
  return merges;
}

Section plan_section(const Grid& grid, WorkRange heads, std::int64_t cores, bool splits) {
  Section section{.shares = Dealer(grid, heads, splits).deal(cores)};
  section.merges = deal_merges(assign_slots(grid, section.shares), cores * vectors_per_cube);
  return section;
}

}  // namespace

Sections schedule(const Grid& grid, std::int64_t cores, Splitting splitting, Bytes l2_bytes) {
  const std::vector<WorkRange> ranges = cut_sections(grid, cores, l2_bytes);
  const auto plan = [&](bool splits) {
    Sections sections;
    for (const WorkRange heads : ranges) sections.push_back(plan_section(grid, heads, cores, splits));
    return sections;
  };
  if (splitting == Splitting::Never) return plan(false);
  // The vendor's scheduler weighs the gain only when there is one section.
  if (splitting == Splitting::Always || ranges.size() > 1) return plan(true);

  // The merge has to be paid for, with a gain of this many full blocks.
  constexpr std::int64_t least_gain = 10;
  const Sections plain = plan(false);
  const Sections split = plan(true);
  const std::int64_t gain = balance_of(grid, plain).busiest.cost - balance_of(grid, split).busiest.cost;
  return gain > least_gain * block_cost(grid.size().rows, grid.size().keys) ? split : plain;
}

Balance balance_of(const Grid& grid, const Sections& sections) {
  Balance balance;
  std::vector<Work> loads;
  for (const Section& section : sections) {
    loads.resize(std::max(loads.size(), section.shares.size()));
    for (std::size_t core = 0; core < section.shares.size(); ++core) {
      loads[core].add(grid.work(section.shares[core].begin, section.shares[core].end));
    }
    for (const Merge& merge : section.merges) {
      if (merge.rows == 0) continue;
      balance.split_row_blocks += merge.first_row == 0 ? 1 : 0;
      balance.most_parts = std::max(balance.most_parts, merge.parts);
      balance.slots = std::max(balance.slots, merge.first_slot + merge.parts);
    }
  }
  for (const Work& load : loads) {
    balance.busy_cores += load.blocks > 0 ? 1 : 0;
    if (load.cost > balance.busiest.cost) balance.busiest = load;
  }
  return balance;
}

}  // namespace npusim::fa
