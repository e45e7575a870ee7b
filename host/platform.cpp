#include "host/platform.h"

#include <algorithm>

#include "toolkit/include/npusim/platform.h"

namespace npusim::host {

std::string platform_of(const Machine& machine, Bytes free_bytes) {
  const auto share = [&](double gb_per_s) {
    return static_cast<std::uint64_t>(gb_per_s * 1e3 / machine.clock_mhz / static_cast<double>(machine.cube_cores));
  };
  NpusimPlatform platform{};
  std::string name = machine.name;
  std::erase(name, ' ');
  name.copy(platform.soc_name, sizeof(platform.soc_name) - 1);
  platform.architecture = machine.architecture().number;
  platform.clock_mhz = static_cast<std::uint64_t>(machine.clock_mhz);
  platform.cube_cores = machine.cube_cores;
  platform.vector_cores = machine.vector_cores;
  std::ranges::copy(
      std::array{machine.l0a_bytes, machine.l0b_bytes, machine.l0c_bytes, machine.l1_bytes, machine.l2_bytes,
                 machine.ub_bytes, machine.hbm_bytes, machine.fb_bytes, machine.bt_bytes},
      platform.memory_bytes);
  platform.free_hbm_bytes = free_bytes;
  platform.l2_bytes_per_cycle = share(machine.l2_gb_per_s);
  platform.hbm_bytes_per_cycle = share(machine.hbm_gb_per_s);
  return {reinterpret_cast<const char*>(&platform), sizeof(platform)};
}

}  // namespace npusim::host
