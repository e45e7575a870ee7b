#pragma once

// Instructions that move data, with the hardware's own fields and units. A gap runs from the end of one piece to the
// start of the next; a pitch from start to start. A zero count makes an instruction do nothing.

#include <array>
#include <cstdint>
#include <optional>

#include "sim/isa/dtype.h"
#include "sim/isa/places.h"

namespace npusim::isa {

enum class AtomicOp : std::uint8_t { None, Add, Max, Min };

// How a store to GM combines with what is there. Other destinations ignore it.
struct Atomic {
  AtomicOp op = AtomicOp::None;
  DType type = DType::Fp32;
  bool saturates = false;  // as Saturation::floats

  bool operator==(const Atomic&) const = default;
};

// DataCopy: among GM, UB and L1, within UB, and from L1 to BT or FB.
struct BlockCopy {
  Address dst;
  Address src;
  std::uint32_t bursts = 1;
  std::uint32_t burst_blocks = 0;
  std::uint32_t src_gap_blocks = 0;
  std::uint32_t dst_gap_blocks = 0;
  DType type = DType::Uint8;  // between GM and UB, the GM address must be aligned to it
  Atomic atomic;
  bool widens = false;  // fp16 or bf16 to fp32, towards BT: each burst arrives twice as long

  bool operator==(const BlockCopy&) const = default;
};

enum class Filler : std::uint8_t { FirstElement, Value, Undefined };

// One of the two loops that Ascend 950's loop mode puts around a copy. Pitches count bytes.
struct CopyLoop {
  Bytes gm_pitch = 0;
  std::uint32_t ub_pitch = 0;
  std::uint32_t passes = 1;

  bool operator==(const CopyLoop&) const = default;
};
using CopyLoops = std::array<CopyLoop, 2>;  // the inner one first

// DataCopyPad: GM to UB and back, and on Ascend 950 GM to L1. On the core each burst, with its padding, is filled up to
// whole blocks.
struct PaddedCopy {
  Address dst;
  Address src;
  std::uint32_t bursts = 1;
  std::uint32_t burst_bytes = 0;
  Bytes gm_gap_bytes = 0;  // on Ascend 950 a load may step back, as far as the start of the burst
  std::uint32_t ub_gap_blocks = 0;
  std::uint32_t left_padding = 0;  // elements; loads only
  std::uint32_t right_padding = 0;
  std::uint64_t padding_bits = 0;
  Filler filler = Filler::FirstElement;
  DType type = DType::Uint8;
  Atomic atomic;
  bool is_compact = false;  // on the core the bursts follow one another, and only the last is filled up
  CopyLoops loops{};

  bool operator==(const PaddedCopy&) const = default;
};

inline constexpr std::size_t max_copy_axes = 5;

// Ascend 950's N-dimensional DMA, from GM to UB, element by element. Axis 0 is the innermost, and pitches count
// elements.
struct NdCopy {
  template <class T>
  using ByAxis = std::array<T, max_copy_axes>;

  Address dst;
  Address src;
  ByAxis<std::int64_t> src_pitch{};
  ByAxis<std::uint32_t> dst_pitch{};
  ByAxis<std::uint32_t> size{1, 1, 1, 1, 1};
  ByAxis<std::uint8_t> left_padding{};
  ByAxis<std::uint8_t> right_padding{};
  DType type = DType::Uint8;
  bool pads_with_nearest = false;
  std::uint64_t padding_bits = 0;

  constexpr std::int64_t padded_size(std::size_t axis) const {
    return std::int64_t{size[axis]} + left_padding[axis] + right_padding[axis];
  }
  bool operator==(const NdCopy&) const = default;
};

inline constexpr std::int64_t small_row = 4;

// Row-major matrices in GM to the NZ layout in L1. The last block of each row is filled with zeros.
struct Nd2NzCopy {
  Address dst;
  Address src;
  std::uint32_t matrices = 1;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t src_matrix_pitch = 0;  // elements
  std::uint32_t src_row_pitch = 0;     // elements
  std::uint32_t dst_strip_pitch_blocks = 0;
  std::uint32_t dst_row_pitch_blocks = 1;
  std::uint32_t dst_matrix_pitch = 0;  // elements
  DType type = DType::Fp16;
  // Ascend 950's.
  bool is_column_major = false;  // DN to NZ: `src_row_pitch` is between the source's columns
  bool has_small_rows = false;   // rows are filled up to `small_row` elements only, and follow one another

