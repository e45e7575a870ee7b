#include "sim/core/unit_flags.h"

#include <algorithm>
#include <cstring>

namespace npusim {
namespace {

// The hardware has a bit for each half of a 16 x 16 tile, but an Mmad always fills both.
constexpr Bytes tile_bytes = 2 * fractal_bytes;

template <class Visit>
void for_each_stretch(const isa::Pattern& tiles, Visit visit) {
  tiles.for_each_run([&](Bytes offset) {
    const std::int64_t first = offset / tile_bytes;
    visit(first, static_cast<std::size_t>(ceil_div(offset + tiles.run_bytes, tile_bytes) - first));
  });
}

}  // namespace

UnitFlags::UnitFlags(Bytes l0c_bytes) : full_(static_cast<std::size_t>(l0c_bytes / tile_bytes)) {}

bool UnitFlags::is_ready(const isa::Pattern& tiles, Pipe taker) const {
  const int wrong = taker == Pipe::Cube ? 1 : 0;
  bool ready = true;
  for_each_stretch(tiles, [&](std::int64_t first, std::size_t count) {
    ready = ready && std::memchr(&full_[first], wrong, count) == nullptr;
  });
  return ready;
}

void UnitFlags::follow(const isa::Pattern& tiles, Pipe taker, Cycles duration, Moment& start,
                       std::vector<StepId>& givers) {
  std::erase_if(handovers_, [&](const Handover& handover) {
    if (handover.giver.pipe == taker || handover.begin >= tiles.end() || tiles.begin() >= handover.end) return false;
    start.not_before(std::max(handover.start, handover.done - duration), Cause::UnitFlag, handover.giver);
    givers.push_back(handover.giver);
    // The taker's later instructions are behind this one anyway, unless they are for another part of the tiles.
    return tiles.begin() <= handover.begin && handover.end <= round_up(tiles.end(), tile_bytes);
  });
}

void UnitFlags::hand_over(const isa::Pattern& tiles, const StepId& giver, Cycles start, Cycles done) {
  for_each_stretch(tiles, [&](std::int64_t first, std::size_t count) {
    std::fill_n(full_.begin() + first, count, giver.pipe == Pipe::Cube ? 1 : 0);
  });
  std::erase_if(handovers_, [&](const Handover& old) {
    return old.giver.pipe == giver.pipe && tiles.begin() <= old.begin && old.end <= tiles.end();
  });
  handovers_.push_back({tiles.begin(), tiles.end(), giver, start, done});
}

void UnitFlags::clear(std::int64_t sequence) {
  std::ranges::fill(full_, 0);
  for (const Handover& handover : handovers_) {
    if (handover.giver.pipe != Pipe::Cube || handover.giver.sequence < sequence) continue;
    std::fill(full_.begin() + handover.begin / tile_bytes, full_.begin() + ceil_div(handover.end, tile_bytes), 1);
  }
}

}  // namespace npusim
