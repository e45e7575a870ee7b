#include "kernels/common/line_schedule.h"

#include <algorithm>

#include "kernels/common/device/reduction.h"
#include "kernels/common/work_split.h"

namespace npusim {
namespace {

constexpr DType work_type = DType::Fp32;

// A shorter line would leave lanes idle.
bool runs_in_registers(const Machine& machine, const AroundAxis& view, const LineNeeds& needs) {
  return needs.has_register_form && machine.architecture().has_vector_functions &&
         view.length >= elements_in(repeat_bytes, work_type);
}

class Planner {
 public:
  Planner(const Problem& problem, const AroundAxis& view, const LineNeeds& needs, std::int64_t buffers)
      : machine_(problem.machine),
        type_(problem.dtype),
        is_empty_(view.outer * view.length * view.inner == 0),
        view_(is_empty_ ? AroundAxis{} : view),
        needs_(needs),
        buffers_(buffers) {}

  LineSchedule schedule(std::int64_t tile_a, std::int64_t tile_r) const {
    LineSchedule schedule{.type = type_,
                          .in_registers = runs_in_registers(machine_, view_, needs_),
                          .widen = {type_, work_type},
                          .narrow = {work_type, type_}};
    schedule.tiles = {.a_axes = {{view_.outer, view_.length * view_.inner}},
                      .r_axes = {{view_.length, view_.inner}},
                      .tail_a = view_.inner > 1,
                      .alignment = elements_in(block_bytes, type_)};
    if (view_.inner > 1) schedule.tiles.a_axes.push_back({view_.inner, 1});
    schedule.tiles.cut(tile_a, tile_r);
    schedule.tasks = is_empty_ ? 0 : schedule.tiles.a.tiles;
    place_buffers(schedule);
    return schedule;
  }

  // Lines that lie side by side in GM are taken together, for bursts of some length.
  std::int64_t least_tile_a() const { return std::min(view_.inner, elements_in(gm_line_bytes / 2, type_)); }

  std::int64_t default_tile_r(std::int64_t tile_a) const {
    if (fits(tile_a, view_.length)) return view_.length;
    const std::int64_t most = largest_that_fits(view_.length - 1, [&](std::int64_t r) { return fits(tile_a, r); });
    return even_piece(view_.length, most, view_.inner == 1 ? grain_within(most) : 1);
  }

  // A few tiles for each block, so that its loads, arithmetic and stores overlap, unless that would make them small.
  std::int64_t default_tile_a(std::int64_t tile_r, std::int64_t blocks) const {
    constexpr std::int64_t tiles_per_block = 4;
    constexpr std::int64_t least_elements = 12288;  // fewer do not hide a tile's scalar code
    // Ragged lines are moved one by one, so this many hide it too, and loads and stores need more tiles to overlap.
    constexpr std::int64_t least_ragged_lines = 32;
    const std::int64_t share = round_up(ceil_div(view_.outer * view_.inner, blocks), least_tile_a());
    const std::int64_t line = std::min(tile_r, view_.length);
    const bool is_ragged = view_.inner == 1 && bytes_of(type_, line) % block_bytes != 0;
    const std::int64_t wanted = is_ragged && least_ragged_lines * line < least_elements
                                    ? std::max(share / (2 * tiles_per_block), least_ragged_lines)
                                    : std::max({share / tiles_per_block, least_elements / line, least_tile_a()});
    const std::int64_t most =
        largest_that_fits(std::min(share, wanted), [&](std::int64_t a) { return fits(a, tile_r); });
    return even_piece(share, most, most < view_.inner ? grain_within(most) : view_.inner);
  }

 private:
  bool fits(std::int64_t tile_a, std::int64_t tile_r) const {
    return schedule(tile_a, tile_r).ub.bytes() <= machine_.ub_bytes;
  }

  std::int64_t grain_within(std::int64_t burst) const {
    std::int64_t grain = elements_in(gm_line_bytes, type_);
    while (grain > burst) grain /= 2;
    return grain;
  }

  void place_buffers(LineSchedule& schedule) const {
    const TileView tile = schedule.tiles.view(0, 0);
    UbRegion& scratch = schedule.ub.scratch;
    schedule.ub.input_slots = schedule.ub.output_slots = buffers_;
    schedule.ub.input.take(bytes_of(type_, tile.elements()));
    if (needs_.addend) schedule.addend = schedule.ub.input.take(bytes_of(type_, tile.elements()), true);
    schedule.ub.output.take(bytes_of(type_, tile.elements()));
    const Bytes widened = schedule.widens() ? bytes_of(work_type, tile.elements()) : 0;
    schedule.widened = scratch.take(widened);
    schedule.second_tile =
        scratch.take(needs_.addend || (needs_.second_tile && schedule.has_whole_lines()) ? widened : 0);
    for (int i = 0; i < needs_.weights; ++i)
      schedule.weights[i] = scratch.take(bytes_of(work_type, tile.row_length), true);
    const Bytes statistic = round_up(bytes_of(work_type, tile.lanes), repeat_bytes);
    for (Bytes& place : schedule.statistics) place = scratch.take(statistic);
    schedule.one = scratch.take(block_bytes);
    if (schedule.tiles.tail_a) {
      schedule.temporary = scratch.take(bytes_of(work_type, ceil_div(tile.rows, 2) * tile.row_length));
    } else if (!schedule.in_registers) {
      schedule.temporary = scratch.take(row_reduction_bytes(Combine::Add, work_type, tile.rows, tile.row_length));
      schedule.spread = scratch.take(round_up(tile.rows, blocks_per_repeat) * block_bytes);
    }
  }