  bool operator==(const Nd2NzCopy&) const = default;
};

// LoadData: one fractal a repeat, from L1 or GM to L0A or L0B, or from GM to L1. All fields count fractals.
struct Load2d {
  Address dst;
  Address src;
  std::uint32_t start = 0;
  std::uint32_t repeats = 0;
  std::uint32_t src_pitch = 1;
  std::uint32_t dst_gap = 0;
  bool transpose = false;
  bool backwards = false;
  DType type = DType::Fp16;
  // LoadDataWithSparse: where in L1 the fractals' indices start. They go to a buffer beside L0B, a quarter of its size.
  std::optional<Bytes> indices;

  bool operator==(const Load2d&) const = default;
};

// Ascend 950's LoadData: a block of an NZ matrix, from L1 to L0A or L0B, or from GM to L1. It takes `strips` strips of
// `fractals` each, from `src` on. Towards L0A_MX and L0B_MX a fractal is one block, of 16 x 2 scales.
struct LoadMatrix {
  Address dst;
  Address src;
  std::uint32_t fractals = 0;
  std::uint32_t strips = 0;
  std::int32_t src_pitch = 0;  // fractals between strips
  std::uint32_t dst_pitch = 0;
  bool transpose = false;  // the result is the NZ layout of the block's transpose
  DType type = DType::Fp16;

  constexpr bool moves_scales() const { return dst.space == Space::L0aMx || dst.space == Space::L0bMx; }
  constexpr Bytes unit() const { return moves_scales() ? block_bytes : fractal_bytes; }
  bool operator==(const LoadMatrix&) const = default;
};

// LoadDataWithTranspose: one square a repeat, from L1 to L0A or L0B. A square is 16 x 16 elements (32 x 32 for 8-bit
// types, 64 x 64 for int4) held in consecutive fractals. Fractal f of repeat r lands at fractal
// r * (1 + dst_gap) + f * (1 + dst_fractal_gap).
struct LoadTransposed {
  Address dst;
  Address src;
  std::uint32_t start = 0;  // squares
  std::uint32_t repeats = 0;
  std::uint32_t src_pitch = 1;  // squares
  std::uint32_t dst_gap = 0;
  std::uint32_t dst_fractal_gap = 0;
  DType type = DType::Fp16;
  bool backwards = false;
  // Ascend 950's form: `start` and `src_pitch` count fractals, and those of a square may lie apart.
  bool counts_fractals = false;
  std::uint32_t src_fractal_gap = 0;

  bool operator==(const LoadTransposed&) const = default;
};

// LoadData3D: rows [m_start, m_start + m) and columns [k_start, k_start + k) of the image-to-column matrix of a
// feature map in L1 (layout C1 H W C0), into L0A, or L0B. A last strip of 4, 8, 16 or 32 channels is that narrow.
struct Load3d {
  Address dst;
  Address src;
  std::uint16_t height = 1;
  std::uint16_t width = 0;
  std::uint16_t channels = 0;
  std::uint16_t m = 0;
  std::uint16_t k = 0;
  std::uint16_t m_start = 0;
  std::uint16_t k_start = 0;
  std::uint16_t filter_height = 1;
  std::uint16_t filter_width = 1;
  std::uint8_t stride_height = 1;
  std::uint8_t stride_width = 1;
  std::uint8_t dilation_height = 1;
  std::uint8_t dilation_width = 1;
  std::array<std::uint8_t, 4> padding{};  // left, right, top, bottom
  bool transpose = false;                 // towards L0A; towards L0B the rows always become the k axis
  DType type = DType::Fp16;
  std::uint32_t padding_bits = 0;
  std::uint32_t boundary = 0;  // addresses in L1 wrap around here, unless it is 0
  // With repeats, `m` or `k` covers them all: runs of `run` rows or columns that start `run_pitch` apart in the matrix.
  std::uint32_t run = 0;
  std::uint32_t run_pitch = 0;
  bool repeats_along_k = false;
  // Ascend 950's: fractals between the destination's strips. Without it L0A gets ZZ, and L0B has no gaps.
  std::optional<std::uint16_t> dst_strip_pitch;

  bool operator==(const Load3d&) const = default;
};

// InitConstValue: fills L1 (a unit is a block) or L0A or L0B (a unit is a fractal).
struct FillLocal {
  Address dst;
  std::uint32_t repeats = 0;
  std::uint32_t units = 0;
  std::uint32_t gap_units = 0;
  std::uint32_t pattern = 0;  // four bytes, repeated

  bool operator==(const FillLocal&) const = default;
};

}  // namespace npusim::isa
