#include "ascendc/api/mutex.h"

#include <bit>

#include "ascendc/api/core_state.h"

namespace npusim::api {

void use_mutex(Pipe pipe, int32_t id, bool locks, Line line) {
  if (CoreState& core = state(); !core.skips(pipe)) core.issue(isa::Mutex{pipe, id, locks}, line);
}

uint8_t take_mutex_id(Line line) {
  CoreState& core = state();
  const int id = std::countr_one(core.taken_mutexes);
  if (id > AscendC::MAX_MUTEXID) {
    core.abort(FaultKind::Flag, line, "AllocMutexID: all {} ids are taken; give some back with ReleaseMutexID", id);
  }
  core.taken_mutexes |= 1U << id;
  return id;
}

void return_mutex_id(int32_t id, Line line) {
  if (CoreState& core = state(); core.fits("the mutex id", id, AscendC::MAX_MUTEXID, line))
    core.taken_mutexes &= ~(1U << id);
}

}  // namespace npusim::api
