#pragma once

#include <memory>
#include <vector>

#include "sim/events/observer.h"
#include "sim/memory/global_memory.h"

namespace npusim {

// Finds what a kernel gets wrong whatever this run's timing: races, misused flags, accesses that outgrow their buffer,
// and undefined bytes that reach a result. One checker follows all the launches of a run, which must compute data.
class HazardChecker : public Observer {
 public:
  // The tensors of `memory` that are `undefined_at_start` must hold zeros.
  HazardChecker(const GlobalMemory& memory, const std::vector<TensorId>& undefined_at_start,
                const std::vector<TensorId>& results);
  ~HazardChecker() override;

  // The findings so far, in the order found. Those of one kind at the same source lines are merged.
  std::vector<Diagnostic> diagnostics() const;

  void launch_began(const LaunchBegan& event) override;
  void block_began(const BlockBegan& event) override;
  void allocated(CoreId core, const isa::Allocation& allocation) override;
  void allocations_released(CoreId core) override;
  void exposed(CoreId core, Space space) override;
  void issued(const Issued& event) override;
  void executed(const Executed& event) override;
  void rejected(CoreId core, const isa::Instruction& instruction) override;
  void block_ended(const BlockEnded& event) override;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace npusim
