#include "sim/memory/gm_transfer.h"

#include <algorithm>
#include <cmath>

#include "sim/config/timing.h"

namespace npusim {
namespace {

// Queues build up before a shared limit is reached, so the two limits meet in a curve and not in a corner.
double slowed(double own_cycles, Cycles shared_cycles, double sharpness) {
  if (shared_cycles == 0) return own_cycles;
  const auto shared = static_cast<double>(shared_cycles);
  const auto [lesser, greater] = std::minmax(own_cycles, shared);
  const auto power = static_cast<float>(sharpness);
  return greater * std::pow(1 + std::pow(static_cast<float>(lesser / greater), power), 1 / power);
}

}  // namespace

std::int64_t l2_group_of(CoreId core, const Machine& machine) {
  const std::int64_t cores = core.kind == CoreKind::Cube ? machine.cube_cores : machine.vector_cores;
  return core.index * machine.timing->memory.l2_core_groups / cores;
}

L2Outcome pass_over(L2Cache& l2, const GmTransfer& transfer) {
  if (!transfer.grid) return l2.access(transfer.request);
  L2Outcome sum;
  L2Request request = transfer.request;
  transfer.grid->for_each_plane([&](const isa::Pattern& plane) {
    request.pattern = plane;
    sum += l2.access(request);
  });
  return sum;
}

GmDemand demand_of(const GmTransfer& transfer, const L2Outcome& outcome, const Machine& machine) {
  const MemoryTiming& memory = machine.timing->memory;
  const DmaTiming& dma = machine.timing->dma;
  PathConfig path = machine.path(transfer.path);
  if (transfer.is_n_dimensional) {
    path.bytes_per_cycle *= dma.nd_efficiency;
    path.latency_cycles += dma.nd_latency_cycles;
  }
  if (transfer.is_ragged_nd2nz) path.bytes_per_cycle = std::min(path.bytes_per_cycle, dma.ragged_nd2nz_bytes_per_cycle);
  const L2Request& request = transfer.request;
  const Bytes bytes = transfer.grid ? transfer.grid->runs() * transfer.grid->run_bytes : request.pattern.bytes();
  const Bytes port_bytes = std::max(outcome.sector_bytes, transfer.local_bytes);
  const Cycles l2_latency = request.writes ? memory.l2_write_latency_cycles : memory.l2_read_latency_cycles;

  GmDemand demand;
  demand.requests = outcome.fast_requests + outcome.slow_requests;
  const Cycles round_trip = outcome.slow_requests > 0 ? memory.hbm_latency_cycles : l2_latency;
  demand.latency = path.latency_cycles + round_trip;

  // An engine has only so many requests and bytes outstanding, and each stays so for its latency.
  const auto outstanding_cycles = [&](std::int64_t fast, std::int64_t slow, std::int64_t limit) {
    return static_cast<double>(fast * l2_latency + slow * memory.hbm_latency_cycles) / static_cast<double>(limit);
  };
  const double request_cycles =
      outstanding_cycles(outcome.fast_requests, outcome.slow_requests, dma.outstanding_requests);
  const double buffer_cycles =
      outstanding_cycles(outcome.sector_bytes - outcome.slow_bytes, outcome.slow_bytes, dma.outstanding_bytes);
  const double partial_cycles = static_cast<double>(outcome.partial_pieces) *
                                (request.writes ? dma.partial_write_cycles : dma.partial_read_cycles);
  const auto held = [&](Bytes moved, double engine_cycles) {
    return path.issue_cycles + std::max(moved / path.bytes_per_cycle, engine_cycles);
  };
  demand.own_cycles = held(port_bytes, std::max(request_cycles, buffer_cycles) + partial_cycles);
  // The last requests leave together, at the port's rate, and their round trip is in the time above.
  const double port_cycles = static_cast<double>(port_bytes) / path.bytes_per_cycle;
  const double last_requests_cycles =
      port_cycles * std::min(1.0, static_cast<double>(dma.outstanding_requests) / static_cast<double>(demand.requests));
  demand.hidden_latency = std::max<Cycles>(
      0, std::llround(std::min(request_cycles - port_cycles, static_cast<double>(round_trip) - last_requests_cycles)));
  const double request_fill = static_cast<double>(bytes) / static_cast<double>(demand.requests * request.request_bytes);
  demand.ideal_cycles =
      held(bytes, std::max(request_cycles * request_fill, buffer_cycles * bytes / outcome.sector_bytes));

  demand.l2_bytes = l2_claim(static_cast<double>(outcome.sector_bytes), static_cast<double>(demand.requests), machine);
  if (request.writes) demand.l2_bytes *= memory.l2_write_cost * (request.reads ? dma.atomic_cost : 1);
  demand.hbm_bytes = static_cast<double>(outcome.hbm_read_bytes) +
                     static_cast<double>(outcome.hbm_write_bytes) * memory.hbm_write_cost + outcome.hbm_idle_bytes;
  if (demand.hbm_bytes > 0) {
    const Bytes unasked = std::max<Bytes>(0, outcome.hbm_read_bytes - outcome.miss_bytes);
    demand.hbm_waste = (static_cast<double>(unasked) + outcome.hbm_idle_bytes) / demand.hbm_bytes;
  }

  demand.traffic = {.path = transfer.path,
                    .bytes = bytes,
                    .padded_bytes = port_bytes,
                    .l2_hit_bytes = outcome.hit_bytes,
                    .l2_miss_bytes = outcome.miss_bytes,
                    .l2_claim_bytes = static_cast<Bytes>(demand.l2_bytes),
                    .hbm_read_bytes = outcome.hbm_read_bytes,
                    .hbm_write_bytes = outcome.hbm_write_bytes};
  return demand;
}

GmTiming timing_of(const GmDemand& demand, SharedCycles shared, const Machine& machine) {
  const MemoryTiming& memory = machine.timing->memory;
  const double cycles = std::max({static_cast<double>(demand.turn_cycles),
                                  slowed(demand.own_cycles, shared.l2, memory.saturation_sharpness),
                                  slowed(demand.own_cycles, shared.hbm, memory.hbm_saturation_sharpness)});

  const double waited = cycles - demand.own_cycles;
  // The engine's floor holds up the next transfer, but not this one's data.
  const Cycles moving = std::max<Cycles>(1, std::llround(cycles));
  const Cycles occupancy = std::max(moving, machine.timing->dma.min_cycles);
  const Cycles done =
      std::max({moving - demand.hidden_latency, shared.l2, shared.hbm, demand.turn_cycles}) + demand.latency;
  GmTiming timing{.occupancy = occupancy, .latency = std::max<Cycles>(0, done - occupancy), .traffic = demand.traffic};
  timing.losses.contention = static_cast<Cycles>(waited * (1 - demand.hbm_waste));
  timing.losses.short_bursts = static_cast<Cycles>(demand.own_cycles - demand.ideal_cycles + waited * demand.hbm_waste);
  return timing;
}

}  // namespace npusim