  const Machine& machine_;
  DType type_;
  bool is_empty_;
  AroundAxis view_;
  LineNeeds needs_;
  std::int64_t buffers_;
};

FactGroup facts_of(const LineSchedule& schedule, std::int64_t reads) {
  FactGroup group{.name = "lines"};
  group.facts.set("tile_pattern", schedule.tiles.tail_a ? "RA" : "AR");
  group.facts.set("tile", shape_text({schedule.tiles.a.elements(), schedule.tiles.r.elements()}));
  group.facts.set("a_tiles", schedule.tasks);
  group.facts.set("r_tiles", schedule.tiles.r.tiles);
  group.facts.set("reads_of_x", reads);
  group.facts.set("ub_bytes", schedule.ub.bytes());
  return group;
}

}  // namespace

std::vector<KeySpec> line_tiling_keys() {
  return {blocks_key(), integer_key("tile_a", "lines in a tile", 1, most_tile_elements),
          integer_key("tile_r", "elements of a line in a tile; a line that takes several is read twice", 1,
                      most_tile_elements),
          buffers_key()};
}

LineSchedule plan_lines(Plan& plan, const Problem& problem, const AroundAxis& view, const LineNeeds& needs) {
  const Machine& machine = problem.machine;
  Settings& tiling = plan.tiling;
  const std::int64_t elements = view.outer * view.length * view.inner;
  // The vector unit spends as long on an element as a transfer does on this many bytes, and twice that where each call
  // of the memory API is a vector function.
  const bool is_call_by_call = machine.architecture().has_vector_functions && !runs_in_registers(machine, view, needs);
  const Bytes element_work_bytes = is_call_by_call ? 20 : 10;
  // Bursts that are whole blocks join up. The others are paid for on the way in, and again on the way out.
  const std::int64_t burst = std::max<std::int64_t>(1, view.inner > 1 ? view.inner : view.length);
  const Bytes burst_bytes = bytes_of(problem.dtype, burst);
  const Bytes ragged_bytes = burst_bytes % block_bytes == 0 ? 0 : 2 * elements / burst * burst_cost_bytes(burst_bytes);
  const std::int64_t blocks =
      tiling.integer_or("blocks", cores_worth_using(machine, std::max(elements * element_work_bytes, ragged_bytes)));
  const Planner planner(problem, view, needs, tiling.choose("buffers", 2));
  const std::int64_t tile_r =
      tiling.choose("tile_r", planner.default_tile_r(tiling.integer_or("tile_a", planner.least_tile_a())));
  const LineSchedule schedule =
      planner.schedule(tiling.choose("tile_a", planner.default_tile_a(tile_r, blocks)), tile_r);
  require_fit(machine, schedule.ub, "lower tile_a, tile_r or buffers");
  require_few_tiles(schedule.tasks * schedule.tiles.r.tiles, "tile_a or tile_r");

  const Bytes bytes = bytes_of(problem.dtype, elements);
  plan.least_cycles = least_vector_cycles(machine, tiling.choose("blocks", fewest_blocks(schedule.tasks, blocks)),
                                          schedule.has_whole_lines() ? bytes : 2 * bytes, bytes);
  plan.details = {facts_of(schedule, schedule.has_whole_lines() && !needs.always_reads_twice ? 1 : needs.long_reads)};
  tiling.set("tile_a", schedule.tiles.a.elements());
  tiling.set("tile_r", schedule.tiles.r.elements());
  return schedule;
}

TilingSpace line_tiling_space(const Problem& problem, const AroundAxis& view) {
  const std::int64_t largest = elements_in(problem.machine.ub_bytes / 2, work_type);
  const std::int64_t lines = std::max<std::int64_t>(1, view.outer * view.inner);
  const std::int64_t length = std::clamp<std::int64_t>(view.length, 1, largest);
  const std::int64_t least_a = std::clamp<std::int64_t>(view.inner, 1, elements_in(gm_line_bytes / 4, problem.dtype));
  const std::int64_t least_r = std::min(length, view.inner > 1 ? 16 : largest / 24);
  return {blocks_axis(ceil_div(lines, least_a), problem.machine.vector_cores),
          integer_axis("tile_a", doublings(least_a, std::min(lines, largest / std::max<std::int64_t>(1, least_r)))),
          integer_axis("tile_r", doublings(std::max<std::int64_t>(1, least_r), length)),
          integer_axis("buffers", {1, 2, 3})};
}

}  // namespace npusim
