#pragma once

// Where things are: memories, pipes, cores and source lines.

#include <array>
#include <cstdint>
#include <string_view>

#include "base/units.h"

namespace npusim {

inline constexpr Bytes block_bytes = 32;
inline constexpr std::int64_t blocks_per_repeat = 8;
inline constexpr Bytes repeat_bytes = block_bytes * blocks_per_repeat;
inline constexpr std::int64_t fractal_rows = 16;
inline constexpr Bytes fractal_bytes = block_bytes * fractal_rows;

// The last three are Ascend 950's: the scales of MX operands, and the scalar memory that a block's cores share.
enum class Space : std::uint8_t { Gm, Ub, L1, L0a, L0b, L0c, Bt, Fb, L0aMx, L0bMx, Ssb };
inline constexpr std::array<std::string_view, 11> space_names = {"GM", "UB", "L1",     "L0A",    "L0B",     "L0C",
                                                                 "BT", "FB", "L0A_MX", "L0B_MX", "SSBuffer"};
inline constexpr std::size_t space_count = space_names.size();
constexpr std::string_view name_of(Space space) { return space_names[index_of(space)]; }

// `All` is only ever the operand of a barrier.
enum class Pipe : std::uint8_t { Scalar, Mte1, Mte2, Mte3, Vector, Cube, Fixpipe, All };
inline constexpr std::size_t pipe_count = 7;
// As Ascend C spells them in HardEvent and PIPE_*.
inline constexpr std::array<std::string_view, 8> pipe_names = {"S", "MTE1", "MTE2", "MTE3", "V", "M", "FIX", "ALL"};
constexpr std::string_view name_of(Pipe pipe) { return pipe_names[index_of(pipe)]; }

enum class CoreKind : std::uint8_t { Cube, Vector };

using TensorId = std::uint32_t;
inline constexpr TensorId no_tensor = ~TensorId{0};

// Pointers into GM lie in this range, where a Linux process has nothing of its own.
inline constexpr std::uintptr_t device_pointers_begin = std::uintptr_t{2} << 44;
inline constexpr std::uintptr_t device_pointers_end = std::uintptr_t{4} << 44;

constexpr bool is_device_pointer(std::uintptr_t pointer) {
  return pointer >= device_pointers_begin && pointer < device_pointers_end;
}

struct Address {
  Bytes offset = 0;     // from the start of the memory, or of the tensor in GM
  TensorId tensor = 0;  // GM only
  Space space = Space::Gm;
  bool bypass_l2 = false;      // GM only
  std::uint8_t sub_block = 0;  // UB as a cube core sees it: that of which of its vector cores

  constexpr Address operator+(Bytes bytes) const { return {offset + bytes, tensor, space, bypass_l2, sub_block}; }
  bool operator==(const Address&) const = default;
};

// As a default argument, SourceLine::here() is the caller's line. The text lives as long as the kernel's code.
struct SourceLine {
  const char* file = "";
  std::uint32_t line = 0;
  std::uint32_t calls = 0;  // how the kernel got there, once that is known; see calls.h

  static constexpr SourceLine here(const char* file = __builtin_FILE(), std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
  bool operator==(const SourceLine&) const = default;
};

}  // namespace npusim
