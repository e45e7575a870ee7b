#pragma once

#include <npusim/platform.h>

#include "host/operators/messages.h"

namespace npusim::operators {

// The chip of this call.
NpusimPlatform& platform();

// Runs the operators' constructors, which may register functions. Call it before any of those.
std::vector<Definition> definitions(const std::vector<std::string>& chip_names);

// Fills in the structs, given where the tiling data lies.
void describe_structs(const void* data, Tiling& tiling);

}  // namespace npusim::operators
