#include "kernels/reduce/tiling.h"

#include <algorithm>
#include <optional>

#include "kernels/common/vector_planning.h"
#include "kernels/common/work_split.h"
#include "kernels/reduce/steps.h"

namespace npusim::reduce {
namespace {

std::optional<std::int64_t> given_value(const Settings& tiling, std::string_view key) {
  return tiling.has(key) ? std::optional(tiling.integer(key)) : std::nullopt;
}

Budget budget_of(const Spec& spec, const Pattern& pattern, const Machine& machine) {
  constexpr Bytes cache_bytes = 16 * kibibyte;
  constexpr Bytes partial_bytes = 512;
  const std::int64_t alignment = alignment_of(spec, pattern.tail_a());
  const Pass sample = first_pass(spec, pattern.tiles(alignment), 1, machine);
  const Bytes result_bytes =
      std::clamp(round_up(2 * cache_bytes / spec.reduced_length(), gm_line_bytes), gm_line_bytes, cache_bytes);
  const Bytes input = bytes_of(spec.type);
  const Bytes conversion = sample.widen.temporary_bytes(gm_line_bytes) / gm_line_bytes;
  // The last byte is for the partial results within a tile.
  const Bytes per_element = (sample.widens() ? 2 * (input + bytes_of(sample.work_type)) + conversion : 4 * input) + 1;
  const std::int64_t line = elements_in(gm_line_bytes, spec.type);
  return {.tile = std::max(line, round_down((machine.ub_bytes - cache_bytes - 2 * result_bytes) / per_element, line)),
          .results = elements_in(result_bytes, sample.work_type),
          .partials = elements_in(partial_bytes, sample.work_type),
          .line = line,
          .alignment = alignment,
          .burst_grain = line};
}

// The same number of R tiles, of nearly one size, so that the last is not mostly padding.
void even_out_r(Tiles& tiles, std::int64_t burst_grain) {
  const bool cuts_bursts = !tiles.tail_a && tiles.r.inner == 1;
  const std::int64_t step = even_piece(tiles.r_axes[tiles.r.axis].length, tiles.r.step, cuts_bursts ? burst_grain : 1);
  const Cut even = cut_of(tiles.r_axes, std::min(step, tiles.r.step) * tiles.r.inner);
  if (even.tiles == tiles.r.tiles) tiles.r = even;
}

// Halves the tile, along whichever side frees more, until its widened copy and its partial results fit too.
Pass pass_that_fits(const Spec& spec, const Tiles& tiles, std::int64_t group_r, const Machine& machine) {
  Pass pass = first_pass(spec, tiles, group_r, machine);
  while (pass.ub.bytes() > machine.ub_bytes && pass.tiles.a.elements() * pass.tiles.r.elements() > 1) {
    const auto halved = [&](bool along_a) {
      Tiles smaller = pass.tiles;
      smaller.cut(ceil_div(smaller.a.elements(), along_a ? 2 : 1), ceil_div(smaller.r.elements(), along_a ? 1 : 2));
      return first_pass(spec, smaller, group_r, machine);
    };
    const bool along_a = pass.tiles.r.elements() == 1 ||
                         (pass.tiles.a.elements() > 1 && halved(true).ub.bytes() < halved(false).ub.bytes() * 9 / 10);
    pass = halved(along_a);
  }
  return pass;
}

// The busiest core's time at peak rates. It leaves out L2 and HBM, which limit all choices alike.
double roofline_cycles(const Pass& pass, std::int64_t blocks, const Machine& machine) {
  constexpr double least_repeats = 150;  // that a tile's chain of dependent instructions is worth
  constexpr double scalar_repeats = 12;  // that an element is worth on the scalar unit
  const double port = machine.path(Path::GmToUb).bytes_per_cycle;
  const TileView tile = pass.tiles.view(0, 0);
  const auto elements = static_cast<double>(tile.elements());
  // Bursts that are whole blocks join up.
  const Bytes burst = bytes_of(pass.input_type, tile.box.burst);
  const bool is_short = burst % block_bytes != 0 && burst < gm_line_bytes;
  const double load =
      (is_short ? elements / tile.burst_pitch * burst_cost_bytes(burst) : elements * bytes_of(pass.input_type)) / port;
  const double steps = 2.0 + (pass.widens() ? std::ssize(pass.widen.steps()) : 0);
  const double compute = vector_unit_has(pass.combine, pass.work_type) || !pass.uses_scalar_unit
                             ? least_repeats + steps * elements * bytes_of(pass.work_type) / repeat_bytes
                             : elements * scalar_repeats;
  const std::int64_t tiles =
      ceil_div(blocks, machine.vector_cores) * ceil_div(pass.tasks(), blocks) * pass.r_tiles_per_task();
  const Bytes fixed = blocks * block_worth_bytes + (pass.group_r > 1 ? merge_worth_bytes : 0);
  return fixed / port + tiles * std::max(load, compute) + std::min(load, compute);
}

Choice choice_for(const Spec& spec, const Pattern& pattern, const Budget& budget, const GivenSteps& given,
                  const Machine& machine) {
  Tiles tiles = choose_steps(pattern, budget, given);
  if (!given.tile_r) even_out_r(tiles, budget.burst_grain);
  const std::int64_t group_r =
      given.group_r.value_or(split_over_cores(tiles.a.tiles, tiles.r.tiles, budget.cores).group_r);
  // Any tile of a third of UB runs, if need be in parts. A larger one that was asked for must fit as it is.
  const std::int64_t asked = (given.tile_a ? tiles.a.elements() : 1) * (given.tile_r ? tiles.r.elements() : 1);
  Choice choice{bytes_of(spec.type, asked) <= machine.ub_bytes / 3 ? pass_that_fits(spec, tiles, group_r, machine)
                                                                   : first_pass(spec, tiles, group_r, machine)};
  choice.blocks = fewest_blocks(choice.pass.tasks(), budget.cores);
  return choice;
}

}  // namespace

Choice choose_tiling(const Spec& spec, Settings& tiling, const Machine& machine) {
  const Pattern pattern = normalise(spec.shape, spec.is_reduced);
  const std::optional<std::int64_t> blocks = given_value(tiling, "blocks");
  const GivenSteps given{given_value(tiling, "tile_a"), given_value(tiling, "tile_r"), given_value(tiling, "group_r")};
  Budget budget = budget_of(spec, pattern, machine);
  std::optional<Choice> best;
  double least_cycles = 0;
  const auto consider = [&](const GivenSteps& steps) {
    Choice choice = choice_for(spec, pattern, budget, steps, machine);
    choice.blocks = blocks.value_or(choice.blocks);
    const double cycles = roofline_cycles(choice.pass, choice.blocks, machine);
    if (best && cycles >= least_cycles) return;
    least_cycles = cycles;
    best = std::move(choice);
  };
  // The template fills every core, but a small problem ends sooner on a few, or without a merge.
  for (const std::int64_t cores : blocks ? std::vector{*blocks} : doublings(1, machine.vector_cores)) {
    budget.cores = cores;
    consider(given);
    if (!blocks && !given.group_r) consider({given.tile_a, given.tile_r, 1});
  }
  require_fit(machine, best->pass.ub, "lower tile_a or tile_r");
  tiling.choose("blocks", best->blocks);
  tiling.set("tile_a", best->pass.tiles.a.elements());
  tiling.set("tile_r", best->pass.tiles.r.elements());
  tiling.set("group_r", best->pass.group_r);
  return *best;
}

TilingSpace tiling_space_of(const Spec& spec, const Machine& machine) {
  const Tiles tiles = normalise(spec.shape, spec.is_reduced).tiles(1);
  const std::int64_t largest = elements_in(machine.ub_bytes / 3, spec.type);
  const auto sizes = [&](const Axes& axes, bool has_bursts, std::int64_t others) {
    const std::int64_t most = std::min(size_of(axes), largest);
    // Tiles under 1/16 of the largest are worth trying only where they are needed to occupy the cores.
    const std::int64_t useful = std::min(largest / 16 / others, size_of(axes) / machine.vector_cores);
    std::vector<std::int64_t> values = doublings(has_bursts ? elements_in(gm_line_bytes / 4, spec.type) : 1, most);
    std::erase_if(values, [&](std::int64_t value) { return value < std::min(useful, most); });
    return values;
  };
  const std::int64_t a = size_of(tiles.a_axes);
  const std::int64_t r = size_of(tiles.r_axes);
  return {blocks_axis(ceil_div(bytes_of(spec.type, a * r), gm_line_bytes), machine.vector_cores),
          integer_axis("tile_a", sizes(tiles.a_axes, tiles.tail_a, r)),
          integer_axis("tile_r", sizes(tiles.r_axes, !tiles.tail_a, a))};
}

}  // namespace npusim::reduce
