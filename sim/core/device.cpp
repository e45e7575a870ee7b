#include "sim/core/device.h"

#include <fmt/format.h>

#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "sim/core/chip.h"
#include "sim/core/simulation_context.h"

namespace npusim {

Device::Device(Machine machine) : Device(std::make_shared<const Machine>(std::move(machine))) {}

Device::Device(std::shared_ptr<const Machine> machine)
    : shared_machine_(std::move(machine)), memory_(machine_.hbm_bytes), l2_(std::make_unique<L2Cache>(machine_)) {}

Device::~Device() = default;

std::unique_ptr<Device> Device::copy_without_data() const {
  std::unique_ptr<Device> copy(new Device(shared_machine_));
  copy->memory_.mirror(memory_);
  copy->l2_ = std::make_unique<L2Cache>(*l2_);
  copy->now_ = now_;
  return copy;
}

LaunchOutcome Device::simulate(const Launch& launch, std::span<const TensorId> arguments,
                               const LaunchOptions& options) {
  if (launch.blocks < 1 || launch.blocks > max_blocks) {
    throw TilingError(fmt::format("a launch has from 1 to {} blocks, not {}", max_blocks, launch.blocks));
  }
  if ((!launch.cube && !launch.vector) || launch.vectors_per_cube < 0 || launch.vectors_per_cube > 2) {
    throw std::invalid_argument("a launch needs an entry point, and at most two vector cores for each cube core");
  }
  throw_if_interrupted();
  l2_->cover(memory_.physical_end());

  std::vector<TensorInfo> tensors;
  for (const TensorId id : arguments) tensors.push_back({id, memory_.name(id), memory_.size(id)});
  for (Observer* observer : options.observers) observer->launch_began({machine_, launch, tensors, now_, *this});

  LaunchState state(machine_, memory_, arguments, options, launch);
  const SimulationContext context;
  const auto chip = std::make_unique<Chip>("chip", state, launch, *l2_, now_);
  const LaunchEnded ended = chip->run();
  for (Observer* observer : options.observers) observer->launch_ended(ended);

  const Cycles began = std::exchange(now_, ended.time);
  return {now_ - began, ended.completed, state.take_diagnostics()};
}

void Device::restart_clock() {
  now_ = 0;
  l2_->settle();
}

void Device::empty_l2() { l2_->flush(); }

Bytes Device::cached_bytes(TensorId tensor) const {
  return l2_->cached_bytes(memory_.physical({.tensor = tensor}), memory_.size(tensor));
}

void Device::preload(TensorId tensor, Bytes offset, Bytes bytes, bool dirty) {
  l2_->cover(memory_.physical_end());
  l2_->access({.pattern = {{.offset = memory_.physical({.offset = offset, .tensor = tensor})}, bytes},
               .writes = dirty,
               .reads = !dirty,
               .request_bytes = machine_.l2_line_bytes,
               .time = now_ - machine_.timing->memory.hbm_latency_cycles});
}

}  // namespace npusim
