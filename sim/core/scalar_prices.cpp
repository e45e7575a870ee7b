#include "sim/core/scalar_prices.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace npusim {
namespace {

constexpr std::int64_t least_share = 4 * ScalarPrices::ticks_per_cycle;

const isa::ScalarCounts& first_counts(ScalarPrices::Stretches stretches, SourceLine source) {
  for (;; stretches = stretches.subspan(1)) {
    const std::span lines(stretches.front()->lines, stretches.front()->line_count);
    if (const auto line = std::ranges::find(lines, source, &isa::LineCounts::source); line != lines.end())
      return line->counts;
  }
}

}  // namespace

ScalarPrices::ScalarPrices(const ScalarTiming& timing) {
  std::ranges::transform(timing.op_cycles, ticks_.begin(), [](double cycles) {
    return static_cast<std::int16_t>(std::lround(cycles * ticks_per_cycle));
  });
}

ScalarClass ScalarPrices::costliest(const isa::ScalarCounts& counts) const {
  std::size_t worst = 0;
  for (std::size_t i = 1; i < scalar_class_names.size(); ++i) {
    if (counts[i] * ticks_[i] > counts[worst] * ticks_[worst]) worst = i;
  }
  return static_cast<ScalarClass>(worst);
}

std::span<const ScalarPrices::Share> ScalarPrices::shares(Stretches stretches) {
  shares_.clear();
  for (const isa::Stretch* stretch : stretches) {
    for (const isa::LineCounts& line : std::span(stretch->lines, stretch->line_count)) {
      auto share = std::ranges::find(shares_, line.source, &Share::source);
      if (share == shares_.end()) share = shares_.insert(share, {line.source});
      share->ticks += ticks(line.counts);
    }
  }
  if (shares_.empty()) return {};
  Share& largest = *std::ranges::max_element(shares_, {}, &Share::ticks);
  for (Share& share : shares_) {
    if (share.ticks < least_share && &share != &largest) largest.ticks += std::exchange(share.ticks, 0);
  }
  std::erase_if(shares_, [](const Share& share) { return share.ticks == 0; });
  // Most lines have gone by now, and this is the slow part.
  for (Share& share : shares_) share.costliest = costliest(first_counts(stretches, share.source));
  return shares_;
}

}  // namespace npusim
