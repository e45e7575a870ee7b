#include "sim/memory/memory_system.h"

#include <algorithm>

#include "sim/config/timing.h"

namespace npusim {

MemorySystem::MemorySystem(const sc_core::sc_module_name& name, const Machine& machine, L2Cache& l2)
    : sc_module(name),
      socket("socket"),
      machine_(machine),
      l2_(l2),
      turns_(machine.timing->memory.line_turn_cycles),
      limits_(machine.timing->memory.l2_core_groups,
              SharedBandwidth(machine.l2_bytes_per_cycle() / machine.timing->memory.l2_core_groups)) {
  limits_.emplace_back(machine.hbm_bytes_per_cycle());
  socket.register_nb_transport_fw(this, &MemorySystem::accept);
  SC_METHOD(serve);
  sensitive << wake_;
  dont_initialize();
}

Cycles MemorySystem::fetch_scalar_line(Bytes physical, Cycles time) {
  const Timing& timing = *machine_.timing;
  const Bytes line = timing.scalar.cache_line_bytes;
  const L2Outcome outcome = l2_.access({.pattern = {{.offset = round_down(physical, line)}, line},
                                        .request_bytes = machine_.l2_line_bytes,
                                        .time = time});
  return outcome.slow_requests > 0 ? timing.memory.hbm_latency_cycles : timing.memory.l2_read_latency_cycles;
}

tlm::tlm_sync_enum MemorySystem::accept(int port, tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                        sc_core::sc_time& delay) {
  const Cycles now = current_cycle();
  ports_[port].payload = &payload;
  payload.get_extension(ports_[port].burst);
  l2_.prefetch(ports_[port].burst->transfer.request.pattern);
  arrivals_.emplace(now + as_cycles(delay), port);
  wake_at(now + as_cycles(delay), now);
  return tlm::TLM_ACCEPTED;
}

void MemorySystem::serve() {
  const Cycles now = current_cycle();
  while (next_activity() <= now) {
    const auto due = std::ranges::find_if(limits_, [&](const auto& limit) { return limit.next_finish() <= now; });
    if (due != limits_.end()) {
      finish_limit(due->finish(), due + 1 == limits_.end(), now);
    } else {
      const std::uint32_t port = arrivals_.top().second;
      arrivals_.pop();
      begin(port, now);
    }
  }
  wake_time_ = never;
  wake_at(next_activity(), now);
}

void MemorySystem::begin(std::uint32_t port, Cycles now) {
  Port& state = ports_[port];
  GmTransfer& transfer = state.burst->transfer;
  const bool overlaps_previous =
      now < state.end + state.demand.latency && state.demand.requests <= machine_.timing->dma.outstanding_requests;
  transfer.request.time = now;
  transfer.request.overlapped_time = overlaps_previous ? state.start : -1;
  state.demand = demand_of(transfer, pass_over(l2_, transfer), machine_);
  state.shared = {};
  state.demand.turn_cycles = turns_.join(transfer.request.pattern.begin() / machine_.l2_line_bytes, transfer.core, now);
  if (!transfer.request.reads) {
    const auto allocated = static_cast<double>(state.demand.traffic.l2_miss_bytes);
    state.shared.hbm = std::llround(limits_.back().cycles_for(allocated * machine_.timing->memory.hbm_store_wait));
  }
  state.start = now;
  state.unserved_limits = 1;
  limits_[l2_group_of(transfer.core, machine_)].add(now, state.demand.l2_bytes, port);
  if (state.demand.hbm_bytes > 0) {
    ++state.unserved_limits;
    limits_.back().add(now, state.demand.hbm_bytes, port);
  }
}

void MemorySystem::finish_limit(std::uint32_t port, bool is_hbm, Cycles now) {
  Port& state = ports_[port];
  (is_hbm ? state.shared.hbm : state.shared.l2) += now - state.start;
  if (--state.unserved_limits > 0) return;
  state.burst->timing = timing_of(state.demand, state.shared, machine_);
  state.end = state.start + state.burst->timing.occupancy;
  state.payload->set_response_status(tlm::TLM_OK_RESPONSE);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = as_time(state.end - now);
  socket[static_cast<int>(port)]->nb_transport_bw(*state.payload, phase, delay);
}

Cycles MemorySystem::next_activity() const {
  Cycles next = arrivals_.empty() ? never : arrivals_.top().first;
  for (const SharedBandwidth& limit : limits_) next = std::min(next, limit.next_finish());
  return next;
}

void MemorySystem::wake_at(Cycles time, Cycles now) {
  if (time >= wake_time_) return;
  wake_time_ = time;
  wake_.notify(as_time(time - now));
}

}  // namespace npusim
