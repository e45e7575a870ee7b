#pragma once

#include "sim/isa/footprint.h"

namespace npusim::isa {

// Whether a copy's strides make its own runs meet in the destination. Nothing orders those writes, unless they are
// atomic.
bool writes_bytes_twice(const Operation& operation, const Footprint& footprint);

}  // namespace npusim::isa
