#pragma once

#include "base/yaml.h"

namespace npusim::cases {

// A launch as it is written, before any problem.
struct Step {
  YamlNode node;
  std::string prefix;  // of its tiling keys; empty if it is the only one

  bool is_operator() const { return node.find("operator") != nullptr; }
};

// Checks the version and the keys too. A case without `steps` is one itself. Throws InputError.
std::vector<Step> steps_in(const YamlNode& root);

}  // namespace npusim::cases
