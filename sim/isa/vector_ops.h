#pragma once

#include <array>
#include <cstdint>

#include "sim/isa/dtype.h"
#include "sim/isa/places.h"

namespace npusim::isa {

// A repeat has 256 B / (the wider of the two types) lanes, but no more than a mask's 128. Unless its line says
// otherwise, an operand keeps the lane that starts b bytes into repeat r at
// offset + 32 * (r * repeat_stride + b / 32 * block_stride) + b % 32.
enum class VectorCode : std::uint8_t {
  // dst = src0 op src1
  Add,
  Sub,
  Mul,
  Div,  // for this and Exp to Rsqrt, mode 1 is Ascend 950's longer form, which keeps subnormal numbers
  Max,
  Min,
  And,
  Or,
  AddRelu,
  SubRelu,
  AddReluCast,  // these three narrow their result, and saturate an integer one
  SubReluCast,
  MulCast,
  MulAddRelu,   // dst = relu(src0 * dst + src1)
  MulAddDst,    // dst += src0 * src1
  FusedMulAdd,  // dst = src0 * dst + src1
  // dst = src0 op scalar
  Adds,
  Muls,
  Maxs,
  Mins,
  Axpy,  // dst += src0 * scalar
  LeakyRelu,
  ShiftLeft,
  ShiftRight,  // mode 1 rounds
  // dst = op src0
  Not,
  Abs,
  Relu,
  Exp,
  Ln,
  Sqrt,
  Reciprocal,
  Rsqrt,
  Copy,
  Cast,           // mode is a Rounding; int32 to fp16 multiplies by the fp16 `scalar`
  Duplicate,      // dst = scalar; mode 1 is a call's own use of the reserved UB, which leaves nothing of value
  Compare,        // mode is a Comparison; dst is one bit a lane, densely packed; dst_type is the sources' type
  CompareScalar,  //
  Select,         // dst = bit ? src0 : src1; mode is a Selection
  SelectScalar,   // dst = bit ? src0 : scalar
  WholeSum,       // one result a repeat; dst.repeat_stride counts results
  WholeMax,       // mode is a ReduceOrder; a result is one element or two
  WholeMin,       //
  BlockSum,       // one result a block; dst.repeat_stride counts 8 results
  BlockMax,
  BlockMin,
  PairSum,     // one result for two lanes; dst.repeat_stride counts 128 B
  Brcb,        // 8 densely packed src0 elements a repeat, each filling one block of dst; no mask
  Gather,      // dst = the element at src0.offset + (the lane's uint32 in src1, densely packed)
  GatherMask,  // packs chosen src0 lanes densely into dst. mode 1 to 7 is a built-in pattern; mode 0 reads bits from
               // src1, whose repeat_stride counts blocks. With a counter mask each of `repeats` takes that many lanes
  Transpose,   // one 16 x 16 tile of 16-bit elements; no mask, strides or repeats
  // The rest are irregular: data or a register steers them.
  Gatherb,  // each block of dst = the block at src0.offset + (its uint32 in src1, densely packed); no mask
  Sort32,   // 32 scores of src0 and indices of src1 a repeat become pairs in falling order; all dense; no mask
  // int16 to 8 bits, into one half of each block of dst: the upper if mode has bit 0. With bit 1 each of a block's
  // lanes has a word of scale, offset and sign at `bits`; without it `scalar` is a packed one
  CastDequant,
  CompareToMask,  // one repeat of Compare, into the comparison mask
  SetCmpMask,     // the comparison mask = 16 B at src0
  GetCmpMask,     // 16 B at dst = the comparison mask
};

// Where Select finds its bits.
enum class Selection : std::uint8_t {
  Packed,        // densely packed at `bits`
  Repeated,      // the first repeat's at `bits`, for every repeat
  InMask,        // in the comparison mask, for every repeat
  ThroughMask,   // densely packed at the address that the comparison mask holds
  ScalarInMask,  // as Packed, and the comparison mask holds SelectScalar's scalar
};

inline constexpr Bytes comparison_mask_bytes = 16;
inline constexpr Bytes sorted_pair_bytes = 8;  // a score, and from byte 4 an index
inline constexpr std::int64_t sorted_per_repeat = 32;

// A word of CastDequant in 32 bits: its offset and sign, from bit 37, take the place of bits that its scale lacks.
constexpr std::uint32_t packed_quantization(std::uint64_t word) { return (word & 0xFFFFE000) | (word >> 37 & 0x3FF); }
constexpr std::uint64_t unpacked_quantization(std::uint64_t bits) { return (bits & 0xFFFFE000) | (bits & 0x3FF) << 37; }

// The control register's choices for results that their type cannot hold.
struct Saturation {
  bool floats = false;    // 16-bit floating results: an infinity becomes the largest number, and a NaN 0
  bool integers = false;  // integer arithmetic; else it wraps
  bool casts = true;      // Cast to an integer type; else it keeps the low bits
  bool keeps_fp8_nan = false;

