#pragma once

#include <filesystem>
#include <set>

#include "study/summary.h"
#include "study/workers.h"
#include "tiling/search.h"

namespace npusim {

inline constexpr std::int64_t default_budget = 64;
inline constexpr std::int64_t max_budget = 100'000;

struct TuneRequest {
  RunRequest run;                  // its tiling keys stay fixed
  std::vector<std::string> sweep;  // as --sweep takes them; without any, the kernel's own space is searched
  // Without one a sweep tries every combination, and a search has the default.
  std::optional<std::int64_t> budget;
  std::filesystem::path state;
};

struct TuneResult {
  TilingSpace space;
  std::vector<RunSummary> candidates;  // in the order tried
  RunSummary by_default;
  std::optional<RunResult> best;       // unset if no candidate ran
  std::optional<SearchCounts> search;  // unset if every combination was tried
  std::string recipe;                  // what makes `run` or `exec` repeat the best
  std::set<std::string> checked;       // the tilings that were run with the checker
  std::string compared_with;           // what a user's outputs were held to; empty if nothing
  std::vector<std::string> warnings;
  std::int64_t resumed = 0;  // results taken from the state file
};

// Throws InputError, but for a tiling that does not fit or run: that is a candidate's result.
TuneResult tune(const Machine& machine, TuneRequest request, const Parallelism& parallelism);

// Nothing if the tiling cannot run.
std::optional<Prospect> prospect_of(const Machine& machine, const RunRequest& request);

}  // namespace npusim
