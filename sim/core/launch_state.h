#pragma once

#include <chrono>
#include <exception>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "sim/core/decoder.h"
#include "sim/core/device.h"
#include "sim/core/scalar_prices.h"
#include "sim/core/watchdog.h"
#include "sim/memory/core_memory.h"

namespace npusim {

// What all modules of one launch share: its inputs, its observers, and its faults.
class LaunchState {
 public:
  LaunchState(const Machine& machine, const GlobalMemory& memory, std::span<const TensorId> tensors,
              const LaunchOptions& options, const Launch& launch);

  const Machine& machine;
  const GlobalMemory& memory;
  const std::span<const TensorId> tensors;
  const LaunchOptions& options;
  const bool auto_sync;
  const bool has_padded_tensors;
  std::vector<Observer*> step_observers;  // those that want every step
  bool shows_scalar_work = false;         // to those
  ScalarPrices prices;
  Watchdog watchdog;
  // Without data: control tensors that the kernel has overwritten with bytes that were not computed.
  std::set<TensorId> spoiled_tensors;

  std::shared_ptr<void> api_state;  // see isa::Core::launch_state

  // Where this core's on-chip memories are.
  std::shared_ptr<ClusterMemory> cluster_of(CoreId core);
  Decoder& decoder(CoreKind kind) { return decoders_[index_of(kind)]; }

  // Records the fault, once for each line and kind, and stops the launch unless it keeps going.
  void report(Diagnostic fault);
  void stop();
  bool stopped() const { return stopped_; }
  std::vector<Diagnostic> take_diagnostics() { return std::move(diagnostics_); }

  // An exception must not unwind into SystemC or into a kernel. It stops the launch, and is thrown again after it.
  template <class Action>
  void guarded(Action action) noexcept {
    try {
      action();
    } catch (...) {
      if (!error_) error_ = std::current_exception();
      stop();
    }
  }
  void rethrow_error() const;

  // Called for each instruction; now and then looks for Ctrl-C and tells the observers of the progress.
  void count_instruction() {
    watchdog.spend(Watchdog::instruction_effort);
    if (--until_poll_ == 0) poll();
  }

 private:
  static constexpr int instructions_per_poll = 1024;

  void poll();

  std::array<Decoder, 2> decoders_{Decoder(machine), Decoder(machine)};
  std::map<int, std::shared_ptr<ClusterMemory>> clusters_;
  std::vector<Diagnostic> diagnostics_;
  std::exception_ptr error_;
  bool stopped_ = false;
  int until_poll_ = instructions_per_poll;
  std::int64_t faults_ = 0;
  std::size_t errors_ = 0;  // the distinct ones
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
};

}  // namespace npusim
