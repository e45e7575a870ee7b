#include "ascendc/api/sync.h"

#include "ascendc/api/core_state.h"
#include "ascendc/api/system.h"

namespace npusim::api {
namespace {

// The cross-core ids that SyncAll keeps for itself.
constexpr int32_t cubes_arrived = 11;
constexpr int32_t block_vectors_arrived = 12;
constexpr int32_t block_released = 13;
constexpr int32_t vectors_arrived = 14;

void signal_cores(isa::CrossCoreMode mode, Pipe pipe, int32_t id, Line line) {
  state().issue(isa::CrossCoreSet{mode, pipe, id}, line);
}

}  // namespace

void raise_flag(Handover pipes, int32_t id, Line line) {
  CoreState& core = state();
  if (!core.skips(pipes.from) && !core.skips(pipes.to)) core.issue(isa::SetFlag{pipes.from, pipes.to, id}, line);
}

void await_flag(Handover pipes, int32_t id, Line line) {
  CoreState& core = state();
  if (!core.skips(pipes.from) && !core.skips(pipes.to)) core.issue(isa::WaitFlag{pipes.from, pipes.to, id}, line);
}

void hand_over(Handover pipes, Line line) {
  const int id = free_event_id(pipes, line);
  raise_flag(pipes, id, line);
  await_flag(pipes, id, line);
}

void barrier(Pipe pipe, Line line) { state().issue(isa::Barrier{pipe}, line); }

void cross_core_set(uint8_t mode, Pipe pipe, int32_t id, Line line) {
  signal_cores(static_cast<isa::CrossCoreMode>(mode), pipe, id, line);
}

void cross_core_wait(int32_t id, Line line) { state().issue(isa::CrossCoreWait{id}, line); }

// On A2 the wait holds the scalar unit, whatever the template arguments say.
void cross_core_wait(uint8_t mode, Pipe pipe, int32_t id, Line line) {
  CoreState& core = state();
  if (!core.core.architecture->waits_across_cores_by_pipe) return cross_core_wait(id, line);
  core.issue(isa::CrossCoreWait{id, pipe, mode == index_of(isa::CrossCoreMode::Pair)}, line);
}

void sync_all(bool vectors_only, Line line) {
  using enum isa::CrossCoreMode;
  const isa::BlockPlace& place = state().core.place;
  barrier(Pipe::All, line);
  if (place.kind == CoreKind::Vector) {
    signal_cores(vectors_only ? AllOfKind : CubeVectors, Pipe::Mte3,
                 vectors_only ? vectors_arrived : block_vectors_arrived, line);
    cross_core_wait(vectors_only ? vectors_arrived : block_released, line);
  } else if (!vectors_only) {
    const bool has_vectors = place.vectors_per_cube != 0;
    if (has_vectors) cross_core_wait(block_vectors_arrived, line);
    signal_cores(AllOfKind, Pipe::Fixpipe, cubes_arrived, line);
    cross_core_wait(cubes_arrived, line);
    if (has_vectors) signal_cores(CubeVectors, Pipe::Mte3, block_released, line);
  }
}

// The device polls GM until every core has written its slot. The reference lets each core clear all slots first, which
// only luck keeps from undoing a slot, so the meeting is a hardware barrier, followed by the one look that succeeds.
void sync_through_memory(const Operand& workspace, const Operand& scratch, int64_t cores, Line line) {
  CoreState& core = state();
  const isa::BlockPlace& place = core.core.place;
  const int64_t launched = place.blocks * std::max<int64_t>(place.vectors_per_cube, 1);
  if (!core.fits("usedCores", cores, launched, line)) return;
  barrier(Pipe::All, line);
  if (place.kind == CoreKind::Cube || !core.is_bound(workspace.address, line) ||
      !core.lies_in(scratch, Space::Ub, "workspace", line)) {
    return;
  }
  const auto slots = static_cast<int32_t>(cores != 0 ? cores : launched);
  if (AscendC::GetBlockIdx() >= slots) {
    return core.report(FaultKind::Range, line, "usedCores is {}, so only the blocks below it may call SyncAll", slots);
  }
  state_limit("the software SyncAll is timed as a hardware barrier and one load, without its stores and polling", line);
  core.issue(isa::CrossCoreSet{isa::CrossCoreMode::AllOfKind, Pipe::Mte3, vectors_arrived, slots}, line);
  cross_core_wait(vectors_arrived, line);
  core.issue(
      isa::BlockCopy{.dst = scratch.address, .src = workspace.address, .burst_blocks = static_cast<uint32_t>(slots)},
      isa::as_polling(line));
  barrier(Pipe::All, line);
}

}  // namespace npusim::api
