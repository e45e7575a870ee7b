#pragma once

namespace npusim {

// The pass guards what a kernel does itself. That leaves a full stack, a jump through a bad pointer, and a bad argument
// to the C library: from now on each ends the launch with a finding. A signal from npusim's own code is an internal
// error.
void catch_stray_signals();

}  // namespace npusim
