#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <queue>
#include <systemc>
#include <tlm>
#include <vector>

#include "sim/memory/gm_transfer.h"
#include "sim/memory/line_turns.h"
#include "sim/memory/shared_bandwidth.h"

namespace npusim {

// One SystemC time unit is one core cycle.
inline sc_core::sc_time as_time(Cycles cycles) {
  return sc_core::sc_time::from_value(static_cast<sc_dt::uint64>(cycles));
}
inline Cycles as_cycles(const sc_core::sc_time& time) { return static_cast<Cycles>(time.value()); }
inline Cycles current_cycle() { return as_cycles(sc_core::sc_time_stamp()); }

// One instruction's bursts, and on the way back their timing.
struct BurstExtension : tlm::tlm_extension<BurstExtension> {
  GmTransfer transfer;
  GmTiming timing;

  tlm_extension_base* clone() const override { return new BurstExtension(*this); }
  void copy_from(const tlm_extension_base& other) override { *this = static_cast<const BurstExtension&>(other); }
};

// L2 over HBM. An engine sends BEGIN_REQ, annotated with the delay until its transfer starts, and has one transfer
// under way at a time. It gets BEGIN_RESP as soon as the transfer's end is known, annotated with the delay until then.
class MemorySystem : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(MemorySystem);
  MemorySystem(const sc_core::sc_module_name& name, const Machine& machine, L2Cache& l2);

  tlm_utils::multi_passthrough_target_socket<MemorySystem> socket;

  // The latency of a scalar cache's miss, whose few bytes are not worth sharing out.
  Cycles fetch_scalar_line(Bytes physical, Cycles time);

 private:
  struct Port {
    tlm::tlm_generic_payload* payload = nullptr;
    BurstExtension* burst = nullptr;
    GmDemand demand;
    SharedCycles shared;
    Cycles start = 0;
    Cycles end = -1;
    int unserved_limits = 0;
  };
  using Arrival = std::pair<Cycles, std::uint32_t>;

  void end_of_elaboration() override { ports_.resize(socket.size()); }
  tlm::tlm_sync_enum accept(int port, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                            sc_core::sc_time& delay);
  void serve();
  void begin(std::uint32_t port, Cycles now);
  void finish_limit(std::uint32_t port, bool is_hbm, Cycles now);
  Cycles next_activity() const;
  void wake_at(Cycles time, Cycles now);

  const Machine& machine_;
  L2Cache& l2_;
  LineTurns turns_;
  std::vector<SharedBandwidth> limits_;  // L2's for each group of cores, and last HBM's
  std::vector<Port> ports_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  sc_core::sc_event wake_;
  Cycles wake_time_ = never;
};

}  // namespace npusim
