#pragma once

#include "sim/units/registers/execute.h"

namespace npusim::effects {

// Between a register's worth of lanes and two halves, which have its even and its odd ones.
void interleave(Byte* to, const Byte* even, const Byte* odd, Bytes width);
void deinterleave(Byte* even, Byte* odd, const Byte* from, Bytes width);

}  // namespace npusim::effects
