#include "ascendc/api/system.h"

#include "ascendc/api/core_state.h"
#include "ascendc/api/saturation.h"
#include "ascendc/api/vector_call.h"

namespace npusim::api {

void set_atomic(isa::Atomic atomic, Line line) {
  if (atomic.op != isa::AtomicOp::None)
    state_limit("the cost of atomic stores is assumed, and was never measured", line);
  state().atomic = atomic;
  state().atomic_line = isa::with_calls(line);
  state().issue(isa::SetRegisters{atomic.op == isa::AtomicOp::None ? 1U : 2U}, line);
}

void set_atomic_type(DType type, Line line) {
  state().atomic.type = type;
  state().issue(isa::SetRegisters{}, line);
}

void flush_cache(const Address& address, bool entire_cache, Line line) {
  CoreState& core = state();
  if (entire_cache || core.is_bound(address, line)) core.issue(isa::CacheFlush{address, entire_cache}, line);
}

uint64_t read_scalar_uncached(const void* pointer, uint32_t bytes, Line line) {
  return state().fetch(isa::ScalarAccess{.address = locate(pointer), .bytes = bytes, .bypasses_cache = true}, line);
}

void write_scalar_uncached(void* pointer, uint32_t bytes, uint64_t bits, Line line) {
  state().issue(
      isa::ScalarAccess{
          .address = locate(pointer), .bytes = bytes, .is_write = true, .bits = bits, .bypasses_cache = true},
      line);
}

// The model's scalar unit runs in order, so all that is left to wait for is its stores' arrival in UB.
void await_scalar_accesses(bool in_ub, Line line) {
  state().issue(isa::SetRegisters{}, line);
  if (!in_ub || state().core.place.kind != CoreKind::Vector) return;
  for (const Pipe pipe : {Pipe::Vector, Pipe::Mte2, Pipe::Mte3}) hand_over({Pipe::Scalar, pipe}, line);
}

}  // namespace npusim::api

namespace AscendC {

int64_t get_block_idx() { return npusim::isa::running_core->place.block; }
int64_t get_block_num() { return npusim::isa::running_core->place.blocks; }
int64_t get_subblockid() { return npusim::isa::running_core->place.sub_block; }

int64_t get_subblockdim() {
  const npusim::isa::BlockPlace& place = npusim::isa::running_core->place;
  return place.kind == npusim::CoreKind::Vector && place.vectors_per_cube != 0 ? place.vectors_per_cube : 1;
}

int64_t GetSystemCycle() {
  constexpr double counter_mhz = 50;
  npusim::isa::Core& core = *npusim::isa::running_core;
  core.run_trail({});
  return static_cast<int64_t>(static_cast<double>(core.now()) * counter_mhz / core.clock_mhz());
}

GM_ADDR GetSysWorkSpacePtr() { return npusim::api::state().system_workspace; }

void SetSysWorkspace(GM_ADDR workspace) {
  if (GetSysWorkSpacePtr() == nullptr) SetSysWorkspaceForce(workspace);
}

void SetSysWorkspaceForce(GM_ADDR workspace) { npusim::api::state().system_workspace = workspace; }

// As on the chip, the system's pointer decides, if there is one.
GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  return (GetSysWorkSpacePtr() != nullptr ? GetSysWorkSpacePtr() : workspace) + RESERVED_WORKSPACE;
}

void InitSocState(npusim::SourceLine line) {
  npusim::api::CoreState& core = npusim::api::state();
  core.mask = {};
  core.atomic = {};
  core.cube = {};
  core.issue(npusim::isa::SetRegisters{3}, line);
  // All of the control register but its bit for float saturation is as at the start.
  if (npusim::api::has_vector_functions()) npusim::api::set_control(~(1ULL << 48), 1ULL << 60, line);
}

}  // namespace AscendC
