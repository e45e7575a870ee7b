#pragma once

#include <string>
#include <vector>

#include "sim/config/machine.h"

namespace npusim {

inline constexpr const char* default_config = "ascend.yaml";

// `name` is a path, else the name of a shipped config. Each override is "key=value", as --set takes it.
// Throws InputError.
Machine load_machine(const std::string& name = default_config, const std::vector<std::string>& overrides = {});

std::vector<std::string> shipped_configs();

// A numeric key of the config, such as "memory.hbm.bandwidth_gb_per_s", with its physical bounds.
struct ConfigValue {
  std::string key;
  double value = 0;
  double min = 0;
  double max = 0;
  bool is_integer = false;
};

// Every numeric key, in a fixed order. Two machines with equal lists time every kernel alike.
std::vector<ConfigValue> config_values(const Machine& machine);

}  // namespace npusim
