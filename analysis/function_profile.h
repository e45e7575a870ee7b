#pragma once

// What bounds each vector function, on a chip that has them.

#include <map>
#include <optional>

#include "analysis/sites.h"
#include "sim/events/observer.h"
#include "sim/units/vector_function/costs.h"

namespace npusim {

inline constexpr std::array<std::string_view, 7> function_bound_names = {"port",    "slow_unit",     "ub",      "chain",
                                                                         "barrier", "software_loop", "overhead"};

// The calls of one function, or of the memory API at one line, that have the same bound.
struct FunctionCost {
  SiteId site = 0;
  Location location;
  std::string call;
  FunctionBound bound = FunctionBound::Overhead;
  Location culprit;  // the line that adds most to the bound
  std::int64_t calls = 0;
  Cycles cycles = 0;  // like these, summed over cores
  Cycles bound_cycles = 0;
  Cycles port_cycles = 0;  // of its busiest resource, which no other order of its instructions could beat

  std::string bound_text() const;  // "a chain of dependent instructions"
  std::string advice() const;
};

class FunctionProfile : public Observer {
 public:
  explicit FunctionProfile(SiteTable& sites) : sites_(sites) {}

  // The costliest first.
  std::vector<FunctionCost> costs() const;

  bool wants_every_step() const override { return false; }
  void launch_began(const LaunchBegan& event) override { schedules_.emplace(event.machine); }
  void executed(const Executed& event) override;

 private:
  SiteTable& sites_;
  std::optional<FunctionCosts> schedules_;
  std::map<std::pair<SiteId, FunctionBound>, FunctionCost> costs_;
};

}  // namespace npusim
