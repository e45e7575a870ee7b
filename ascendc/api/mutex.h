#pragma once

// Ascend 950's mutexes, which hand a buffer from pipe to pipe in program order.

#include "ascendc/api/language.h"

namespace npusim::api {

void use_mutex(Pipe pipe, int32_t id, bool locks, Line line);
uint8_t take_mutex_id(Line line);
void return_mutex_id(int32_t id, Line line);

}  // namespace npusim::api

inline void get_buf(pipe_t pipe, int32_t id, bool /*mode*/ = false, NPUSIM_CALLER) {
  npusim::api::use_mutex(static_cast<npusim::Pipe>(pipe), id, true, line);
}
inline void rls_buf(pipe_t pipe, int32_t id, bool /*mode*/ = false, NPUSIM_CALLER) {
  npusim::api::use_mutex(static_cast<npusim::Pipe>(pipe), id, false, line);
}

namespace AscendC {

using MutexID = uint8_t;
inline constexpr MutexID MAX_MUTEXID = 27;  // the rest are the toolkit's

struct Mutex {
  template <pipe_t pipe>
  static void Lock(MutexID id, NPUSIM_CALLER) {
    get_buf(pipe, id, false, line);
  }
  template <pipe_t pipe>
  static void Unlock(MutexID id, NPUSIM_CALLER) {
    rls_buf(pipe, id, false, line);
  }
};

inline MutexID AllocMutexID(NPUSIM_CALLER) { return npusim::api::take_mutex_id(line); }
inline void ReleaseMutexID(MutexID id, NPUSIM_CALLER) { npusim::api::return_mutex_id(id, line); }

}  // namespace AscendC
