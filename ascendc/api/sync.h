#pragma once

// Flags and barriers, within a core and between cores.

#include "ascendc/api/tensor.h"

namespace npusim::api {

// The pipe that sets a flag, and the pipe that waits for it.
struct Handover {
  Pipe from = Pipe::Scalar;
  Pipe to = Pipe::Scalar;

  constexpr Handover reversed() const { return {to, from}; }
};

constexpr uint8_t event_code(pipe_t from, pipe_t to) { return from * 8 + to; }

void raise_flag(Handover pipes, int32_t id, Line line);
void await_flag(Handover pipes, int32_t id, Line line);
// Sets and waits at once, with an id that no queue holds.
void hand_over(Handover pipes, Line line);
void barrier(Pipe pipe, Line line);
NPUSIM_USES("effect") void cross_core_set(uint8_t mode, Pipe pipe, int32_t id, Line line);
NPUSIM_USES("effect") void cross_core_wait(int32_t id, Line line);
NPUSIM_USES("effect") void cross_core_wait(uint8_t mode, Pipe pipe, int32_t id, Line line);
NPUSIM_USES("effect") void sync_all(bool vectors_only, Line line);
NPUSIM_USES("effect")
void sync_through_memory(const Operand& workspace, const Operand& scratch, int64_t cores, Line line);

}  // namespace npusim::api

namespace AscendC {

#define NPUSIM_EVENT(from, to) from##_##to = npusim::api::event_code(PIPE_##from, PIPE_##to)
#define NPUSIM_EVENTS(a, b) NPUSIM_EVENT(a, b), NPUSIM_EVENT(b, a)
enum class HardEvent : uint8_t {
  NPUSIM_EVENTS(MTE2, MTE1),
  NPUSIM_EVENTS(MTE1, M),
  NPUSIM_EVENTS(MTE2, V),
  NPUSIM_EVENTS(MTE3, V),
  NPUSIM_EVENTS(M, V),
  NPUSIM_EVENTS(MTE3, MTE1),
  NPUSIM_EVENTS(MTE1, V),
  NPUSIM_EVENTS(MTE2, M),
  NPUSIM_EVENTS(M, FIX),
  NPUSIM_EVENTS(MTE3, MTE2),
  NPUSIM_EVENTS(S, V),
  NPUSIM_EVENTS(S, MTE2),
  NPUSIM_EVENTS(S, MTE3),
  NPUSIM_EVENTS(MTE2, FIX),
  NPUSIM_EVENTS(MTE1, FIX),
  NPUSIM_EVENTS(FIX, V),
  NPUSIM_EVENT(V, V),
  NPUSIM_EVENT(FIX, S),
  NPUSIM_EVENT(M, S),
  NPUSIM_EVENT(FIX, MTE3),
  NPUSIM_EVENT(FIX, FIX),
};
#undef NPUSIM_EVENTS
#undef NPUSIM_EVENT

using TEventID = int8_t;

}  // namespace AscendC

namespace npusim::api {

constexpr Handover pipes_of(AscendC::HardEvent event) {
  return {static_cast<Pipe>(index_of(event) / 8), static_cast<Pipe>(index_of(event) % 8)};
}

}  // namespace npusim::api

inline void set_flag(pipe_t from, pipe_t to, int32_t id, NPUSIM_CALLER) {
  npusim::api::raise_flag({static_cast<npusim::Pipe>(from), static_cast<npusim::Pipe>(to)}, id, line);
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id, NPUSIM_CALLER) {
  npusim::api::await_flag({static_cast<npusim::Pipe>(from), static_cast<npusim::Pipe>(to)}, id, line);
}
inline void pipe_barrier(pipe_t pipe, NPUSIM_CALLER) { npusim::api::barrier(static_cast<npusim::Pipe>(pipe), line); }

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id, NPUSIM_CALLER) {
  npusim::api::raise_flag(npusim::api::pipes_of(event), id, line);
}

template <HardEvent event>
void WaitFlag(int32_t id, NPUSIM_CALLER) {
  npusim::api::await_flag(npusim::api::pipes_of(event), id, line);
}

template <pipe_t pipe>
void PipeBarrier(NPUSIM_CALLER) {
  pipe_barrier(pipe, line);
}

template <pipe_t from, pipe_t to>
struct TQueSync {
  void SetFlag(int32_t id, NPUSIM_CALLER) const { set_flag(from, to, id, line); }
  void WaitFlag(int32_t id, NPUSIM_CALLER) const { wait_flag(from, to, id, line); }
};

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(int32_t id, NPUSIM_CALLER) {
  npusim::api::cross_core_set(mode, static_cast<npusim::Pipe>(pipe), id, line);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(int32_t id, NPUSIM_CALLER) {
  npusim::api::cross_core_wait(mode, static_cast<npusim::Pipe>(pipe), id, line);
}

template <bool isAIVOnly = true>
void SyncAll(NPUSIM_CALLER) {
  npusim::api::sync_all(isAIVOnly, line);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& scratch, int32_t usedCores = 0,
             NPUSIM_CALLER) {
  npusim::api::sync_through_memory(workspace.operand(), scratch.operand(), usedCores, line);
}

}  // namespace AscendC
