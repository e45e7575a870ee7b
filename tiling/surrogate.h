#pragma once

// Predicts the cycles of tilings from those simulated so far: a Gaussian process over their keys.

#include <optional>
#include <vector>

#include "tiling/search.h"

namespace npusim {

struct Observation {
  const Prospect* prospect = nullptr;
  std::optional<Cycles> cycles;  // unset if it failed
};

// The positions of the `count` candidates that together promise the largest gain on the best observation.
std::vector<std::size_t> most_promising(const std::vector<Observation>& observations,
                                        const std::vector<const Prospect*>& candidates, std::size_t count);

}  // namespace npusim
