#pragma once

// Vector cores that wait for one another by polling GM.

#include "ascendc/api/system.h"

namespace npusim::api {

using Flags = AscendC::GlobalTensor<int32_t>;
using FlagScratch = AscendC::LocalTensor<int32_t>;

// Waits until the event's flag is `from`, and then turns it over.
NPUSIM_USES("effect")
void flip_flag(const Flags& flags, const FlagScratch& scratch, int32_t block, int32_t event, int32_t from);
NPUSIM_USES("effect") void arrive_in_group(uint8_t* workspace, uint32_t waiters);
NPUSIM_USES("effect") void wait_for_group(uint8_t* workspace, uint32_t waiter, uint32_t arrivals);

// Each waiter's counter has a line of L2 to itself.
inline constexpr uint32_t group_counter_pitch = 512;

}  // namespace npusim::api

namespace AscendC {

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t blockIdx,
           int32_t eventID) {
  npusim::api::flip_flag(gmWorkspace, ubWorkspace, blockIdx, eventID * (isAIVOnly ? 1 : 2), 0);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t blockIdx,
            int32_t eventID) {
  npusim::api::flip_flag(gmWorkspace, ubWorkspace, blockIdx, eventID * (isAIVOnly ? 1 : 2), 1);
}

// These make the vector cores take turns, in the order of their blocks.
NPUSIM_USES("effect")
void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace);
NPUSIM_USES("effect") void WaitPreBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace);
NPUSIM_USES("effect") void NotifyNextBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace);

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier {
  static_assert(pipeMode == PipeMode::MTE3_MODE, "a GroupBarrier works only in MTE3_MODE");

 public:
  GroupBarrier(GM_ADDR groupWorkspace, uint32_t arriveSize, uint32_t waitSize)
      : workspace_(groupWorkspace), arrivers_(arriveSize), waiters_(waitSize) {}

  void Arrive(uint32_t) { npusim::api::arrive_in_group(workspace_, waiters_); }
  void Wait(uint32_t waitIndex) { npusim::api::wait_for_group(workspace_, waitIndex, ++rounds_ * arrivers_); }
  uint64_t GetWorkspaceLen() const {
    return uint64_t{npusim::api::group_counter_pitch} * (arrivers_ > waiters_ ? arrivers_ : waiters_);
  }

 private:
  GM_ADDR workspace_;
  uint32_t arrivers_;
  uint32_t waiters_;
  uint32_t rounds_ = 0;
};

}  // namespace AscendC
