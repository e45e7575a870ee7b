#pragma once

// What one transfer to or from GM costs, apart from the transfers that it shares L2 and HBM with.

#include "sim/events/events.h"
#include "sim/isa/grid.h"
#include "sim/memory/l2_cache.h"

namespace npusim {

struct GmTransfer {
  L2Request request;
  CoreId core;
  Path path = Path::GmToUb;
  Bytes local_bytes = 0;  // what the port moves on the core's side, if that is more than the sectors in GM
  // Where the request's pattern cannot hold all its strides, the request is made for each plane of this.
  std::optional<isa::Grid> grid;
  bool is_n_dimensional = false;
  bool is_ragged_nd2nz = false;  // its rows begin or end inside sectors
};

L2Outcome pass_over(L2Cache& l2, const GmTransfer& transfer);

struct GmDemand {
  double own_cycles = 0;    // with L2 and HBM to itself
  double ideal_cycles = 0;  // the same, had its bytes come in long aligned bursts
  double l2_bytes = 0;      // its claims on the shared limits, as bytes read
  double hbm_bytes = 0;
  double hbm_waste = 0;    // the share of hbm_bytes spent on bytes that it did not ask for
  Cycles turn_cycles = 0;  // until other cores have had their turns on its first line
  Cycles latency = 0;
  Cycles hidden_latency = 0;  // the part that passes while the engine waits for room for more requests
  std::int64_t requests = 0;
  Traffic traffic;
};

struct GmTiming {
  Cycles occupancy = 0;
  Cycles latency = 0;
  Traffic traffic;
  Losses losses;
};

// The group of neighbouring cores whose part of L2's rate this core draws on.
std::int64_t l2_group_of(CoreId core, const Machine& machine);

GmDemand demand_of(const GmTransfer& transfer, const L2Outcome& outcome, const Machine& machine);

// How long the two shared limits took to serve a transfer.
struct SharedCycles {
  Cycles l2 = 0;
  Cycles hbm = 0;
};

GmTiming timing_of(const GmDemand& demand, SharedCycles shared, const Machine& machine);

}  // namespace npusim
