#include "analysis/metrics.h"

#include <algorithm>

#include "analysis/quantities.h"

namespace npusim {
namespace {

double cube_flops_per_cycle(const Machine& machine, DType type, double hf32_share) {
  CubeInput input = CubeInput::Fp16;
  if (bits_of(type) == 4) input = CubeInput::Int4;
  if (bits_of(type) == 8) input = CubeInput::Int8;
  if (bits_of(type) >= 32) input = CubeInput::Fp32;
  const auto per_step = static_cast<double>(2 * fractal_rows * fractal_rows * isa::block_elements(type));
  return per_step / std::lerp(machine.cube_cycles_per_step[index_of(input)],
                              machine.cube_cycles_per_step[index_of(CubeInput::Hf32)], hf32_share);
}

}  // namespace

bool touches_gm(Path path) { return isa::row_of(path).from == Space::Gm || isa::row_of(path).to == Space::Gm; }

Bytes gm_bytes(const Activity& activity) {
  Bytes bytes = 0;
  for (std::size_t i = 0; i < path_count; ++i)
    if (touches_gm(static_cast<Path>(i))) bytes += activity.paths[i].bytes;
  return bytes;
}

std::vector<PathFlow> path_flows(const Machine& machine, const Statistics& statistics) {
  const Activity total = statistics.total();
  const auto rate = [&](Bytes bytes) { return machine.gb_per_s(bytes, statistics.cycles); };
  std::vector<PathFlow> flows;
  for (std::size_t i = 0; i < path_count; ++i) {
    if (!machine.architecture().has(static_cast<Path>(i))) continue;
    const auto [bytes, padded] = total.paths[i];
    // The fixpipe has a port to each vector core.
    const CoreKind owner = i == index_of(Path::L0cToUb) ? CoreKind::Vector : isa::row_of(static_cast<Path>(i)).core;
    const double ports = machine.paths[i].bytes_per_cycle * statistics.cores_used(owner);
    flows.push_back({path_names[i], bytes, padded, rate(bytes), machine.gb_per_s(ports, 1)});
  }
  for (const auto& [name, bytes] : {std::pair{"hbm_read", total.hbm_read_bytes}, {"hbm_write", total.hbm_write_bytes}})
    flows.push_back({name, bytes, bytes, rate(bytes), machine.hbm_gb_per_s});
  return flows;
}

Balance balance_of(const Machine& machine, const Statistics& statistics, CoreKind kind) {
  Balance balance{.available = kind == CoreKind::Cube ? machine.cube_cores : machine.vector_cores};
  Cycles sum = 0;
  for (const auto& [core, activity] : statistics.cores) {
    if (core.kind != kind) continue;
    const Cycles cycles = activity.active_cycles;
    balance.least_cycles = balance.used++ == 0 ? cycles : std::min(balance.least_cycles, cycles);
    balance.most_cycles = std::max(balance.most_cycles, cycles);
    sum += cycles;
  }
  balance.mean_cycles = share_of(sum, balance.used);
  return balance;
}

double peak_tflops(const Machine& machine, const Statistics& statistics, DType type) {
  const double lanes = 8.0 * repeat_bytes / std::max<std::int64_t>(bits_of(type), 16);
  const Activity total = statistics.total();
  const double per_cycle =
      total.cube_steps > 0
          ? machine.cube_cores * cube_flops_per_cycle(machine, type, share_of(total.hf32_steps, total.cube_steps))
          : machine.vector_cores * lanes;
  return achieved_tflops(machine, per_cycle, 1);
}

double achieved_tflops(const Machine& machine, double flops, Cycles cycles) {
  return share_of(flops, cycles) * machine.clock_mhz / 1e6;
}

}  // namespace npusim
