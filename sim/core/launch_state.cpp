#include "sim/core/launch_state.h"

#include <algorithm>

#include "base/interrupt.h"
#include "sim/memory/memory_system.h"

namespace npusim {
namespace {

// Past either, a kernel is not running on from a slip but lost.
constexpr std::size_t max_diagnostics = 100;
constexpr std::int64_t max_faults = 1'000'000;

constexpr std::chrono::milliseconds progress_interval{200};

}  // namespace

LaunchState::LaunchState(const Machine& machine, const GlobalMemory& memory, std::span<const TensorId> tensors,
                         const LaunchOptions& options, const Launch& launch)
    : machine(machine),
      memory(memory),
      tensors(tensors),
      options(options),
      auto_sync(launch.auto_sync),
      has_padded_tensors(launch.has_padded_tensors),
      prices(machine.timing->scalar),
      watchdog(launch.patience) {
  shows_scalar_work = std::ranges::any_of(options.observers, &Observer::wants_scalar_work);
  std::ranges::copy_if(options.observers, std::back_inserter(step_observers), &Observer::wants_every_step);
}

void LaunchState::report(Diagnostic fault) {
  if (stopped_) return;
  const bool is_limit = fault.kind == FaultKind::Unmodelled;
  std::erase_if(fault.locations, [&](const Location& place) { return is_limit && place.line == 0; });
  const bool is_known = std::ranges::any_of(diagnostics_, [&](const Diagnostic& known) {
    if (is_limit) return known.message == fault.message;
    return known.kind == fault.kind && known.severity == fault.severity && known.locations == fault.locations;
  });
  const bool is_error = fault.is_error();
  if (!is_known && (is_error || is_limit || diagnostics_.size() < max_diagnostics))
    diagnostics_.push_back(std::move(fault));
  if (!is_error) return;
  errors_ += is_known ? 0 : 1;
  if (!options.keep_going || errors_ == max_diagnostics || ++faults_ == max_faults) stop();
}

std::shared_ptr<ClusterMemory> LaunchState::cluster_of(CoreId core) {
  std::shared_ptr<ClusterMemory>& cluster = clusters_[holder_of(core, {.space = Space::L1}).index];
  if (!cluster) cluster = std::make_shared<ClusterMemory>();
  return cluster;
}

void LaunchState::stop() {
  if (!stopped_ && sc_core::sc_get_status() == sc_core::SC_RUNNING) sc_core::sc_pause();
  stopped_ = true;
}

void LaunchState::rethrow_error() const {
  if (error_) std::rethrow_exception(error_);
}

void LaunchState::poll() {
  until_poll_ = instructions_per_poll;
  throw_if_interrupted();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_progress_ < progress_interval) return;
  last_progress_ = now;
  for (Observer* observer : options.observers) observer->progressed(current_cycle());
}

}  // namespace npusim
