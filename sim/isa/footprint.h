#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "sim/config/machine.h"
#include "sim/isa/instruction.h"
#include "sim/isa/paths.h"

namespace npusim::isa {

// Equal runs of bytes on a grid of two strides. Pitches are never negative; runs may overlap or repeat.
struct Pattern {
  struct Stride {
    std::int64_t count = 1;
    Bytes pitch = 0;
  };

  Address base;
  Bytes run_bytes = 0;
  Stride inner;
  Stride outer;

  constexpr std::int64_t runs() const { return inner.count * outer.count; }
  constexpr Bytes bytes() const { return run_bytes * runs(); }
  constexpr Bytes begin() const { return base.offset; }
  constexpr Bytes end() const {
    return base.offset + (inner.count - 1) * inner.pitch + (outer.count - 1) * outer.pitch + run_bytes;
  }

  // Calls visit(offset) with the start of each run.
  template <class Visit>
  constexpr void for_each_run(Visit visit) const {
    for (std::int64_t i = 0; i < outer.count; ++i) {
      Bytes offset = base.offset + i * outer.pitch;
      for (std::int64_t j = 0; j < inner.count; ++j, offset += inner.pitch) visit(offset);
    }
  }
};

struct Access {
  Pattern pattern;
  bool reads = false;
  bool writes = false;
};

inline constexpr std::size_t max_accesses = 6;

// What an instruction touches, the destination first (empty for a register); nothing if it does nothing. A split
// Fixpipe's second destination comes last.
//
// Patterns are exact, except that these only cover what is touched:
// - vector operands, the source of Load3d, and the destination of an ND to NZ copy with spread rows are one run from
//   the first byte to the last;
// - a vector function has one run around all that it stores, and one around all that it loads;
// - so is either side of a copy that has more than two strides (grid.h);
// - the sources of Gather and Gatherb and the destination of GatherMask depend on data, so only their first element is
//   given, and a MrgSort that stops early is given whole.
class Footprint {
 public:
  // Every instruction makes one, so the unused accesses are neither cleared nor copied.
  Footprint() {}  // NOLINT(modernize-use-equals-default): the union would delete it
  Footprint(const Footprint& other) { *this = other; }
  Footprint& operator=(const Footprint& other) {
    size_ = other.size_;
    for (std::size_t i = 0; i < size_; ++i) accesses_[i] = other[i];
    return *this;
  }

  void add(const Access& access) { accesses_[size_++] = access; }
  bool empty() const { return size_ == 0; }
  const Access& operator[](std::size_t index) const { return accesses_[index]; }
  const Access* begin() const { return accesses_.data(); }
  const Access* end() const { return accesses_.data() + size_; }

 private:
  union {
    std::array<Access, max_accesses> accesses_;
  };
  std::size_t size_ = 0;
};

Footprint footprint_of(const Operation& operation);

// The pipe that runs the operation: for a set its source, for a wait its destination.
Pipe pipe_of(const Operation& operation);

// Elements in one block, the C0 of fractal layouts.
constexpr std::int64_t block_elements(DType type) { return block_bytes * 8 / bits_of(type); }

// Fractals in one square of a LoadTransposed.
constexpr std::int64_t square_fractals(DType type) {
  if (bits_of(type) == 4) return 4;
  return bits_of(type) == 16 ? 1 : 2;
}

// What the `start` and `src_pitch` of a LoadTransposed count.
constexpr Bytes source_unit(const LoadTransposed& op) {
  return op.counts_fractals ? fractal_bytes : square_fractals(op.type) * fractal_bytes;
}

// Where Mmad finds the blocks of A's rows, and the scales of either operand.
struct MmadLayout {
  Bytes band_pitch = 0;   // between groups of 16 rows
  Bytes block_pitch = 0;  // along a row
  std::int64_t scale_pairs = 0;

  explicit constexpr MmadLayout(const Mmad& op) : scale_pairs(ceil_div(op.k, 2 * mx_group)) {
    const std::int64_t depth = ceil_div(bytes_of(op.type, op.k), block_bytes);
    const bool has_even_depth = op.k_aligned_to_16 && op.type == DType::Fp32;
    band_pitch = (op.has_nz_a ? 1 : round_up(depth, has_even_depth ? 2 : 1)) * fractal_bytes;
    block_pitch = op.is_gemv() ? block_bytes : (op.has_nz_a ? ceil_div(op.m, fractal_rows) : 1) * fractal_bytes;
  }

  constexpr Bytes row_offset(std::int64_t row) const {
    return row / fractal_rows * band_pitch + row % fractal_rows * block_bytes;
  }
  // `line` is a row of A or a column of B. A vector's scales follow one another.
  constexpr Bytes scale_offset(std::int64_t line, std::int64_t group, bool is_vector) const {
    if (is_vector) return group;
    return (line / fractal_rows * scale_pairs + group / 2) * block_bytes + line % fractal_rows * 2 + group % 2;
  }
};

// The part of a Fixpipe that goes to its first destination, or to its second.
Fixpipe part_of(const Fixpipe& op, int part);
constexpr int parts_of(const Fixpipe& op) { return op.split == FixpipeSplit::None ? 1 : 2; }

// Where an element of one of a Fixpipe's matrices comes from in L0C.
constexpr Bytes source_offset(const Fixpipe& op, std::int64_t matrix, std::int64_t row, std::int64_t column) {
  const std::int64_t rows =
      matrix * op.src_matrix_pitch + column / fractal_rows * op.src_strip_pitch + row * op.src_row_pitch;
  return op.src + bytes_of(op.src_type, rows * fractal_rows + column % fractal_rows);
}

// Channels in the narrow last strip of a Load3d's feature map; 0 if it has none.
constexpr std::int64_t narrow_channels(const Load3d& op) {
  const std::int64_t rest = op.channels % block_elements(op.type);
  return std::has_single_bit(static_cast<std::uint64_t>(rest)) && rest >= (op.type == DType::Int4 ? 8 : 4) ? rest : 0;
}

// Whether it just takes a block out of an NZ matrix.
constexpr bool is_plain(const Load3d& op) {
  return op.filter_height == 1 && op.filter_width == 1 && op.stride_height == 1 && op.stride_width == 1 &&
         op.padding == decltype(op.padding){} && op.run == 0 && op.boundary == 0 && narrow_channels(op) == 0;
}

// Columns in one strip of an NZ Fixpipe's output.
constexpr std::int64_t strip_columns(const Fixpipe& op) {
  if (op.channel_split) return 8;
  return bits_of(op.dst_type) <= 8 ? block_elements(op.dst_type) : fractal_rows;
}

}  // namespace npusim::isa
