#pragma once

// The simulated chip, as its config describes it.

#include <cstdint>

struct NpusimPlatform {
  char soc_name[64];
  std::uint64_t architecture;  // as __NPU_ARCH__
  std::uint64_t clock_mhz;
  std::uint64_t cube_cores;
  std::uint64_t vector_cores;
  std::uint64_t memory_bytes[9];  // in the order of platform_ascendc::CoreMemType
  std::uint64_t free_hbm_bytes;
  // Each core's share of the peak.
  std::uint64_t l2_bytes_per_cycle;
  std::uint64_t hbm_bytes_per_cycle;

  bool is_ascend950() const { return architecture == 3510; }
};

extern "C" NpusimPlatform npusim_platform() noexcept;
// Host code has met a limit of the model, which the run then states. `limit` is static text.
extern "C" void npusim_state_limit(const char* limit) noexcept;
