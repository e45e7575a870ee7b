#pragma once

#include "base/yaml.h"
#include "tiling/settings.h"

namespace npusim {

// A map, or the text that --params takes; none if `node` is null. A list stands for a shape under a key with "shape" in
// its name, and for a list such as 0+2 under any other.
Assignments read_assignments(const YamlNode* node);

}  // namespace npusim
