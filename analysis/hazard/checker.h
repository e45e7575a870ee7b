#pragma once

#include <memory>
#include <vector>

#include "sim/events/observer.h"
#include "sim/memory/global_memory.h"

namespace npusim {

// Finds what a kernel gets wrong whatever this run's timing: races, misused flags, accesses that outgrow their buffer,
// and undefined bytes that reach a result. One checker follows all the launches of a run.
class HazardChecker : public Observer {
 public:
  // For Order, undefined bytes are not followed, and a launch needs no data.
  enum class Scope : std::uint8_t { All, Order };

  explicit HazardChecker(const GlobalMemory& memory, Scope scope = Scope::All);
  ~HazardChecker() override;

  // What the host does between launches. A tensor that is not defined must hold zeros.
  void tensor_allocated(TensorId tensor, bool is_defined);
  void tensor_freed(TensorId tensor);
  void host_wrote(const Address& address, Bytes bytes);
  void host_copied(const Address& to, const Address& from, Bytes bytes);
  void host_read(const Address& address, Bytes bytes);
  // For each of these bytes, whether neither the host nor a kernel has stored it. Empty if there is none such.
  std::vector<bool> never_stored(const Address& address, Bytes bytes);

  // The findings so far, in the order found. Those of one kind at the same source lines are merged.
  std::vector<Diagnostic> diagnostics() const;
  // What it has met and cannot judge.
  std::vector<Diagnostic> limits() const;

  bool wants_scalar_work() const override { return false; }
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
