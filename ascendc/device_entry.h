#pragma once

// Turns device code that is compiled into the program into one side of a Launch.

#include "sim/isa/launch.h"
#include "sim/isa/places.h"

namespace npusim {

// What the compiler's pass has done to it.
enum class DeviceCode : std::uint8_t {
  Plain,     // nothing
  Counted,   // its scalar work is timed, as for the built-in kernels
  Followed,  // its raw pointers are timed and checked too
};

#if defined(NPUSIM_TRACKS_CALLS)
constexpr DeviceCode code_of_this_source = DeviceCode::Followed;
#elif defined(NPUSIM_INSTALLED)
constexpr DeviceCode code_of_this_source = DeviceCode::Plain;
#else
constexpr DeviceCode code_of_this_source = DeviceCode::Counted;
#endif

// `body` runs once for each block and core, and may call anything in kernel_operator.h:
//
//   launch.vector = device_entry([tiling](KernelArguments gm) { add_kernel(gm[0], gm[1], gm[2], tiling); });
KernelEntry device_entry(KernelEntry body, SourceLine line = SourceLine::here(), DeviceCode code = code_of_this_source);

}  // namespace npusim
