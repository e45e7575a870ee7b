#include "sim/config/keys.h"

#include <fmt/format.h>

#include <algorithm>

namespace npusim {
namespace {

using Keys = std::vector<ConfigKey>;
using Rule = ConfigKey::Rule;

Keys chip_keys(Machine& machine, Timing& timing) {
  LaunchTiming& launch = timing.launch;
  return {
      {"chip.clock_mhz", &machine.clock_mhz, 100, 10000},
      {"chip.cube_cores", &machine.cube_cores, 1, 256},
      {"chip.vector_cores", &machine.vector_cores, 2, 512},
      {"launch.start_ns", &launch.start_ns, 0, 20000},
      {"launch.cold_start_ns", &launch.cold_start_ns, 0, 20000},
      {"launch.first_start_ns", &launch.first_start_ns, 0, 50000},
      {"launch.block_dispatch_ns", &launch.block_dispatch_ns, 0, 1000},
      {"launch.block_start_ns", &launch.block_start_ns, 0, 5000},
      {"launch.completion_ns", &launch.completion_ns, 0, 5000},
  };
}

Keys control_keys(Timing& timing) {
  ScalarTiming& scalar = timing.scalar;
  QueueDepths& queues = timing.queues;
  Keys keys = {
      {"scalar.sync_issue_cycles", &scalar.sync_issue_cycles, 1, 100},
      {"scalar.transfer_issue_cycles", &scalar.transfer_issue_cycles, 1, 200},
      {"scalar.cube_issue_cycles", &scalar.cube_issue_cycles, 1, 200},
      {"scalar.vector_issue_cycles", &scalar.vector_issue_cycles, 1, 200},
      {"scalar.register_cycles", &scalar.register_cycles, 1, 100},
      {"scalar.counter_mask_registers", &scalar.counter_mask_registers, 0, 16},
      {"scalar.ub_read_cycles", &scalar.ub_read_cycles, 1, 200},
      {"scalar.ub_write_cycles", &scalar.ub_write_cycles, 1, 200},
      {"scalar.cache_size_bytes", &scalar.cache_bytes, kibibyte, mebibyte, Rule::PowerOfTwo},
      {"scalar.cube_cache_size_bytes", &scalar.cube_cache_bytes, kibibyte, mebibyte, Rule::PowerOfTwo},
      {"scalar.cache_ways", &scalar.cache_ways, 1, 16, Rule::PowerOfTwo},
      {"scalar.store_buffer_lines", &scalar.store_buffer_lines, 1, 64},
      {"scalar.write_back_cycles", &scalar.write_back_cycles, 0, 1000},
      {"scalar.cache_line_bytes", &scalar.cache_line_bytes, 8, 512, Rule::PowerOfTwo},
      {"scalar.cache_hit_cycles", &scalar.cache_hit_cycles, 1, 200},
      {"queue_depth.mte1", &queues.mte1, 1, 1024},
      {"queue_depth.cube_core_dma", &queues.cube_core_dma, 1, 1024},
      {"queue_depth.vector_core_dma", &queues.vector_core_dma, 1, 1024},
      {"queue_depth.vector", &queues.vector, 1, 1024},
      {"queue_depth.cube", &queues.cube, 1, 1024},
      {"queue_depth.fixpipe", &queues.fixpipe, 1, 1024},
      {"sync.flag_cycles", &timing.sync.flag_cycles, 0, 500},
      {"sync.vector_barrier_cycles", &timing.sync.vector_barrier_cycles, 0, 100},
      {"sync.cross_core_cycles", &timing.sync.cross_core_cycles, 0, 10000},
  };
  for (std::size_t i = 0; i < scalar_class_names.size(); ++i) {
    keys.push_back({fmt::format("scalar.op_cycles.{}", scalar_class_names[i]), &scalar.op_cycles[i], 0, 2000});
  }
  return keys;
}

Keys memory_keys(Machine& machine, Timing& timing) {
  MemoryTiming& memory = timing.memory;
  DmaTiming& dma = timing.dma;
  return {
      // TransDataTo5HD addresses UB in 16-bit block numbers.
      {"memory.ub.size_bytes", &machine.ub_bytes, 16 * kibibyte, 2 * mebibyte, Rule::WholeKibibytes},
      {"memory.ub.bank_groups", &timing.ub.groups, 8, 32, Rule::PowerOfTwo},
      {"memory.ub.bank_span_bytes", &timing.ub.bank_span_bytes, 256, 2 * mebibyte, Rule::PowerOfTwo},
      {"memory.l1.size_bytes", &machine.l1_bytes, 16 * kibibyte, 16 * mebibyte, Rule::WholeKibibytes},
      {"memory.l1.bytes_per_cycle", &memory.l1_bytes_per_cycle, 256, 65536},
      {"memory.l0a.size_bytes", &machine.l0a_bytes, 4 * kibibyte, mebibyte, Rule::WholeKibibytes},
      {"memory.l0b.size_bytes", &machine.l0b_bytes, 4 * kibibyte, mebibyte, Rule::WholeKibibytes},
      {"memory.l0c.size_bytes", &machine.l0c_bytes, 4 * kibibyte, 4 * mebibyte, Rule::WholeKibibytes},
      {"memory.bt.size_bytes", &machine.bt_bytes, kibibyte, 64 * kibibyte, Rule::WholeKibibytes},
      {"memory.fb.size_bytes", &machine.fb_bytes, kibibyte, 64 * kibibyte, Rule::WholeKibibytes},
      {"memory.l2.size_bytes", &machine.l2_bytes, 64 * kibibyte, 4 * gibibyte, Rule::WholeKibibytes},
      {"memory.l2.line_bytes", &machine.l2_line_bytes, 128, 1024, Rule::PowerOfTwo},
      {"memory.l2.sector_bytes", &memory.sector_bytes, 32, 1024, Rule::PowerOfTwo},
      {"memory.l2.bandwidth_gb_per_s", &machine.l2_gb_per_s, 1, 1e6},
      {"memory.l2.efficiency", &machine.l2_efficiency, 0.1, 1},
      {"memory.l2.write_cost", &memory.l2_write_cost, 0.1, 4},
      {"memory.l2.line_turn_cycles", &memory.line_turn_cycles, 0, 1000},
      {"memory.l2.request_overhead_bytes", &memory.l2_request_overhead_bytes, 0, 1024},
      {"memory.l2.core_groups", &memory.l2_core_groups, 1, 8},
      {"memory.l2.read_latency_cycles", &memory.l2_read_latency_cycles, 1, 2000},
      {"memory.l2.write_latency_cycles", &memory.l2_write_latency_cycles, 1, 2000},
      {"memory.hbm.size_bytes", &machine.hbm_bytes, mebibyte, 1024 * gibibyte, Rule::WholeKibibytes},
      {"memory.hbm.bandwidth_gb_per_s", &machine.hbm_gb_per_s, 1, 1e6},
      {"memory.hbm.efficiency", &machine.hbm_efficiency, 0.1, 1},
      {"memory.hbm.write_cost", &memory.hbm_write_cost, 1, 4},
      {"memory.hbm.latency_cycles", &memory.hbm_latency_cycles, 1, 5000},
      {"memory.hbm.store_wait", &memory.hbm_store_wait, 0, 4},
      {"memory.hbm.partial_line_waste", &memory.partial_line_waste, 0, 1},
      {"memory.hbm.partial_sector_bytes", &memory.partial_sector_bytes, 0, 1024},
      {"memory.saturation_sharpness", &memory.saturation_sharpness, 1, 64},
      {"memory.hbm.saturation_sharpness", &memory.hbm_saturation_sharpness, 1, 64},
      {"dma.min_cycles", &dma.min_cycles, 1, 1000},
      {"dma.outstanding_requests", &dma.outstanding_requests, 1, 1024},
      {"dma.outstanding_bytes", &dma.outstanding_bytes, 512, mebibyte},
      {"dma.nd2nz_request_bytes", &dma.nd2nz_request_bytes, 32, 1024, Rule::PowerOfTwo},
      {"dma.ragged_nd2nz_bytes_per_cycle", &dma.ragged_nd2nz_bytes_per_cycle, 1, 4096},
      {"dma.partial_read_cycles", &dma.partial_read_cycles, 0, 100},
      {"dma.partial_write_cycles", &dma.partial_write_cycles, 0, 200},
      {"dma.atomic_cost", &dma.atomic_cost, 1, 16},
  };
}

std::optional<Generation> only_owner(Path path) {
  const auto has_it = [&](const Architecture& each) { return each.has(path); };
  if (std::ranges::all_of(architectures, has_it)) return std::nullopt;
  return std::ranges::find_if(architectures, has_it)->generation;
}

Keys ascend950_keys(Timing& timing) {
  FunctionTiming& function = timing.function;
  Keys keys = {
      {"sync.pair_cycles", &timing.sync.pair_cycles, 0, 10000},
      {"dma.nd_latency_cycles", &timing.dma.nd_latency_cycles, 0, 5000},
      {"dma.nd_efficiency", &timing.dma.nd_efficiency, 0.05, 1},
      {"vector_function.call_cycles", &function.call_cycles, 1, 200},
      {"vector_function.head_cycles", &function.head_cycles, 0, 1000},
      {"vector_function.drain_cycles", &function.drain_cycles, 0, 1000},
      {"vector_function.completion_cycles", &function.completion_cycles, 2, 100},
      {"vector_function.loop_start_cycles", &function.loop_start_cycles, 0, 100},
      {"vector_function.software_loop_cycles", &function.software_loop_cycles, 0, 100},
      {"vector_function.dispatch_width", &function.dispatch_width, 1, 16},
      {"vector_function.window", &function.window, 1, 512},
      {"vector_function.in_flight", &function.in_flight, 1, 100},
      {"vector_function.physical_registers", &function.physical_registers, 36, 512},
      {"vector_function.refill_cycles", &function.refill_cycles, 0, 100},
      {"vector_function.free_cycles", &function.free_cycles, 0, 100},
  };
  for (std::size_t i = 0; i < register_class_names.size(); ++i) {
    const std::string prefix = fmt::format("vector_function.ops.{}.", register_class_names[i]);
    RegisterRate& rate = function.rates[i];
    keys.insert(keys.end(), {{prefix + "ports", &rate.ports, 1, 2},
                             {prefix + "interval_16bit", &rate.interval_16bit, 1, 32},
                             {prefix + "interval_32bit", &rate.interval_32bit, 1, 32},
                             {prefix + "use_16bit", &rate.use_16bit, 1, 100},
                             {prefix + "use_32bit", &rate.use_32bit, 1, 100}});
  }
  for (ConfigKey& key : keys) key.only_on = Generation::A950;
  return keys;
}

Keys unit_keys(Machine& machine, Timing& timing) {
  Keys keys = {
      {"load3d.latency_cycles", &timing.load3d.latency_cycles, 0, 1000},
      {"load3d.max_cycles_per_fractal", &timing.load3d.max_cycles_per_fractal, 1, 100},
      {"cube.issue_cycles", &timing.cube.issue_cycles, 0, 100},
      {"cube.min_latency_cycles", &timing.cube.min_latency_cycles, 0, 1000},
      {"cube.max_latency_cycles", &timing.cube.max_latency_cycles, 0, 1000},
      {"vector.min_cycles", &timing.vector.min_cycles, 1, 100},
  };
  for (std::size_t i = 0; i < cube_input_names.size(); ++i) {
    keys.push_back(
        {fmt::format("cube.cycles_per_step.{}", cube_input_names[i]), &machine.cube_cycles_per_step[i], 1, 64});
  }
  for (std::size_t i = 0; i < path_count; ++i) {
    const std::string prefix = fmt::format("paths.{}.", path_names[i]);
    const std::optional<Generation> only_on = only_owner(static_cast<Path>(i));
    keys.push_back({prefix + "bytes_per_cycle", &machine.paths[i].bytes_per_cycle, 1, 4096, Rule::Any, only_on});
    keys.push_back({prefix + "issue_cycles", &machine.paths[i].issue_cycles, 0, 1000, Rule::Any, only_on});
    keys.push_back({prefix + "latency_cycles", &machine.paths[i].latency_cycles, 0, 2000, Rule::Any, only_on});
  }
  for (std::size_t i = 0; i < vector_class_names.size(); ++i) {
    const std::string prefix = fmt::format("vector.ops.{}.", vector_class_names[i]);
    VectorRate& rate = timing.vector.rates[i];
    keys.push_back({prefix + "repeat_cycles_16bit", &rate.repeat_cycles_16bit, 1, 256});
    keys.push_back({prefix + "repeat_cycles_32bit", &rate.repeat_cycles_32bit, 1, 256});
    keys.push_back({prefix + "latency_cycles", &rate.latency_cycles, 0, 1000});
  }
  return keys;
}

}  // namespace

std::vector<ConfigKey> config_keys(Machine& machine, Timing& timing) {
  Keys keys;
  for (const Keys& group : {chip_keys(machine, timing), control_keys(timing), memory_keys(machine, timing),
                            unit_keys(machine, timing), ascend950_keys(timing)}) {
    keys.insert(keys.end(), group.begin(), group.end());
  }
  return keys;
}

}  // namespace npusim
