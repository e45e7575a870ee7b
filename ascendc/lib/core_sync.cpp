#include "ascendc/lib/core_sync.h"

#include "ascendc/api/copy.h"
#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

using namespace AscendC;

constexpr int32_t flag_words = block_bytes / sizeof(int32_t);

bool is_vector_core() { return state().core.place.kind == CoreKind::Vector; }
int64_t vector_cores() { return GetBlockNum() * GetTaskRatio(); }

// Inlined, so that the pass sees the whole of a polling loop.
[[gnu::always_inline]] inline int32_t fetch_flag(const Flags& flag, const FlagScratch& scratch) {
  DataCopy(scratch, flag, flag_words);
  hand_over({Pipe::Mte2, Pipe::Scalar}, {});
  return scratch.GetValue(0);
}

// All that the core did before is complete when the flag lands.
void store_flag(const Flags& flag, const FlagScratch& scratch, int32_t value, isa::Atomic atomic = {}) {
  PipeBarrier<PIPE_ALL>();
  for (int32_t i = 0; i < flag_words; ++i) scratch.SetValue(i, i == 0 ? value : 0);
  hand_over({Pipe::Scalar, Pipe::Mte3}, {});
  const isa::Atomic kernels = std::exchange(state().atomic, atomic);
  DataCopy(flag, scratch, flag_words);
  state().atomic = kernels;
  PipeBarrier<PIPE_ALL>();
}

FlagScratch end_of_ub() {
  return FlagScratch({{.offset = state().core.capacity(Space::Ub) - block_bytes, .space = Space::Ub},
                      block_bytes,
                      TPosition::VECCALC});
}

Flags group_counter(uint8_t* workspace, uint32_t waiter) {
  Flags counters;
  counters.SetGlobalBuffer(reinterpret_cast<int32_t*>(workspace));
  return counters[waiter * (group_counter_pitch / sizeof(int32_t))];
}

}  // namespace

void flip_flag(const Flags& flags, const FlagScratch& scratch, int32_t block, int32_t event, int32_t from) {
  if (!is_vector_core()) return;
  const Flags flag = flags[(GetBlockNum() * event + block) * flag_words];
  PipeBarrier<PIPE_ALL>();
  while (fetch_flag(flag, scratch) != from) continue;
  store_flag(flag, scratch, 1 - from);
}

void arrive_in_group(uint8_t* workspace, uint32_t waiters) {
  for (uint32_t waiter = 0; waiter < waiters && is_vector_core(); ++waiter) {
    store_flag(group_counter(workspace, waiter), end_of_ub(), 1, {isa::AtomicOp::Add, DType::Int32});
  }
}

void wait_for_group(uint8_t* workspace, uint32_t waiter, uint32_t arrivals) {
  if (!is_vector_core()) return;
  const Flags counter = group_counter(workspace, waiter);
  const FlagScratch scratch = end_of_ub();
  while (static_cast<uint32_t>(fetch_flag(counter, scratch)) < arrivals) continue;
}

}  // namespace npusim::api

namespace AscendC {

// A block's flag is 1 while it is that block's turn.
void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  if (!npusim::api::is_vector_core()) return;
  npusim::api::store_flag(gmWorkspace[GetBlockIdx() * npusim::api::flag_words], ubWorkspace,
                          GetBlockIdx() == 0 ? 1 : 0);
  SyncAll();
}

void WaitPreBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  npusim::api::flip_flag(gmWorkspace, ubWorkspace, static_cast<int32_t>(GetBlockIdx()), 0, 1);
}

void NotifyNextBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace) {
  const auto next = static_cast<int32_t>((GetBlockIdx() + 1) % npusim::api::vector_cores());
  npusim::api::flip_flag(gmWorkspace, ubWorkspace, next, 0, 0);
}

}  // namespace AscendC
