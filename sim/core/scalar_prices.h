#pragma once

#include <span>
#include <vector>

#include "sim/config/timing.h"
#include "sim/isa/scalar_work.h"

namespace npusim {

// What counted scalar work costs. An operation may take part of a cycle, so sums are in ticks.
class ScalarPrices {
 public:
  static constexpr std::int64_t ticks_per_cycle = 16;
  using Stretches = std::span<const isa::Stretch* const>;

  struct Share {
    SourceLine source;
    ScalarClass costliest = ScalarClass::Alu;
    std::int64_t ticks = 0;
  };

  explicit ScalarPrices(const ScalarTiming& timing);

  std::int64_t ticks(ScalarClass work) const { return ticks_[index_of(work)]; }
  std::int64_t ticks(Stretches stretches) const {
    std::int64_t sum = 0;
    for (const isa::Stretch* stretch : stretches) sum += ticks(stretch->counts);
    return sum;
  }
  // The same ticks, by source line. Lines of a cycle or two join the costliest, or a run would have several times as
  // many steps as instructions. The result lasts until the next call.
  std::span<const Share> shares(Stretches stretches);

 private:
  std::int32_t ticks(const isa::ScalarCounts& counts) const {
    std::int32_t sum = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) sum += counts[i] * ticks_[i];
    return sum;
  }
  ScalarClass costliest(const isa::ScalarCounts& counts) const;

  isa::ScalarCounts ticks_{};
  std::vector<Share> shares_;
};

}  // namespace npusim
