#pragma once

// Turns device code that is compiled into the program into one side of a Launch.

#include "sim/isa/launch.h"
#include "sim/isa/places.h"

namespace npusim {

// `body` runs once for each block and core, and may call anything in kernel_operator.h:
//
//   launch.vector = device_entry([tiling](KernelArguments gm) { add_kernel(gm[0], gm[1], gm[2], tiling); });
KernelEntry device_entry(KernelEntry body, SourceLine line = SourceLine::here());

}  // namespace npusim
