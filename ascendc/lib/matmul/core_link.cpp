#include "ascendc/lib/matmul/core_link.h"

#include <cstdarg>
#include <cstdio>

#include "ascendc/api/core_state.h"
#include "ascendc/lib/matmul/engine.h"
#include "sim/isa/bells.h"

namespace npusim::api::mm {

Shared& shared() {
  Tenant& tenant = state().pipe.tenant;
  static_assert(sizeof(Shared) <= sizeof(tenant.memory) && std::is_trivially_destructible_v<Shared>);
  if (tenant.leave == nullptr) {
    new (tenant.memory.data()) Shared;
    tenant.leave = [] {
      if (Engine* engine = shared().engine) engine->release();
      // Whatever uses L0C next may not heed the unit flag.
      if (shared().has_used_unit_flag) hand_over<AscendC::HardEvent::FIX_M>();
    };
  }
  return *std::launder(reinterpret_cast<Shared*>(tenant.memory.data()));
}

Bytes capacity_of(Space space) { return state().core.capacity(space); }

int32_t vector_cores() { return static_cast<int32_t>(state().core.place.vectors_per_cube); }

void refuse(const char* format, ...) {
  std::array<char, 512> message{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  state().abort(FaultKind::Range, Line::here(), "{}", message.data());
}

void warn(const char* message) { state().warn(FaultKind::Range, Line::here(), "{}", message); }

void ring(pipe_t pipe, int32_t vector, int32_t bell) {
  state().issue(isa::CrossCoreSet{isa::CrossCoreMode::CubeVectors, static_cast<Pipe>(pipe), isa::bell_id(bell, vector)},
                Line::here());
}

void await_ring(int32_t vector, int32_t bell) {
  state().issue(isa::CrossCoreWait{isa::bell_id(bell, vector)}, Line::here());
}

int32_t await_either_ring(int32_t bell) {
  const isa::CrossCoreWait wait{isa::bell_id(bell, isa::either_vector)};
  return isa::vector_of_bell(static_cast<int32_t>(state().fetch(wait, Line::here())));
}

L1Courier*& l1_courier() { return state().l1_courier; }

int32_t place_in_cube_l1(Bytes offset) {
  const CoreState& core = state();
  Bytes shared_bytes = 0;
  for (const Buffer& buffer : core.pipe.buffers) {
    const Region& region = buffer.region;
    if (buffer.is_shared) shared_bytes += region.bytes;
    const Bytes within = offset - region.address.offset;
    if (region.address.space != Space::L1 || within < 0 || within >= region.bytes) continue;
    const Bytes own_bytes = region.address.offset + region.bytes - shared_bytes;
    const Bytes below_top =
        shared_bytes + own_bytes * vector_cores() - (buffer.is_shared ? 0 : core.core.place.sub_block * region.bytes);
    return static_cast<int32_t>(capacity_of(Space::L1) - below_top + within);
  }
  refuse("Matmul: a vector core's tensor in L1 must come from a TSCM queue");
}

}  // namespace npusim::api::mm