  bool operator==(const Saturation&) const = default;
};

enum class Rounding : std::uint8_t { None, NearestEven, Floor, Ceil, NearestAway, Truncate, Odd, Hybrid };
enum class Comparison : std::uint8_t { Less, Greater, Equal, LessEqual, GreaterEqual, NotEqual };
enum class ReduceOrder : std::uint8_t { ValueIndex, IndexValue, OnlyValue, OnlyIndex };

struct VectorOperand {
  std::uint32_t offset = 0;  // bytes into UB
  std::uint32_t block_stride = 1;
  std::uint32_t repeat_stride = blocks_per_repeat;

  bool operator==(const VectorOperand&) const = default;
};

// Either the same lanes in every repeat, or (counter mode) the first `low` lanes overall, which also sets the repeats.
struct VectorMask {
  std::uint64_t low = ~std::uint64_t{0};  // lanes 0 to 63
  std::uint64_t high = ~std::uint64_t{0};
  bool is_counter = false;

  static constexpr VectorMask counter(std::uint64_t lanes) { return {lanes, 0, true}; }
  static constexpr VectorMask leading(std::uint64_t lanes) {
    const auto ones = [](std::uint64_t n) { return n >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << n) - 1; };
    return {ones(lanes), lanes > 64 ? ones(lanes - 64) : 0, false};
  }
  bool operator==(const VectorMask&) const = default;
};

struct VectorOp {
  VectorCode code = VectorCode::Add;
  DType dst_type = DType::Fp16;
  DType src_type = DType::Fp16;
  std::uint8_t mode = 0;
  std::uint32_t repeats = 1;
  VectorOperand dst;
  VectorOperand src0;
  VectorOperand src1;
  std::uint32_t bits = 0;    // bytes into UB
  std::uint64_t scalar = 0;  // the bits of a src_type value
  bool sets_mask = true;     // the call writes the mask register itself, which costs scalar time
  // It stands for Ascend 950's register instructions, and has their results: multiply-adds round once, subnormal
  // numbers are lost where they lose them, and comparisons and partial reductions write whole repeats.
  bool in_registers = false;
  Saturation saturation;
  VectorMask mask;

  bool operator==(const VectorOp&) const = default;
};

// TransDataTo5HD: each repeat transposes the 16 blocks of `src` into those of `dst`. Addresses count blocks.
struct TransposeBlocks {
  std::array<std::uint16_t, 16> dst{};
  std::array<std::uint16_t, 16> src{};
  std::uint32_t repeats = 1;
  std::uint32_t dst_repeat_stride = 0;
  std::uint32_t src_repeat_stride = 0;
  DType type = DType::Fp16;
  bool dst_high_half = false;  // 8-bit types only
  bool src_high_half = false;

  // A single repeat takes the strides as start offsets.
  constexpr std::int64_t first_step() const { return repeats == 1 ? 1 : 0; }
  bool operator==(const TransposeBlocks&) const = default;
};

// MrgSort: merges lists of sorted pairs. Each repeat moves every operand on by the lists' total length.
struct MergeSort {
  std::uint32_t dst = 0;  // bytes into UB
  std::array<std::uint32_t, 4> lists{};
  std::array<std::uint32_t, 4> lengths{};  // pairs; 0 for a list that takes no part
  std::uint32_t repeats = 1;
  DType type = DType::Fp32;
  bool stops_when_exhausted = false;  // when the first list runs out

  constexpr std::int64_t pairs() const { return std::int64_t{lengths[0]} + lengths[1] + lengths[2] + lengths[3]; }
  bool operator==(const MergeSort&) const = default;
};

}  // namespace npusim::isa
