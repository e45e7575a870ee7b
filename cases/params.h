#pragma once

// A case's `params`: named numbers that the command line can change.

#include "base/yaml.h"
#include "tiling/settings.h"

namespace npusim::cases {

std::vector<KeySpec> params_in(const YamlNode& root);

// Both throw InputError if an expression of params has no value.
// With the numbers in place of the expressions, anywhere in the node.
YamlNode with_values(const YamlNode& node, const Settings& params);
// The same, but only under those keys of a launch that take numbers.
YamlNode with_params(const YamlNode& launch, const Settings& params);

}  // namespace npusim::cases
