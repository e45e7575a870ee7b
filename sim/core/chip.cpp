#include "sim/core/chip.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/core/deadlock.h"

namespace npusim {
namespace {

Cycles cycles_of(double nanoseconds, const Machine& machine) {
  return std::llround(nanoseconds * machine.clock_mhz / 1e3);
}

Cycles start_cycles(const Machine& machine, const L2Cache& l2) {
  const LaunchTiming& timing = machine.timing->launch;
  return cycles_of(timing.start_ns + (l2.empty() ? timing.cold_start_ns : 0), machine);
}

}  // namespace

Chip::Chip(const sc_core::sc_module_name& name, LaunchState& state, const Launch& launch, L2Cache& l2,
           Cycles launch_time)
    : sc_module(name),
      state_(state),
      launch_time_(launch_time),
      scheduler_(state.machine, launch, launch_time + start_cycles(state.machine, l2)),
      cross_core_(state, scheduler_.seats(), launch.blocks),
      memory_("memory", state.machine, l2) {
  for (const TensorId tensor : state.tensors) arguments_.push_back(state.memory.pointer(tensor));
  const AiCore::Wiring wiring{state, launch, arguments_, memory_, cross_core_, scheduler_};
  for (std::size_t seat = 0; seat < scheduler_.seats().size(); ++seat) {
    for (const CoreId core : scheduler_.seats()[seat]) {
      const std::string label = fmt::format("{}{}", core.kind == CoreKind::Cube ? "aic" : "aiv", core.index);
      cores_.push_back(std::make_unique<AiCore>(label.c_str(), core, seat, wiring));
    }
  }
}

LaunchEnded Chip::run() {
  sc_core::sc_start();
  isa::running_core = nullptr;
  state_.rethrow_error();

  const bool completed = !state_.stopped() && std::ranges::all_of(cores_, &AiCore::is_finished);
  if (completed) {
    cross_core_.check_leftovers();
  } else if (!state_.stopped()) {
    state_.report(describe_deadlock(cores_, cross_core_));
  }
  Cycles end = std::max({launch_time_, scheduler_.end_time(), current_cycle()});
  for (const auto& core : cores_) end = std::max(end, core->now());
  return {end + cycles_of(state_.machine.timing->launch.completion_ns, state_.machine), scheduler_.last_step(),
          completed};
}

}  // namespace npusim
