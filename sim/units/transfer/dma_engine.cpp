#include "sim/units/transfer/dma_engine.h"

#include "sim/config/timing.h"

namespace npusim {
namespace {

Bytes local_bytes_of(const isa::Operation& operation, const isa::Pattern& local) {
  if (const auto* op = std::get_if<isa::Nd2NzCopy>(&operation); op != nullptr && !op->has_small_rows) {
    return round_up(bytes_of(op->type, op->columns), block_bytes) * op->rows * op->matrices;
  }
  // The fixpipe reads L0C no faster than it would for 16-bit results.
  if (std::holds_alternative<isa::Fixpipe>(operation)) return local.bytes() / 2;
  return round_up(local.run_bytes, block_bytes) * local.runs();
}

// The largest power of two at which every burst begins and ends.
Bytes alignment_of(const isa::Pattern& pattern) {
  const Bytes all = pattern.base.offset | pattern.run_bytes | (pattern.inner.count > 1 ? pattern.inner.pitch : 0) |
                    (pattern.outer.count > 1 ? pattern.outer.pitch : 0);
  return all & -all;
}

Bytes request_bytes_of(const isa::Operation& operation, Bytes alignment, const Machine& machine) {
  if (std::holds_alternative<isa::Nd2NzCopy>(operation))
    return std::min(std::max(alignment, machine.timing->memory.sector_bytes), machine.timing->dma.nd2nz_request_bytes);
  if (std::holds_alternative<isa::Fixpipe>(operation)) return machine.timing->memory.sector_bytes;
  return machine.l2_line_bytes;
}

// For the copies that have more strides than their footprint shows.
std::optional<isa::GridCopy> grids_of(const isa::Operation& operation, const Machine& machine) {
  if (const auto* op = std::get_if<isa::PaddedCopy>(&operation); op != nullptr && isa::has_loops(*op))
    return isa::grids_of(*op);
  const auto* op = std::get_if<isa::NdCopy>(&operation);
  if (op == nullptr) return std::nullopt;
  // The engine's cache reads a sector once, whichever of its elements are wanted and in whatever order.
  const isa::GridCopy grids = isa::grids_of(*op);
  return isa::GridCopy{grids.written, grids.read.merged(machine.timing->memory.sector_bytes)};
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, CoreId core, const Machine& machine,
                     const GlobalMemory& memory, Finished finished)
    : sc_module(name), socket("socket"), machine_(machine), memory_(memory), finished_(std::move(finished)) {
  socket.bind(*this);
  burst_.transfer.core = core;
  payload_.set_extension(&burst_);
}

DmaEngine::~DmaEngine() { payload_.clear_extension(&burst_); }

void DmaEngine::send(const isa::Operation& operation, const isa::Footprint& footprint, Cycles start) {
  const bool stores = footprint[0].pattern.base.space == Space::Gm;
  const isa::Access& global = footprint[stores ? 0 : 1];
  const Bytes alignment = alignment_of(global.pattern);

  GmTransfer& transfer = burst_.transfer;
  transfer.path = isa::path_between(footprint[1].pattern.base.space, footprint[0].pattern.base.space).value();
  transfer.local_bytes = local_bytes_of(operation, footprint[stores ? 1 : 0].pattern);
  transfer.request = {.pattern = global.pattern,
                      .writes = global.writes,
                      .reads = global.reads,
                      .request_bytes = request_bytes_of(operation, alignment, machine_)};
  transfer.is_ragged_nd2nz =
      std::holds_alternative<isa::Nd2NzCopy>(operation) && alignment < machine_.timing->memory.sector_bytes;
  transfer.request.pattern.base.offset = memory_.physical(global.pattern.base);
  transfer.is_n_dimensional = std::holds_alternative<isa::NdCopy>(operation);
  transfer.grid.reset();
  if (const std::optional<isa::GridCopy> grids = grids_of(operation, machine_)) {
    const isa::Grid& local = stores ? grids->read : grids->written;
    transfer.local_bytes = round_up(local.run_bytes, block_bytes) * local.runs();
    transfer.grid = stores ? grids->written : grids->read;
    transfer.grid->base = transfer.request.pattern.base;
  }

  payload_.set_command(stores ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload_.set_address(static_cast<sc_dt::uint64>(transfer.request.pattern.begin()));
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = as_time(start - current_cycle());
  socket->nb_transport_fw(payload_, phase, delay);
}

tlm::tlm_sync_enum DmaEngine::nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                              sc_core::sc_time& /*delay*/) {
  finished_(burst_.timing);
  return tlm::TLM_COMPLETED;
}

}  // namespace npusim
