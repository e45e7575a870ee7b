#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/units.h"
#include "sim/config/architecture.h"

namespace npusim {

struct PathConfig {
  double bytes_per_cycle = 0;  // the port's rate on one core
  Cycles issue_cycles = 0;     // added to the occupancy of each instruction
  Cycles latency_cycles = 0;   // on paths to and from GM, beyond the memory's own
};

// bf16 runs as fp16, 8-bit floats as int8, and 4-bit ones as int4.
enum class CubeInput : std::uint8_t { Fp16, Int8, Int4, Fp32, Hf32 };
inline constexpr std::array<std::string_view, 5> cube_input_names = {"fp16", "int8", "int4", "fp32", "hf32"};

struct Timing;

// One chip, validated and immutable. These are the sizes and peak rates that planners and reports need; the finer
// constants that only the model reads are in `timing`.
struct Machine {
  std::string name;
  Generation generation = Generation::A2;
  double clock_mhz = 0;
  std::int64_t cube_cores = 0;
  std::int64_t vector_cores = 0;

  Bytes ub_bytes = 0;
  Bytes l1_bytes = 0;
  Bytes l0a_bytes = 0;
  Bytes l0b_bytes = 0;
  Bytes l0c_bytes = 0;
  Bytes bt_bytes = 0;
  Bytes fb_bytes = 0;
  Bytes l2_bytes = 0;
  Bytes l2_line_bytes = 0;
  Bytes hbm_bytes = 0;

  double l2_gb_per_s = 0;   // peak
  double hbm_gb_per_s = 0;  // peak
  double l2_efficiency = 0;
  double hbm_efficiency = 0;

  std::array<PathConfig, path_count> paths{};
  std::array<Cycles, cube_input_names.size()> cube_cycles_per_step{};  // one step multiplies one pair of fractals

  std::shared_ptr<const Timing> timing;

  const Architecture& architecture() const { return architecture_of(generation); }
  const PathConfig& path(Path which) const { return paths[index_of(which)]; }
  double microseconds(double cycles) const { return cycles / clock_mhz; }
  double gb_per_s(double bytes, double cycles) const { return cycles > 0 ? bytes / cycles * clock_mhz / 1e3 : 0; }
  // What all cores together can sustain.
  double l2_bytes_per_cycle() const { return l2_gb_per_s * l2_efficiency * 1e3 / clock_mhz; }
  double hbm_bytes_per_cycle() const { return hbm_gb_per_s * hbm_efficiency * 1e3 / clock_mhz; }
};

}  // namespace npusim
