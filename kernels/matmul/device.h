#pragma once

#include <cstdint>

#include "kernels/matmul/schedule.h"
#include "sim/isa/launch.h"

namespace npusim::matmul {

// Cross-core flags between a cube core and its vector cores.
inline constexpr std::uint16_t flag_sums_written = 0;
inline constexpr std::uint16_t flag_slot_free = 1;

// Tiles that a cube core may be ahead of its vector cores, when they scale its results.
inline constexpr std::int64_t tile_slots = 2;

struct Pointers {
  std::uint8_t* a = nullptr;
  std::uint8_t* b = nullptr;
  std::uint8_t* bias = nullptr;
  std::uint8_t* row_scale = nullptr;
  std::uint8_t* col_scale = nullptr;
  std::uint8_t* c = nullptr;
  std::uint8_t* workspace = nullptr;

  Pointers(const Gemm& gemm, KernelArguments arguments) : a(arguments[0]), b(arguments[1]) {
    std::size_t next = 2;
    if (gemm.bias) bias = arguments[next++];
    if (gemm.dequant) {
      row_scale = arguments[next++];
      col_scale = arguments[next++];
    }
    c = arguments[next++];
    if (next < arguments.size()) workspace = arguments[next];
  }
};

// How the vector cores cut up C, and what that takes of UB. Each buffer is there twice.
struct Pieces {
  std::int64_t rows = 1;
  std::int64_t columns = 0;  // a multiple of 64
  std::int64_t shares = 1;

  constexpr Bytes sums_bytes() const { return shares * rows * columns * 4; }
  // A row scale is held as one element, and as a whole block.
  constexpr Bytes scales_bytes() const { return rows == 1 ? 0 : columns * 4 + rows * (4 + block_bytes); }
  constexpr Bytes result_bytes() const { return rows * columns * 4; }
};

// What scaling in place takes of UB beside the slots, twice: scales, and the results of a few rows.
inline constexpr std::int64_t direct_rows = 32;
constexpr Bytes direct_scales_bytes(const Schedule& s) { return (s.l1_n + s.l1_m / 2) * 4; }
constexpr Bytes direct_result_bytes(const Schedule& s) { return bytes_of(s.out, direct_rows * s.l1_n); }

// `signals` tells the vector cores of the block when all of its shares are written.
void multiply_tiles(const Schedule& schedule, const Pointers& pointers, bool signals);

void scale_tiles(const Schedule& schedule, const Pieces& pieces, const Pointers& pointers);

void scale_tiles_in_ub(const Schedule& schedule, const Pointers& pointers);
// With `waits` the vector cores are those of the multiplying launch, and first wait for every cube core.
void add_shares(const Schedule& schedule, const Pieces& pieces, const Pointers& pointers, bool waits);

}  // namespace npusim::matmul
