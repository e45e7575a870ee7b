#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/events/observer.h"
#include "sim/memory/global_memory.h"

namespace npusim {

class L2Cache;

enum class DataMode : std::uint8_t {
  Full,           // every instruction computes
  Control,        // only what derives from control tensors; a scalar read of anything else gives zero
  StrictControl,  // the same, but such a read is a fault
};

struct LaunchOptions {
  DataMode data = DataMode::Control;
  bool keep_going = false;  // drop an illegal instruction and go on, instead of stopping
  std::vector<Observer*> observers;
};

struct LaunchOutcome {
  Cycles cycles = 0;  // launch overhead included
  bool completed = false;
  std::vector<Diagnostic> diagnostics;  // illegal instructions, faults that the kernel reported, a deadlock
};

// A chip with what lasts between launches: its tensors, its L2 and its clock.
// SystemC's context is global, so only one launch in a process can be under way at a time.
class Device {
 public:
  explicit Device(Machine machine);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  // The same chip, with the same clock, L2 and tensors, which have no bytes there.
  std::unique_ptr<Device> copy_without_data() const;

  const Machine& machine() const { return machine_; }
  GlobalMemory& memory() { return memory_; }
  const GlobalMemory& memory() const { return memory_; }
  Cycles now() const { return now_; }

  // Throws Interrupted on Ctrl-C, and passes on what an observer throws.
  LaunchOutcome simulate(const Launch& launch, std::span<const TensorId> arguments, const LaunchOptions& options = {});

  // Sets the clock to zero. L2 keeps its lines.
  void restart_clock();
  void empty_l2();

  // How much of a tensor L2 holds.
  Bytes cached_bytes(TensorId tensor) const;
  // Leaves L2 as a pass over these bytes of the tensor would, in no time.
  void preload(TensorId tensor, Bytes offset, Bytes bytes, bool dirty);

 private:
  explicit Device(std::shared_ptr<const Machine> machine);

  std::shared_ptr<const Machine> shared_machine_;  // with its copies, whose L2 refers to it
  const Machine& machine_ = *shared_machine_;
  GlobalMemory memory_;
  std::unique_ptr<L2Cache> l2_;
  Cycles now_ = 0;
};

}  // namespace npusim
