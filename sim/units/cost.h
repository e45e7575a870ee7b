#pragma once

// What instructions cost on the core. Transfers to and from GM are timed by the memory system instead.

#include "sim/events/events.h"

namespace npusim {

struct Cost {
  Cycles occupancy = 0;  // until the pipe can start its next instruction
  Cycles latency = 0;    // from then until flags and barriers see it complete
  Cycles bank_conflicts = 0;
  Cycles padding = 0;
};

Cost cost_of(const isa::VectorOp& op, const Machine& machine);
Cost cost_of(const isa::TransposeBlocks& op, const Machine& machine);
Cost cost_of(const isa::MergeSort& op, const Machine& machine);
Cost cost_of(const isa::Mmad& op, const Machine& machine);

// Pairs of fractals that the cube multiplies.
std::int64_t steps_of(const isa::Mmad& op);

// For a legal operation that moves something, with its footprint. Fills, which use no path, have no traffic.
std::optional<Traffic> local_traffic_of(const isa::Operation& operation, const isa::Footprint& footprint);
Cost transfer_cost(const isa::Operation& operation, const isa::Footprint& footprint, const Machine& machine);

}  // namespace npusim
