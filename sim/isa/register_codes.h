#pragma once

// What a register instruction does.
//
// A mask is treated as a register with a byte for each of its bits, so the instructions on masks are those on bytes. A
// lane obeys the bit of its first byte. The mask is the last source; without one, every lane is on.

#include <cstdint>

namespace npusim::isa {

enum class RegisterCode : std::uint8_t {
  // Lane by lane, from the sources a, b and c. Lanes that are off become 0.
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  Abs,
  Neg,
  Relu,
  Prelu,
  AbsSub,
  MulAdd,  // a * b + c
  Exp,
  ExpSub,
  Ln,
  Log2,
  Log10,
  Sqrt,
  Truncate,  // `mode` is a Rounding
  ShiftLeft,
  ShiftRight,
  Compare,   // `mode` is a Comparison
  AddCarry,  // a + b + the mask c; the second result is the carry
  SubCarry,  // a + ~b + the mask c
  MulWide,   // the second result is the high word
  And,
  Or,
  Xor,
  Not,
  Cast,  // `mode` is a Rounding; a scalar scales the source first

  // From nothing.
  Unwritten,  // stands for a register that is read before it is written
  Duplicate,
  Arange,    // `mode` is 1 to count down
  MakeMask,  // every `mode`th of the first `scalar` lanes

  // Over groups of `scalar` bytes.
  Sum,
  Largest,
  Smallest,
  Histogram,    // of a, added to b; `mode` is 1 for the upper half of the values, and 2 more if cumulative
  CountBefore,  // the mask's lanes

  // These only move bytes.
  Select,     // a where the mask is on, else b
  Broadcast,  // the first lane
  Interleave,
  Deinterleave,
  Pack,  // `mode` is 1 for the upper half
  Unpack,
  Squeeze,     // `mode` is 1 if the next store appends what it keeps
  Permute,     // a, by the indices b
  BitsToMask,  // from byte `scalar` on, for lanes of `type`, taking every `mode`th bit
  MaskToBits,

  // These reach UB. `type` is that of the register's lanes and `source_type` that of UB's elements, which may be
  // narrower. `scalar` tells the kernel's registers apart.
  Load,      // `mode` is a Spread
  LoadHead,  // of an unaligned stream
  LoadBlocks,
  Gather,  // by the indices b
  GatherBlocks,
  Store,  // `mode` is a Spread
  StoreBlocks,
  Scatter,
  StoreUnaligned,  // b is the tail that the last left, and so is the result; `mode` is an Appending
  StoreTail,
  Barrier,
  ClearAppended,
};

// How a register's lanes lie in UB.
enum class Spread : std::uint8_t {
  Plain,
  Repeated,     // each element fills an equal share of the register
  Block,        // one block, over and over
  Interleaved,  // with those of a second register
};

// Where an unaligned store goes, and how much it takes.
enum class Appending : std::uint8_t {
  No,
  AtCount,  // what Squeeze has kept, AR bytes on
  AndCount,
};

// The bits of RegisterOp::variant.
namespace register_flags {
inline constexpr std::uint8_t has_scalar = 1;  // in place of b
inline constexpr std::uint8_t saturates = 2;
inline constexpr std::uint8_t keeps_nan = 4;  // even so
inline constexpr std::uint8_t keeps_subnormals = 8;
inline constexpr int layout_shift = 4;  // which of the narrow lanes in a wide one a Cast uses
}  // namespace register_flags

inline constexpr int mask_source = 3;

}  // namespace npusim::isa
