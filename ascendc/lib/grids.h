#pragma once

// Steps on matrices in UB, cut to fit the mask, repeats and strides of the instructions.

#include <algorithm>

#include "ascendc/lib/steps.h"

namespace npusim::api::library {

// Where the rows of a matrix lie.
template <class T>
struct Grid {
  enum class Walk : uint8_t {
    Along,
    Spread,  // a row is one block, which stands for all of its columns
    Fold,    // a row is one repeat, which all of its repeats share
  };

  LocalTensor<T> first;
  int64_t pitch;  // in elements; 0 gives every row the same data
  Walk walk = Walk::Along;

  LocalTensor<T> at(int64_t row, int64_t column) const {
    return first[row * pitch + (walk == Walk::Along ? column : 0)];
  }
  Grid from(int64_t row, int64_t column = 0) const { return {at(row, column), pitch, walk}; }
};

template <class T>
Grid<T> spread(const LocalTensor<T>& blocks) {
  return {blocks, per_block<T>, Grid<T>::Walk::Spread};
}

// A grid as one instruction's operand.
template <class T>
struct Strided {
  LocalTensor<T> at;
  uint8_t block;
  uint8_t repeat;
};

// Covers `extent` with calls of `issue(mask, repeats, operands...)`. Its repeats go down a strip of columns or along a
// row, whichever takes fewer instructions.
template <class Issue, class D, class... S>
void sweep(Extent extent, Issue issue, const Grid<D>& dst, const Grid<S>&... src) {
  constexpr int64_t lanes = std::min({lanes_of<D>, lanes_of<S>...});
  const auto all = [&](auto test) { return test(dst) && (test(src) && ...); };
  if (all([&]<class T>(const Grid<T>& grid) {
        return grid.walk == Grid<T>::Walk::Along && grid.pitch == extent.columns;
      })) {
    extent = {1, extent.elements()};
  }
  const bool goes_down = extent.rows > 1 && extent.columns <= 2 * lanes * extent.rows &&
                         all([]<class T>(const Grid<T>& grid) { return grid.pitch <= UINT8_MAX * per_block<T>; });
  const auto strided = [&]<class T>(const Grid<T>& grid, int64_t row, int64_t column) {
    const int64_t along = grid.walk == Grid<T>::Walk::Along ? lanes : 0;
    return Strided<T>{grid.at(row, column), grid.walk != Grid<T>::Walk::Spread,
                      static_cast<uint8_t>((goes_down ? grid.pitch : along) / per_block<T>)};
  };
  for (int64_t column = 0; column < extent.columns;) {
    const int64_t mask = std::min(lanes, extent.columns - column);
    const int64_t strips = goes_down ? 1 : std::clamp<int64_t>((extent.columns - column) / lanes, 1, most_repeats);
    for (int64_t row = 0; row < extent.rows; row += goes_down ? most_repeats : 1) {
      const int64_t repeats = goes_down ? std::min(most_repeats, extent.rows - row) : strips;
      issue(static_cast<uint64_t>(mask), static_cast<uint8_t>(repeats), strided(dst, row, column),
            strided(src, row, column)...);
    }
    column += mask * strips;
    if (dst.walk == Grid<D>::Walk::Fold && column < extent.columns) drain();
  }
  drain();
}

enum class Binary : uint8_t { Add, Sub, Mul, Div, Max, Min };
enum class Unary : uint8_t { Exp, Ln, Adds, Muls };

template <class T>
void combine(Binary op, Extent extent, const Grid<T>& dst, const Grid<T>& left, const Grid<T>& right) {
  const auto issue = [op](uint64_t mask, uint8_t repeats, const Strided<T>& d, const Strided<T>& a,
                          const Strided<T>& b) {
    const AscendC::BinaryRepeatParams strides(d.block, a.block, b.block, d.repeat, a.repeat, b.repeat);
    switch (op) {
      case Binary::Add:
        return AscendC::Add(d.at, a.at, b.at, mask, repeats, strides);
      case Binary::Sub:
        return AscendC::Sub(d.at, a.at, b.at, mask, repeats, strides);
      case Binary::Mul:
        return AscendC::Mul(d.at, a.at, b.at, mask, repeats, strides);
      case Binary::Div:
        return AscendC::Div(d.at, a.at, b.at, mask, repeats, strides);
      case Binary::Max:
        return AscendC::Max(d.at, a.at, b.at, mask, repeats, strides);
      case Binary::Min:
        return AscendC::Min(d.at, a.at, b.at, mask, repeats, strides);
    }
  };
  sweep(extent, issue, dst, left, right);
}

template <class T>
void transform(Unary op, Extent extent, const Grid<T>& dst, const Grid<T>& src, Scalar<T> scalar = 0) {
  const auto issue = [&](uint64_t mask, uint8_t repeats, const Strided<T>& d, const Strided<T>& s) {
    const AscendC::UnaryRepeatParams strides(d.block, s.block, d.repeat, s.repeat);
    switch (op) {
      case Unary::Exp:
        return AscendC::Exp(d.at, s.at, mask, repeats, strides);
      case Unary::Ln:
        return AscendC::Ln(d.at, s.at, mask, repeats, strides);
      case Unary::Adds:
        return AscendC::Adds(d.at, s.at, scalar, mask, repeats, strides);
      case Unary::Muls:
        return AscendC::Muls(d.at, s.at, scalar, mask, repeats, strides);
    }
  };
  sweep(extent, issue, dst, src);
}

// Copies, or rounds to the nearest if the types differ.
template <class To, class From>
void convert(Extent extent, const Grid<To>& dst, const Grid<From>& src) {
  const auto issue = [](uint64_t mask, uint8_t repeats, const Strided<To>& d, const Strided<From>& s) {
    if constexpr (std::is_same_v<To, From>) {
      AscendC::Copy(d.at, s.at, mask, repeats, {d.block, s.block, d.repeat, s.repeat});
    } else {
      AscendC::Cast(d.at, s.at, nearest<To, From>(), mask, repeats, {d.block, s.block, d.repeat, s.repeat});
    }
  };
  sweep(extent, issue, dst, src);
}

template <class T>
void fill(Extent extent, const Grid<T>& dst, Scalar<T> value) {
  const auto issue = [&](uint64_t mask, uint8_t repeats, const Strided<T>& d) {
    AscendC::Duplicate(d.at, value, mask, repeats, d.block, d.repeat);
  };
  sweep(extent, issue, dst);
}

// Gives each of `count` values a block. Whole repeats of 8 blocks are written.
template <class T>
void give_blocks(const LocalTensor<T>& blocks, const LocalTensor<T>& values, int64_t count) {
  constexpr int64_t at_once = (most_repeats - 1) * blocks_per_repeat;  // leaves halves on a block
  for (int64_t done = 0; done < count; done += at_once) {
    const auto repeats = static_cast<uint8_t>(ceil_div(std::min(at_once, count - done), blocks_per_repeat));
    AscendC::Brcb(blocks[done * per_block<T>], values[done], repeats, {1, blocks_per_repeat});
  }
  drain();
}

// Packs the lanes that a built-in pattern of GatherMask keeps of each row into `dst`, without gaps.
enum class Keep : uint8_t { Even = 1, Odd, FirstOfFour, All = 7 };
template <class T>
void pack(Keep pattern, Extent extent, const LocalTensor<T>& dst, const Grid<T>& src) {
  uint64_t kept = 0;
  const uint8_t block_stride = src.walk != Grid<T>::Walk::Spread;
  AscendC::GatherMask(
      dst, src.first, static_cast<uint8_t>(pattern), true, static_cast<uint32_t>(extent.columns),
      {block_stride, static_cast<uint16_t>(extent.rows), static_cast<uint16_t>(src.pitch / per_block<T>), 0}, kept);
  AscendC::SetMaskNorm();
  drain();
}

// Transposes tiles of 16 x 16 elements, of 16 or 32 bits. `dst_row(i)` and `src_row(i)` give the first tile's rows,
// and each further tile is a step of so many elements from the one before.
template <class T, class DstRow, class SrcRow>
void transpose_tiles(int64_t tiles, DstRow dst_row, int64_t dst_step, SrcRow src_row, int64_t src_step) {
  constexpr int side = AscendC::NCHW_CONV_ADDR_LIST_SIZE;
  constexpr int parts = side / per_block<T>;
  for_batches(tiles, most_repeats, [&](int64_t tile, int64_t repeats) {
    // A single repeat would take the strides for offsets.
    const auto stride = [&](int64_t step) { return static_cast<uint16_t>(repeats > 1 ? step / per_block<T> : 0); };
    for (int part = 0; part < parts; ++part) {
      LocalTensor<T> dst[side];
      LocalTensor<T> src[side];
      for (int i = 0; i < side; ++i) {
        src[i] = src_row(i)[tile * src_step + part * per_block<T>];
        dst[i] = dst_row(part * per_block<T> + i / parts)[tile * dst_step + i % parts * per_block<T>];
      }
      AscendC::TransDataTo5HD<T>(dst, src,
                                 {false, false, static_cast<uint8_t>(repeats), stride(dst_step), stride(src_step)});
    }
  });
}

// Transposes a matrix whose sides are multiples of 16.
template <class T>
void transpose_matrix(Extent from, const Grid<T>& dst, const Grid<T>& src) {
  for (int64_t row = 0; row < from.rows; row += 16) {
    transpose_tiles<T>(
        from.columns / 16, [&](int i) { return dst.at(i, row); }, 16 * dst.pitch,
        [&](int i) { return src.at(row + i, 0); }, 16);
  }
  drain();
}

}  // namespace npusim::api::library
