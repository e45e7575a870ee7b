#pragma once

// Cores, pipes and instructions in the words of the vendor's simulator and profiler.

#include <string>
#include <string_view>

#include "sim/events/events.h"

namespace npusim {

// A cube core and its two vector cores share a number.
inline int core_number(CoreId core) { return core.kind == CoreKind::Cube ? core.index : core.index / 2; }

std::string vendor_name(CoreId core);     // "core3.veccore1"
std::string_view vendor_name(Pipe pipe);  // "FIXP"

std::string mnemonic_of(const isa::Operation& operation);  // "MOV_OUT_TO_UB"
// The parameters but for addresses, as "key:value,key:value,".
std::string detail_of(const isa::Operation& operation);

}  // namespace npusim
