#pragma once

#include <cstdint>

#include "sim/isa/transfer_ops.h"

namespace npusim::isa {

// Hands L0C between Mmad and Fixpipe in place of flags. `Last` flips the full bit afterwards and `Keep` leaves it.
enum class UnitFlag : std::uint8_t { Off = 0, Keep = 2, Last = 3 };

// Mmads into one tile overlap, and so need a barrier, unless the first covers at least this many fractals.
inline constexpr std::int64_t self_ordering_fractals = 10;

enum class MmadStart : std::uint8_t { Zero, Accumulate, Bias };

// The elements along k that share one scale of an MX product.
inline constexpr std::int64_t mx_group = 32;

// C (NZ in L0C) = A (in L0A) x B (ZN in L0B). With m = 1, A is a plain vector. Operands are byte offsets.
struct Mmad {
  Bytes c = 0;
  Bytes a = 0;
  Bytes b = 0;
  Bytes bias = 0;  // in BT
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  DType type = DType::Fp16;  // of A and B; C is fp32 for floating types, else int32
  MmadStart start = MmadStart::Zero;
  UnitFlag unit_flag = UnitFlag::Off;
  bool k_aligned_to_16 = false;  // fp32: A's rows hold an even number of fractals
  bool hf32 = false;
  bool hf32_ties_to_zero = false;  // else to even
  bool is_sparse = false;          // int8: B holds two of each four values along k, and its indices say which
  bool saturates = false;          // an infinite sum becomes the largest number, and a NaN 0
  // Ascend 950's.
  bool has_nz_a = false;        // else ZZ
  bool disables_gemv = false;   // A is a matrix even with m = 1
  bool is_mx = false;           // L0A_MX and L0B_MX hold a scale for each row and column, and each group along k
  std::optional<DType> b_type;  // a narrow float of A's width, where it is not A's type

  constexpr bool is_gemv() const { return m == 1 && !disables_gemv; }

  bool operator==(const Mmad&) const = default;
};

// The depth of B as it lies in L0B.
constexpr std::int64_t stored_depth(const Mmad& op) { return op.is_sparse ? ceil_div(op.k, 2) : op.k; }

enum class FixpipeScale : std::uint8_t { None, Scalar, PerChannel };

// Towards UB: the first vector core gets the first half of the rows or columns, and the second the rest.
enum class FixpipeSplit : std::uint8_t { None, Rows, Columns };

// L0C to GM, L1 or UB, converting to `dst_type`.
struct Fixpipe {
  Address dst;
  Bytes src = 0;
  std::uint64_t scale = 0;  // Scalar: the deqScalar word. PerChannel: the offset in FB of one such word per column
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t src_strip_pitch = 0;   // rows of 16 elements
  std::uint32_t dst_pitch = 0;         // row-major: elements between rows. NZ: blocks between strips
  std::uint32_t matrices = 1;          // row-major only
  std::uint32_t src_matrix_pitch = 0;  // rows of 16 elements
  std::uint32_t dst_matrix_pitch = 0;  // elements
  DType src_type = DType::Fp32;
  DType dst_type = DType::Fp32;
  FixpipeScale scaling = FixpipeScale::None;
  UnitFlag unit_flag = UnitFlag::Off;
  bool row_major = true;
  bool relu = false;
  bool channel_split = false;  // NZ strips of 8 fp32 columns. 8-bit strips always have 32 columns, others 16
  Atomic atomic;
  bool saturates = false;  // as Saturation::floats
  // Ascend 950's.
  bool transposes = false;  // with `row_major`, NZ to DN: `dst_pitch` is between the result's columns
  bool rounds_hybrid = false;
  FixpipeSplit split = FixpipeSplit::None;
  std::uint32_t src_row_pitch = 1;  // only if it transposes

  bool operator==(const Fixpipe&) const = default;
};

}  // namespace npusim::isa
