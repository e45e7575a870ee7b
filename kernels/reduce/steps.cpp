#include "kernels/reduce/steps.h"

#include <algorithm>
#include <vector>

#include "kernels/common/work_split.h"

namespace npusim::reduce {
namespace {

constexpr double good_use = 0.95;

class Chooser {
 public:
  Chooser(const Pattern& pattern, const Budget& budget, const GivenSteps& given)
      : budget_(budget), given_(given), tiles_(pattern.tiles(budget.alignment)) {
    std::int64_t least[2] = {1, 1};  // of A and R
    for (std::size_t axis = pattern.lengths.size(); axis-- > 0 && least[0] * least[1] < budget.line;) {
      least[axis % 2] *= std::min(pattern.lengths[axis], ceil_div(budget.line, least[0] * least[1]));
    }
    tiles_.cut(given.tile_a.value_or(least[0]), given.tile_r.value_or(least[1]));
  }

  Tiles choose() {
    if (!given_.tile_a) grow_a();
    if (!given_.tile_r) grow_r();
    if (!given_.tile_a && tiles_.r.tiles == 1) grow_a_again();
    return tiles_;
  }

 private:
  // The cuts of one side from `limit` down to the one that it has, those that fit the tile.
  std::vector<Cut> candidates(bool of_a, std::int64_t limit) const {
    const Axes& axes = of_a ? tiles_.a_axes : tiles_.r_axes;
    const std::int64_t room = budget_.tile / (of_a ? tiles_.padded_r(tiles_.r) : tiles_.padded_a(tiles_.a));
    const std::int64_t least = (of_a ? tiles_.a : tiles_.r).elements();
    std::vector<Cut> cuts;
    for (limit = std::min(limit, room); limit >= least;) {
      if (of_a == tiles_.tail_a && limit < axes.back().length) limit = round_down(limit, budget_.burst_grain);
      if (limit < least) break;
      const Cut cut = cut_of(axes, limit);
      if ((of_a ? tiles_.padded_a(cut) : tiles_.padded_r(cut)) <= room) cuts.push_back(cut);
      limit = cut.elements() - 1;
    }
    return cuts;
  }

  double core_use(const Cut& a, const Cut& r) const {
    const std::int64_t tasks = a.tiles * std::min(r.tiles, given_.group_r.value_or(r.tiles));
    std::int64_t used = tasks / ceil_div(tasks, budget_.cores);
    if (used > a.tiles) used = round_down(used, a.tiles);
    return static_cast<double>(used) / static_cast<double>(budget_.cores);
  }

  // Along the last axis a larger step makes longer bursts; elsewhere a smaller one leaves more room for R.
  void grow_a() {
    double best = 0;
    for (const Cut& cut : candidates(true, budget_.partials)) {
      const double use = core_use(cut, tiles_.r);
      if (use <= good_use || use < best) continue;
      tiles_.a = cut;
      best = use;
      if (tiles_.tail_a) return;
    }
  }

  void grow_r() {
    const std::int64_t share = std::max(size_of(tiles_.r_axes) / given_.group_r.value_or(1), std::int64_t{1});
    if (share < tiles_.r.elements()) tiles_.r = cut_of(tiles_.r_axes, share);
    const std::vector<Cut> cuts = candidates(false, share);
    if (cuts.empty()) return;
    tiles_.r = cuts.front();
    if (tiles_.r.tiles == 1) return;
    const auto good = std::ranges::find_if(
        cuts, [&](const Cut& cut) { return cut.axis == tiles_.r.axis && core_use(tiles_.a, cut) > good_use; });
    if (good != cuts.end()) tiles_.r = *good;
  }

  void grow_a_again() {
    const std::vector<Cut> cuts = candidates(true, budget_.results);
    const auto good = std::ranges::find_if(cuts, [&](const Cut& cut) {
      const auto slots = static_cast<double>(round_up(cut.tiles, budget_.cores));
      return cut.elements() <= budget_.line || static_cast<double>(cut.tiles) >= good_use * slots;
    });
    if (good != cuts.end()) tiles_.a = *good;
  }

  const Budget& budget_;
  const GivenSteps& given_;
  Tiles tiles_;
};

}  // namespace

Tiles choose_steps(const Pattern& pattern, const Budget& budget, const GivenSteps& given) {
  return Chooser(pattern, budget, given).choose();
}

CoreSplit split_over_cores(std::int64_t a_tiles, std::int64_t r_tiles, std::int64_t cores) {
  std::int64_t used = fewest_blocks(a_tiles * r_tiles, cores);
  if (a_tiles < used) used = round_up(used, a_tiles) <= cores ? round_up(used, a_tiles) : round_down(used, a_tiles);
  CoreSplit split{.a_tiles_per_core = ceil_div(a_tiles, used),
                  .r_tiles_per_core = ceil_div(r_tiles, ceil_div(used, a_tiles))};
  split.group_r = ceil_div(r_tiles, split.r_tiles_per_core);
  split.cores = ceil_div(a_tiles, split.a_tiles_per_core) * split.group_r;
  return split;
}

}  // namespace npusim::reduce
