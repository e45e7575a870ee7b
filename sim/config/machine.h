#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/units.h"

namespace npusim {

enum class Path : std::uint8_t {
  GmToUb,
  GmToL1,
  GmToL0a,
  GmToL0b,
  UbToGm,
  L1ToGm,
  L0cToGm,
  L0cToL1,
  L1ToL0a,
  L1ToL0b,
  L1ToBt,
  L1ToFb,
  UbToUb,
};
inline constexpr std::array<std::string_view, 13> path_names = {
    "gm_to_ub",  "gm_to_l1",  "gm_to_l0a", "gm_to_l0b", "ub_to_gm", "l1_to_gm", "l0c_to_gm",
    "l0c_to_l1", "l1_to_l0a", "l1_to_l0b", "l1_to_bt",  "l1_to_fb", "ub_to_ub"};
inline constexpr std::size_t path_count = path_names.size();

struct PathConfig {
  double bytes_per_cycle = 0;  // the port's rate on one core
  Cycles issue_cycles = 0;     // added to the occupancy of each instruction
  Cycles latency_cycles = 0;   // on paths to and from GM, beyond the memory's own
};

enum class CubeInput : std::uint8_t { Fp16, Int8, Int4, Fp32, Hf32 };  // bf16 runs as fp16
inline constexpr std::array<std::string_view, 5> cube_input_names = {"fp16", "int8", "int4", "fp32", "hf32"};

struct Timing;

// One chip, validated and immutable. These are the sizes and peak rates that planners and reports need; the finer
// constants that only the model reads are in `timing`.
struct Machine {
  std::string name;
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

  const PathConfig& path(Path which) const { return paths[index_of(which)]; }
  double microseconds(double cycles) const { return cycles / clock_mhz; }
  double gb_per_s(double bytes, double cycles) const { return cycles > 0 ? bytes / cycles * clock_mhz / 1e3 : 0; }
  // What all cores together can sustain.
  double l2_bytes_per_cycle() const { return l2_gb_per_s * l2_efficiency * 1e3 / clock_mhz; }
  double hbm_bytes_per_cycle() const { return hbm_gb_per_s * hbm_efficiency * 1e3 / clock_mhz; }
};

}  // namespace npusim
