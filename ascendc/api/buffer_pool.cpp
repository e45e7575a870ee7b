#include "ascendc/api/buffer_pool.h"

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

uint32_t advance(Pool& pool, Bytes bytes, Line line) {
  if (pool.first_slot == no_buffer) state().abort(FaultKind::Range, line, "a TBufPool is used before InitBufPool");
  const Bytes needed = pool.next - pool.begin + bytes;
  if (needed > pool.bytes) {
    state().abort(FaultKind::Overflow, line, "the buffers need {} B of a TBufPool, which has {} B", needed, pool.bytes);
  }
  return std::exchange(pool.next, pool.next + bytes);
}

}  // namespace

void init_pool(TPosition position, Pool& pool, Bytes bytes, Pool* parent, const Pool* shared, Line line) {
  CoreState& core = state();
  core.core.spend(ScalarClass::BufferSetup, line);
  bytes = round_up(bytes, block_bytes);
  for (const Pool* other : {shared, static_cast<const Pool*>(parent)}) {
    if (other == nullptr || space_of(other->position) == space_of(position)) continue;
    core.abort(FaultKind::Range, line, "a TBufPool in {} cannot use the memory of one in {}",
               name_of(space_of(position)), name_of(space_of(other->position)));
  }
  if (shared != nullptr && bytes > shared->bytes) {
    core.abort(FaultKind::Overflow, line, "a TBufPool of {} B cannot share one of {} B", bytes, shared->bytes);
  }
  pool.begin = shared != nullptr   ? shared->begin
               : parent != nullptr ? advance(*parent, bytes, line)
                                   : take_memory(position, bytes, line);
  pool.bytes = bytes;
  pool.next = pool.begin;
  pool.first_slot = reserve_slots(pool.slots, line);
  pool.used_slots = 0;
}

uint32_t take_from_pool(Pool& pool, int64_t buffers, Bytes bytes, Line line) {
  pool.used_slots += static_cast<int32_t>(buffers);
  if (pool.used_slots > pool.slots) {
    state().abort(FaultKind::Overflow, line, "a TBufPool with a bufIDSize of {} cannot have {} buffers", pool.slots,
                  pool.used_slots);
  }
  return advance(pool, buffers * round_up(bytes, block_bytes), line);
}

void reset_pool(Pool& pool, Line line) {
  release_slots(pool.first_slot, std::exchange(pool.used_slots, 0), line);
  pool.next = pool.begin;
}

}  // namespace npusim::api
