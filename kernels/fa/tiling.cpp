#include "kernels/fa/tiling.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "kernels/common/planning.h"

namespace npusim::fa {
namespace {

// The vendor's choices for A2.
constexpr BlockSize usual_size{128, 512};
constexpr std::int64_t usual_preload = 2;
constexpr std::int64_t usual_chunk = 8192;
constexpr std::int64_t usual_tile = 128;
constexpr std::int64_t least_elements_to_split = 2048 * 256;  // of one head's K and V

constexpr std::int64_t few_steps = 32;  // for each core

constexpr std::int64_t least_chunk = 256;
// One flag id for each and one for Q make the six that the vendor's docs leave to a kernel.
constexpr std::int64_t max_l1_buffers = 5;
// Beyond these, an instruction's fields are too narrow, however large the memories are.
constexpr BlockSize widest_block{2048, 8192};
constexpr std::int64_t max_metadata_words = 1 << 26;

// What each memory has to hold, and the way out if it cannot.
struct Need {
  Space space;
  std::vector<BufferNeed> buffers;
  const char* advice;
};

std::vector<Need> cube_needs(const Program& p) {
  return {{Space::L0c, {{"O", p.product_bytes()}}, "lower block_q"},
          {Space::L0c, {{"scores", 2 * p.l0_tile_bytes(), 2}}, "no tiling fits this chip"},
          {Space::L0a, {{"Q or P", p.l0_tile_bytes(), 2}}, "no tiling fits this chip"},
          {Space::L0b, {{"K or V", p.l0_tile_bytes(), 2}}, "no tiling fits this chip"},
          {Space::L1,
           {{"Q", p.q_bytes()},
            {"K or V", p.kv_tile_bytes(), 2},
            {"P", p.p_tile_bytes() + p.p_slot_bytes(), p.direct ? p.ring() : 2}},
           "lower block_q"}};
}

std::vector<Need> vector_needs(const Program& p) {
  return {{Space::Ub,
           {{"scores", p.inbox_floats() * 4, 2},
            {"probabilities", p.outbox_floats() * 4, 2},
            {"O", p.accumulator_floats() * 4, p.direct ? 3 : 1},
            {"statistics", p.small_floats() * 4}},
           "lower block_kv, chunk or block_q"}};
}

bool fit(const std::vector<Need>& needs, const Machine& machine) {
  return std::all_of(needs.begin(), needs.end(),
                     [&](const Need& need) { return total_bytes(need.buffers) <= capacity_of(machine, need.space); });
}

bool may_be_direct(const Program& p, const Machine& machine) {
  return machine.architecture().has(Path::L0cToUb) && p.scale > 0 && p.largest.rows <= p.tile &&
         p.largest.keys <= max_direct_keys;
}

std::int64_t l1_buffers_of(const Program& p, const Machine& machine) {
  return std::min(max_l1_buffers, (machine.l1_bytes - p.buffer_at(0)) / (p.kv_tile_bytes() + p.p_tile_bytes()));
}

// All but the schedule. The buffers may not fit.
Program divide_memories(const Grid& grid, const Settings& given, const Machine& machine, bool tries_direct = true) {
  Program p{grid.attention(), Tiling{.size = grid.size(),
                                     .preload = given.integer_or("preload", usual_preload),
                                     .chain = given.integer_or("chain", 1) != 0,
                                     .chunk = given.integer_or("chunk", usual_chunk)}};
  p.largest = grid.largest();
  p.has_blank_rows = grid.has_blank_rows();
  p.l0c_half = round_down(machine.l0c_bytes / 2, 2 * fractal_bytes);
  p.tile = usual_tile;
  p.direct = given.integer_or("direct", tries_direct && may_be_direct(p, machine) ? 1 : 0) != 0;
  while (p.tile > std::max(fractal_rows, p.direct ? 2 * p.padded_rows() - 1 : 0) && !fit(cube_needs(p), machine))
    p.tile /= 2;
  p.l1_buffers = l1_buffers_of(p, machine);
  while (!given.has("chunk") && p.chunk > least_chunk && !fit(vector_needs(p), machine)) p.chunk /= 2;
  return p;
}

bool fits(const Program& p, const Machine& machine) {
  return fit(cube_needs(p), machine) && fit(vector_needs(p), machine) && (!p.direct || may_be_direct(p, machine));
}

// Blocks that are too large for the direct paths go through GM. Where there is room, the first stages run one more step
// ahead, which hides more of each hand-over.
Program program_for(const Grid& grid, const Settings& given, const Machine& machine) {
  Program p = divide_memories(grid, given, machine);
  if (!fits(p, machine)) p = divide_memories(grid, given, machine, false);
  if (given.has("preload")) return p;
  Program deeper = p;
  ++deeper.preload;
  deeper.l1_buffers = l1_buffers_of(deeper, machine);
  return fits(deeper, machine) ? deeper : p;
}

Program legal_program(const Grid& grid, const Settings& given, const Machine& machine) {
  const Program p = program_for(grid, given, machine);
  if (p.direct && !may_be_direct(p, machine)) {
    throw TilingError(
        fmt::format("tiling key 'direct' is 1, which needs Ascend 950, a positive scale, and blocks of at most {}x{}",
                    usual_tile, max_direct_keys));
  }
  for (const std::vector<Need>& needs : {cube_needs(p), vector_needs(p)}) {
    for (const Need& need : needs) require_fit(machine, need.space, need.buffers, need.advice);
  }
  if (p.largest.rows > widest_block.rows || p.largest.keys > widest_block.keys) {
    throw TilingError(
        fmt::format("blocks of {}x{} are beyond the {}x{} that the instructions' strides reach; lower "
                    "block_q or block_kv",
                    p.largest.rows, p.largest.keys, widest_block.rows, widest_block.keys));
  }
  return p;
}

// The usual size, or as much of it as fits beside the keys that are given.
BlockSize fitting_size(const Batch& batch, const Settings& given, const Machine& machine) {
  BlockSize size{given.integer_or("block_q", usual_size.rows), given.integer_or("block_kv", usual_size.keys)};
  for (;;) {
    const Program p = divide_memories(Grid(batch, size), given, machine);
    const bool cube_fits = fit(cube_needs(p), machine);
    if (cube_fits && fit(vector_needs(p), machine)) return size;
    const bool keys_can_shrink = cube_fits && !given.has("block_kv") && size.keys > float_lanes;
    const bool rows_can_shrink =
        !given.has("block_q") && size.rows > (keys_can_shrink || !cube_fits ? fractal_rows : 1);
    if (!rows_can_shrink && !keys_can_shrink) return size;
    const bool shrinks_keys = keys_can_shrink && (!rows_can_shrink || size.keys > size.rows);
    (shrinks_keys ? size.keys : size.rows) /= 2;
  }
}

// Sides that cut `extent` into even pieces, for each limit from `least` on.
std::vector<std::int64_t> even_sides(std::int64_t extent, std::initializer_list<std::int64_t> limits,
                                     std::int64_t least, std::int64_t grain) {
  std::vector<std::int64_t> sides;
  for (const std::int64_t limit : limits) {
    const std::int64_t side = even_piece(extent, limit, grain);
    if (limit >= least && std::ranges::count(sides, side) == 0) sides.push_back(side);
  }
  return sides;
}

// Larger blocks read K and V less often and write fewer products. Smaller ones share out better where work is scarce.
std::vector<BlockSize> other_sizes(const Grid& usual, const Settings& given, const Machine& machine) {
  const Attention& a = usual.attention();
  const bool is_scarce = usual.work().blocks < few_steps * machine.cube_cores;
  const BlockSize least = is_scarce ? BlockSize{} : usual.size();
  const auto rows = given.has("block_q")
                        ? std::vector{usual.size().rows}
                        : even_sides(a.sq * a.group(), {128, 192, 256, 96, 64, 32, 16}, least.rows, fractal_rows);
  const auto keys = given.has("block_kv") ? std::vector{usual.size().keys}
                                          : even_sides(a.skv, {512, 1024, 256, 128}, least.keys, usual_tile);
  std::vector<BlockSize> sizes;
  for (const std::int64_t block_q : rows) {
    for (const std::int64_t block_kv : keys) {
      if (block_q != usual.size().rows || block_kv != usual.size().keys) sizes.push_back({block_q, block_kv});
    }
  }
  return sizes;
}

// A core that would get nothing is not launched.
std::int64_t usual_blocks(const Grid& grid, bool splits, const Machine& machine) {
  return std::clamp<std::int64_t>(splits ? grid.work().blocks : grid.work().row_blocks, 1, machine.cube_cores);
}

Arrangement assemble(const Grid& grid, Program p, Sections sections) {
  const Balance balance = balance_of(grid, sections);
  p.sections = std::ssize(sections);
  p.slots = balance.slots;
  if (p.records().words() > max_metadata_words) {
    throw TilingError(
        fmt::format("{} sections on {} blocks need {} words of metadata, and the limit is {}; lower blocks", p.sections,
                    p.blocks, p.records().words(), max_metadata_words));
  }
  return {p, std::move(sections), grid.work(), balance};
}

Arrangement scheduled(const Grid& grid, Program p, std::int64_t split_kv, const Settings& given,
                      const Machine& machine) {
  const auto on = [&](std::int64_t blocks) {
    p.split_kv = split_kv;
    p.blocks = given.integer_or("blocks", blocks);
    return assemble(grid, p, schedule(grid, p.blocks, static_cast<Splitting>(split_kv), machine.l2_bytes));
  };
  Arrangement wide = on(usual_blocks(grid, true, machine));
  const std::int64_t fewer = usual_blocks(grid, false, machine);
  return wide.balance.split_row_blocks > 0 || given.has("blocks") || fewer == p.blocks ? wide : on(fewer);
}

Arrangement following(const Batch& batch, const Metadata& metadata, const Settings& given, const Machine& machine) {
  const BlockSize size = block_size_of(metadata);
  for (const auto& [key, value] : {std::pair{"block_q", size.rows}, std::pair{"block_kv", size.keys}}) {
    if (given.integer_or(key, value) == value) continue;
    throw TilingError(fmt::format("tiling key '{}' is {}, but the metadata was made for {}; leave the key out", key,
                                  given.integer(key), value));
  }
  const Grid grid(batch, size);
  Program p = legal_program(grid, given, machine);
  Sections sections = decode(metadata, given.integer_or("blocks", machine.cube_cores));
  check_coverage(grid, sections);

  const bool splits = balance_of(grid, sections).split_row_blocks > 0;
  p.split_kv = given.integer_or("split_kv", index_of(Splitting::IfWorthwhile));
  if (splits && p.split_kv == index_of(Splitting::Never)) {
    throw TilingError("tiling key 'split_kv' is 0, but the metadata splits keys; leave the key out");
  }
  std::int64_t needed = 1;
  for (const Section& section : sections) {
    needed = std::max({needed, std::ssize(section.shares), ceil_div(std::ssize(section.merges), vectors_per_cube)});
  }
  // A chip with more cores than the format's usual records lays them out for all of its own.
  const bool widens_records = machine.cube_cores > RecordLayout{}.shares();
  p.blocks = given.integer_or(
      "blocks", std::max(needed, widens_records ? machine.cube_cores : usual_blocks(grid, splits, machine)));
  if (p.blocks < needed) {
    throw TilingError(fmt::format("tiling key 'blocks' is {}, but the metadata has work for {}", p.blocks, needed));
  }
  return assemble(grid, p, std::move(sections));
}

}  // namespace

std::vector<KeySpec> tiling_keys() {
  KeySpec chunk = integer_key("chunk", "scores that a vector core takes at a time", least_chunk, 65536);
  chunk.step = least_chunk;
  return {
      integer_key("block_q", "rows of a block; the query heads of a group count as rows too", 1, max_block_side),
      integer_key("block_kv", "keys of a block, which is one step of the pipeline", 1, max_block_side),
      integer_key("preload", "steps by which QK and softmax run ahead of PV and the rescale", 0, max_preload),
      flag_key("chain", "run ahead into the next row block too, and do not drain the pipeline first"),
      chunk,
      integer_key(
          "split_kv",
          "split a row's keys over cores: 0 never, 1 if it gains enough or there are several sections, 2 always", 0, 2),
      flag_key("direct",
               "Ascend 950: pass scores, weights and products between the cores on the chip, and not through GM"),
      blocks_key()};
}

Settings settings_of(const Tiling& tiling) {
  Settings settings;
  settings.set("block_q", tiling.size.rows);
  settings.set("block_kv", tiling.size.keys);
  settings.set("preload", tiling.preload);
  settings.set("chain", std::int64_t{tiling.chain ? 1 : 0});
  settings.set("chunk", tiling.chunk);
  settings.set("split_kv", tiling.split_kv);
  settings.set("blocks", tiling.blocks);
  return settings;
}

Arrangement arrange(const Batch& batch, const Settings& given, const std::optional<Metadata>& metadata,
                    const Machine& machine) {
  if (metadata) return following(batch, *metadata, given, machine);
  std::optional<Arrangement> best;
  double least_cycles = std::numeric_limits<double>::infinity();
  const auto consider = [&](const Grid& grid, const Program& p) {
    // The usual choices come first, and another has to promise a clear gain.
    constexpr double clear_gain = 0.98;
    const bool may_split = !given.has("split_kv") && p.skv * (p.head_dim + p.head_dim_v) >= least_elements_to_split;
    for (const Splitting splitting : {Splitting::IfWorthwhile, Splitting::Always}) {
      Arrangement other = scheduled(grid, p, given.integer_or("split_kv", index_of(splitting)), given, machine);
      if (const double cycles = roofline_cycles(other, machine); cycles < clear_gain * least_cycles) {
        least_cycles = cycles;
        best = std::move(other);
      }
      if (!may_split) return;
    }
  };
  const Grid usual(batch, fitting_size(batch, given, machine));
  consider(usual, legal_program(usual, given, machine));
  for (const BlockSize size : other_sizes(usual, given, machine)) {
    const Grid grid(batch, size);
    const Program p = program_for(grid, given, machine);
    if (fits(p, machine) && p.largest.rows <= widest_block.rows && p.largest.keys <= widest_block.keys)
      consider(grid, p);
  }
  return std::move(best.value());
}

TilingSpace tiling_space(const Batch& batch, const Machine& machine) {
  const Attention& a = batch.attention;
  // Sizes past the first that holds everything would repeat its schedule.
  const auto up_to = [](std::int64_t extent, std::vector<std::int64_t> sizes) {
    sizes.erase(std::lower_bound(sizes.begin(), sizes.end() - 1, extent) + 1, sizes.end());
    return sizes;
  };
  std::int64_t small_blocks = 0;
  for (const Sequence& sequence : batch.sequences) {
    small_blocks += std::min(machine.cube_cores, ceil_div(sequence.q_len * a.group(), fractal_rows) * a.kv_heads *
                                                     ceil_div(sequence.kv_len, usual_tile));
  }
  return {integer_axis("block_q", up_to(a.sq * a.group(), {16, 32, 64, 96, 128, 192, 256})),
          integer_axis("block_kv", up_to(a.skv, {128, 256, 512, 1024, 2048})),
          integer_axis("preload", {1, 2, 3}),
          integer_axis("chain", {0, 1}),
          integer_axis("split_kv", {0, 2}),
          blocks_axis(small_blocks, machine.cube_cores)};
}

}  // namespace npusim::fa
