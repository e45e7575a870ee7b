#pragma once

#include <cstdint>

#include "kernels/cumsum/schedule.h"
#include "sim/isa/launch.h"

namespace npusim::cumsum {

// Cross-core flags between a cube core and its vector cores, which go in steps of one tile for each vector core.
inline constexpr std::uint16_t flag_products_written = 0;
inline constexpr std::uint16_t flag_products_read = 1;

// Steps that a cube core may be ahead.
inline constexpr std::int64_t product_slots = 3;

constexpr std::int64_t product_offset(const Schedule& s, std::int64_t worker, std::int64_t step) {
  return (worker * product_slots + step % product_slots) * s.product_elements();
}

// The depth of one Mmad: 128 B of each line, so that half of L0B holds as many rows of the widest triangle.
constexpr std::int64_t part_depth(const Schedule& s) { return std::min(s.tile_r, elements_in(128, s.type)); }

struct Pointers {
  std::uint8_t* x = nullptr;
  std::uint8_t* y = nullptr;
  std::uint8_t* triangle = nullptr;
  std::uint8_t* products = nullptr;
  std::uint8_t* totals = nullptr;

  Pointers(const Schedule& s, KernelArguments arguments) : x(arguments[0]), y(arguments[1]) {
    if (s.uses_cube) {
      triangle = arguments[2];
      products = arguments[3];
    }
    if (s.shares() > 1) totals = arguments.back();
  }
};

// Totalling the shares must end on every core before scanning begins on any.
enum class Phases : std::uint8_t { Total, Scan, Both };

void run_vector_core(const Schedule& schedule, const Pointers& pointers, Phases phases);
void run_cube_core(const Schedule& schedule, const Pointers& pointers);

}  // namespace npusim::cumsum
