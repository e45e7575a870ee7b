#pragma once

#include <functional>

#include "sim/memory/global_memory.h"
#include "sim/memory/memory_system.h"

namespace npusim {

// The side of an MTE2, MTE3 or fixpipe that faces GM. It sends one transaction for each instruction.
class DmaEngine : public sc_core::sc_module, private tlm::tlm_bw_transport_if<> {
 public:
  using Finished = std::function<void(const GmTiming&)>;

  DmaEngine(const sc_core::sc_module_name& name, CoreId core, const Machine& machine, const GlobalMemory& memory,
            Finished finished);
  ~DmaEngine() override;

  tlm::tlm_initiator_socket<> socket;

  // `start` is not in SystemC's past. `finished` is called later, from the memory system's process.
  void send(const isa::Operation& operation, const isa::Footprint& footprint, Cycles start);

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  const Machine& machine_;
  const GlobalMemory& memory_;
  Finished finished_;
  BurstExtension burst_;
  tlm::tlm_generic_payload payload_;
};

}  // namespace npusim
