#pragma once

#include "sim/core/ai_core.h"

namespace npusim {

// The modules that one launch uses: its cores, over L2 and HBM.
class Chip : public sc_core::sc_module {
 public:
  Chip(const sc_core::sc_module_name& name, LaunchState& state, const Launch& launch, L2Cache& l2, Cycles launch_time);

  // Runs SystemC until the launch ends, stops or deadlocks.
  LaunchEnded run();

 private:
  LaunchState& state_;
  Cycles launch_time_;
  std::vector<std::uint8_t*> arguments_;
  BlockScheduler scheduler_;
  CrossCoreFlags cross_core_;
  MemorySystem memory_;
  std::vector<std::unique_ptr<AiCore>> cores_;
};

}  // namespace npusim
