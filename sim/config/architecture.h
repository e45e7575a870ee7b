#pragma once

// What sets one generation of the AI Core apart from another, whatever the chip's sizes and rates.

#include <array>
#include <initializer_list>
#include <string_view>

#include "sim/config/paths.h"

namespace npusim {

// It indexes the tables that have a column for each architecture.
enum class Generation : std::uint8_t { A2, A950 };

class PathSet {
 public:
  constexpr PathSet(std::initializer_list<Path> paths) {
    for (const Path path : paths) bits_ |= 1U << index_of(path);
  }
  constexpr bool contains(Path path) const { return (bits_ >> index_of(path) & 1U) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

struct Architecture {
  Generation generation;
  std::string_view chip;            // as messages call it
  std::string_view name;            // as --npu-arch and configs do
  std::string_view default_config;  //
  int number;                       // __NPU_ARCH__
  int core_number;                  // __CCE_AICORE__, and the 220 of __DAV_C220_VEC__

  PathSet missing_paths;
  Bytes ub_reserved_bytes = 0;    // beyond the config's size, for spilled registers and dumps
  Bytes fb_spare_bytes = 0;       // beyond the config's size; a TPipe hands it out, but no call of npusim's can use it
  Bytes scalar_buffer_bytes = 0;  // SSBuffer
  int mutexes = 0;
  int hf32_fraction_bits = 0;
  bool has_vector_functions = false;  // and every vector call is one, so they need no barrier between them
  bool has_pair_flags = false;        // cross-core mode 4
  bool waits_across_cores_by_pipe = false;
  bool has_nz_left_matrix = false;  // else L0A holds ZZ

  constexpr bool has(Path path) const { return !missing_paths.contains(path); }
  constexpr Bytes addressable_ub(Bytes ub_bytes) const { return ub_bytes + ub_reserved_bytes; }
};

inline constexpr std::array architectures = {
    Architecture{
        .generation = Generation::A2,
        .chip = "Atlas A2",
        .name = "dav-2201",
        .default_config = "ascend.yaml",
        .number = 2201,
        .core_number = 220,
        .missing_paths = {Path::L0cToUb, Path::UbToL1, Path::L1ToUb, Path::L1ToL0aMx, Path::L1ToL0bMx},
        // The three parts of the fixpipe's buffer after the one for scales.
        .fb_spare_bytes = 5 * kibibyte,
        // Inferred: the reference gives 10 as what sets the 950 apart.
        .hf32_fraction_bits = 11,
    },
    Architecture{
        .generation = Generation::A950,
        .chip = "Ascend 950",
        .name = "dav-3510",
        .default_config = "ascend950pr.yaml",
        .number = 3510,
        .core_number = 310,
        .missing_paths = {Path::GmToL0a, Path::GmToL0b, Path::L1ToGm},
        .ub_reserved_bytes = 8 * kibibyte,
        .scalar_buffer_bytes = 3 * kibibyte,
        .mutexes = 32,
        .hf32_fraction_bits = 10,
        .has_vector_functions = true,
        .has_pair_flags = true,
        .waits_across_cores_by_pipe = true,
        .has_nz_left_matrix = true,
    },
};

constexpr const Architecture& architecture_of(Generation generation) { return architectures[index_of(generation)]; }

// Also takes the compiler's older names, such as dav-c220-vec. `place` is what the message blames. Throws InputError.
const Architecture& parse_architecture(std::string_view name, std::string_view place);

}  // namespace npusim
