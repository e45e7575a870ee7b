#pragma once

// Finds a fast tiling in few simulations. It knows nothing of kernels: any cost function will do.

#include <functional>
#include <optional>

#include "base/units.h"
#include "tiling/settings.h"
#include "tiling/space.h"

namespace npusim {

// What is known of a tiling without simulating it.
struct Prospect {
  Settings tiling;          // every key, resolved; equal ones are simulated once
  Cycles least_cycles = 0;  // a sound bound
};

struct SearchProblem {
  TilingSpace space;
  // Nothing if the tiling cannot run. The default tiling is asked for with no keys.
  std::function<std::optional<Prospect>(const Assignments&)> inspect;
  // The cycles of each tiling, or nothing where it failed. The batches depend on earlier results alone.
  std::function<std::vector<std::optional<Cycles>>(const std::vector<Assignments>&)> simulate;
  std::int64_t budget = 0;  // of simulations, the default tiling's included
  Assignments first_moves;  // each is tried at once, as the only change to the default tiling
};

struct SearchCounts {
  double combinations = 0;
  std::int64_t inspected = 0;  // a large space is sampled
  std::int64_t illegal = 0;
  std::int64_t distinct = 0;  // of the legal ones
  std::int64_t simulated = 0;
  std::int64_t pruned = 0;   // their bound is no better than the best
  bool proved_best = false;  // every tiling of the space is accounted for
};

// Simulates the default tiling first. The caller sees every result, and keeps the best.
SearchCounts search_tilings(const SearchProblem& problem);

double combination_count(const TilingSpace& space);
// The last axis changes fastest.
Assignments combination(const TilingSpace& space, std::size_t index);

}  // namespace npusim
