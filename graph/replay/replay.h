#pragma once

#include <cmath>

#include "graph/mapping/launch_cache.h"
#include "graph/replay/profile.h"

namespace npusim::replay {

enum class L2Rule : std::uint8_t {
  Cold,
  Warm,
  Inferred,  // an input is taken to be the latest output of its type and size
};
inline constexpr std::array<std::string_view, 3> l2_rule_names = {"cold", "warm", "inferred"};

struct ReplayOptions {
  L2Rule l2 = L2Rule::Cold;
  std::optional<std::int64_t> kv_length;  // of each sequence in a paged cache
  std::vector<std::string> bindings;      // TYPE=PATH
};

// Of one launch, or summed over several.
struct Times {
  std::int64_t launches = 0;
  double measured_us = 0;
  double simulated_us = 0;
  double projected_us = 0;  // on the simulated chip; as measured for what is not covered

  double at_stake_us() const { return std::abs(measured_us - simulated_us); }
  Times& operator+=(const Times& other);
};

struct ReplayedTask {
  mapping::TimedStep step;  // its longest; null if it is not covered
  Times times;
};

// The covered launches of one signature.
struct Group {
  std::size_t first_task = 0;
  std::vector<std::string> assumed;
  Times times;
};

// The launches of one type that are not covered, for one reason.
struct Gap {
  std::string type;
  std::string reason;
  int first_line = 0;
  Times times;
};

// Its steps refer to the cache that it was run with.
struct Replay {
  Profile profile;
  L2Rule l2 = L2Rule::Cold;
  std::string measured_on;          // the chip, if it was named
  std::vector<ReplayedTask> tasks;  // as the profile's
  std::vector<Group> groups;        // most time at stake first
  std::vector<Gap> gaps;            // longest first
  Times all;
  Times on_ai_cores;
  Times covered;
  std::int64_t simulations = 0;
  std::vector<std::string> limits;  // that its launches met
  std::vector<std::string> notes;
  std::vector<std::string> failures;  // of kernels; their launches count as not covered
};

// With `origin`, the chip that was measured, a launch is projected by the ratio of its two simulated times.
// Without it, the projection is the simulated time itself.
Replay replay_profile(Profile profile, const ReplayOptions& options, mapping::LaunchCache& cache,
                      mapping::LaunchCache* origin);

}  // namespace npusim::replay
