#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/config/machine.h"
#include "sim/config/timing.h"

namespace npusim {

// A numeric key of the config, and the field that it sets.
struct ConfigKey {
  enum class Rule : std::uint8_t { Any, PowerOfTwo, WholeKibibytes };

  std::string name;
  std::variant<std::int64_t*, double*> field;
  double min = 0;
  double max = 0;
  Rule rule = Rule::Any;
  std::optional<Generation> only_on;

  bool applies_to(const Machine& machine) const { return only_on.value_or(machine.generation) == machine.generation; }
};

// Those of every architecture.
std::vector<ConfigKey> config_keys(Machine& machine, Timing& timing);

}  // namespace npusim
