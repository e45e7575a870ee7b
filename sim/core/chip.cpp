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

void state_limit(LaunchState& state, std::string text) {
  state.report({FaultKind::Unmodelled, std::move(text), {}, Severity::Warning});
}

Cycles start_cycles(LaunchState& state, L2Cache& l2) {
  const LaunchTiming& timing = state.machine.timing->launch;
  double nanoseconds = timing.start_ns + (l2.empty() ? timing.cold_start_ns : 0);
  if (l2.take_flush() && timing.first_start_ns > 0) {
    nanoseconds += timing.first_start_ns;
    state_limit(state,
                fmt::format("a program's first launch, and any after a flush of L2, takes a fixed {:.3g} us more "
                            "(launch.first_start_ns), as in the vendor's profiler",
                            timing.first_start_ns / 1e3));
  }
  return cycles_of(nanoseconds, state.machine);
}

}  // namespace

Chip::Chip(const sc_core::sc_module_name& name, LaunchState& state, const Launch& launch, L2Cache& l2,
           Cycles launch_time)
    : sc_module(name),
      state_(state),
      launch_time_(launch_time),
      scheduler_(state.machine, launch, launch_time + start_cycles(state, l2)),
      cross_core_(state, scheduler_.seats(), launch.blocks),
      memory_("memory", state.machine, l2) {
  for (const std::string& key : state.machine.timing->retired_keys)
    state_limit(state, fmt::format("the config sets {}, which has no effect", key));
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
