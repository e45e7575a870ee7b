#include <optional>

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/reduction.h"
#include "kernels/common/device/transfers.h"
#include "kernels/common/work_split.h"
#include "kernels/reduce/dichotomy.h"
#include "kernels/reduce/pattern.h"
#include "kernels/reduce/schedule.h"

namespace npusim::reduce {
namespace {

using aiv::Global;
using aiv::Local;

// A tile in the work type, with its holes filled.
struct Loaded {
  Local values;
  std::optional<Local> slot;  // if the values still lie there
};

class Block {
 public:
  Block(const Pass& pass, KernelArguments arguments)
      : pass_(pass),
        source_{arguments[index_of(pass.source)], pass.input_type},
        destination_{arguments[index_of(pass.destination)], pass.output_type},
        buffers_(pass.ub) {}

  void run_task(std::int64_t task) {
    const std::int64_t a_tile = task / pass_.group_r;
    const std::int64_t share = task % pass_.group_r;
    const WorkRange r_tiles = share_of(pass_.tiles.r.tiles, pass_.group_r, share);
    const Dichotomy tree(r_tiles.size());
    TileView tile;
    for (std::int64_t leaf = 0; leaf < tree.leaves; ++leaf) {
      tile = pass_.tiles.view(a_tile, r_tiles.begin + leaf);
      Loaded loaded = load(tile, 0);
      if (leaf < tree.pairs) loaded = merge(loaded, pass_.tiles.view(a_tile, r_tiles.begin + leaf + tree.leaves));
      const std::int64_t top = Dichotomy::level_of(leaf);
      reduce(cache(top), loaded.values, tile);
      release(loaded);
      for (std::int64_t level = 0; level < top; ++level) {
        aiv::combine(pass_.combine, cache(top), cache(top), cache(level), tile.lanes);
      }
    }
    const Local results = cache(tree.levels() - 1);
    if (pass_.divisor > 1) divide(results, tile.lanes);
    store(destination_[share * pass_.share_pitch + tile.first_a], results, tile);
  }

 private:
  Local work(Bytes offset) const { return buffers_.scratch(offset, pass_.work_type); }
  Local cache(std::int64_t level) const { return work(pass_.cache + level * pass_.cache_level_bytes); }

  Loaded load(const TileView& tile, std::size_t which_of_pair) {
    const Local slot = buffers_.begin_load(pass_.input_type);
    aiv::load(slot, source_[tile.offset], tile.box);
    buffers_.end_load(slot);
    Loaded loaded{slot.as(pass_.work_type), slot};
    if (pass_.widens()) {
      // The scalar unit must not read undefined bytes.
      if (pass_.widen.uses_scalar_unit()) pad(slot, tile, 0);
      loaded = {work(pass_.widened[which_of_pair])};
      aiv::convert(pass_.widen, loaded.values, slot, tile.valid_rows * tile.row_length, work(pass_.between_types));
      buffers_.end_input(slot);
    }
    pad(loaded.values, tile, pass_.identity_bits);
    return loaded;
  }

  void release(const Loaded& loaded) {
    if (loaded.slot) buffers_.end_input(*loaded.slot);
  }

  void pad(const Local& values, const TileView& tile, std::uint64_t bits) const {
    const bool tail_a = pass_.tiles.tail_a;
    const Padding holes = padding_of(tile, tail_a);
    const auto fill = [&](const Hole& hole, std::int64_t pitch, std::int64_t runs) {
      aiv::fill_columns({values, pitch}, bits, runs, hole.start, hole.start + hole.length);
    };
    // The holes between the bursts of RA are never stored, but the scalar unit must not read undefined bytes.
    if (!tail_a || pass_.uses_scalar_unit || pass_.widen.uses_scalar_unit()) {
      fill(holes.burst, tile.burst_pitch, tile.valid_rows * tile.row_length / tile.burst_pitch);
    }
    fill(holes.r, tile.row_length, holes.r.repeat);
  }

  // The result takes the later slot, so that the next load can start in the earlier one.
  Loaded merge(const Loaded& first, const TileView& tile) {
    const Loaded second = load(tile, 1);
    aiv::combine(pass_.combine, second.values, first.values, second.values, tile.elements());
    release(first);
    return second;
  }

  void reduce(const Local& results, const Local& values, const TileView& tile) const {
    if (pass_.tiles.tail_a) return aiv::reduce_columns(pass_.combine, results, values, tile.rows, tile.row_length);
    aiv::reduce_rows(pass_.combine, results, {values, tile.row_length}, tile.rows, tile.row_length,
                     work(pass_.temporary));
  }

  void divide(const Local& sums, std::int64_t count) const {
    if (is_floating(sums.type)) {
      return AscendC::Muls(sums.as<float>(), sums.as<float>(), 1 / static_cast<float>(pass_.divisor), count);
    }
    aiv::set_bits(work(pass_.constant), 0, pass_.divisor);
    aiv::combine_rows(Combine::Div, {sums}, {sums}, aiv::one_value(work(pass_.constant)), 1, count);
  }

  void store(const Global& dst, const Local& results, const TileView& tile) {
    const Local output = buffers_.begin_output(pass_.output_type);
    aiv::convert(pass_.narrow, output, results, tile.lanes, work(pass_.between_types));
    buffers_.begin_store(output);
    const std::int64_t burst = tile.box.burst;
    aiv::store(dst, output,
               pass_.tiles.tail_a ? Box{burst, {{tile.valid_bursts, burst, tile.burst_pitch}}} : Box{tile.rows});
    buffers_.end_store(output);
  }

  const Pass& pass_;
  Global source_;
  Global destination_;
  aiv::Buffers buffers_;
};

}  // namespace

void run_pass(const Pass& pass, KernelArguments arguments) {
  const WorkRange tasks = share_of(pass.tasks(), AscendC::GetBlockNum(), AscendC::GetBlockIdx());
  if (tasks.size() == 0) return;
  Block block(pass, arguments);
  for (std::int64_t task = tasks.begin; task < tasks.end; ++task) block.run_task(task);
}

void run_passes_across_barrier(const Pass& first, const Pass& merge, KernelArguments arguments) {
  run_pass(first, arguments);
  AscendC::SyncAll();
  run_pass(merge, arguments);
}

}  // namespace npusim::reduce
