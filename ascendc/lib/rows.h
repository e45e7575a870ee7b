#pragma once

// What calls that work row by row share: reductions of rows and columns, and fp32 views of their operands.

#include "ascendc/lib/grids.h"

namespace npusim::api::library {

// One result for each row of at most a repeat, side by side. `op` is Add, Max or Min.
template <class T>
void reduce_short_rows(Binary op, Extent extent, const LocalTensor<T>& dst, const Grid<T>& src) {
  constexpr auto only_value = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
  const auto mask = static_cast<int32_t>(extent.columns);
  const auto stride = static_cast<int32_t>(src.pitch / per_block<T>);
  for_batches(extent.rows, most_repeats, [&](int64_t row, int32_t repeats) {
    if (op == Binary::Add) AscendC::WholeReduceSum(dst[row], src.at(row, 0), mask, repeats, 1, 1, stride);
    if (op == Binary::Max) AscendC::WholeReduceMax(dst[row], src.at(row, 0), mask, repeats, 1, 1, stride, only_value);
    if (op == Binary::Min) AscendC::WholeReduceMin(dst[row], src.at(row, 0), mask, repeats, 1, 1, stride, only_value);
  });
  drain();
}

// Combines each row's repeats with those at `partial`.
template <class T>
void fold_into(Binary op, Extent extent, const Grid<T>& partial, const Grid<T>& src) {
  const Grid<T> shared{partial.first, partial.pitch, Grid<T>::Walk::Fold};
  if (extent.columns > 0) combine(op, extent, shared, src, shared);
}

// One result for each row, side by side. Longer rows are first folded into a repeat each at `partial`, which may be
// `src`.
template <class T>
void reduce_rows(Binary op, Extent extent, const LocalTensor<T>& dst, const Grid<T>& src, const Grid<T>& partial) {
  constexpr int64_t lanes = lanes_of<T>;
  if (extent.columns <= lanes) return reduce_short_rows(op, extent, dst, src);
  const bool is_in_place = partial.first.region().address.offset == src.first.region().address.offset;
  const int64_t started = !is_in_place && extent.columns >= 2 * lanes ? 2 * lanes : lanes;
  if (started > lanes) {
    combine(op, {extent.rows, lanes}, partial, src, src.from(0, lanes));
  } else if (!is_in_place) {
    convert({extent.rows, lanes}, partial, src);
  }
  fold_into(op, {extent.rows, extent.columns - started}, partial, src.from(0, started));
  reduce_short_rows(op, {extent.rows, lanes}, dst, partial);
}

// One result for each column, by halving. `halves` holds half of the rows, rounded up, and may be `src`.
template <class T>
void reduce_columns(Binary op, Extent extent, const LocalTensor<T>& dst, Grid<T> src, const Grid<T>& halves) {
  const Grid<T> result{dst, 0};
  if (extent.rows == 1) return convert(extent, result, src);
  int64_t rows = extent.rows;
  for (; rows > 2; rows -= rows / 2, src = halves) {
    const int64_t pairs = rows / 2;
    combine(op, {pairs, extent.columns}, halves, src, src.from(rows - pairs));
    if (rows % 2 == 1 && halves.first.region().address.offset != src.first.region().address.offset) {
      convert({1, extent.columns}, halves.from(pairs), src.from(pairs));
    }
  }
  combine(op, {1, extent.columns}, result, src, src.from(1));
}

// A caller's matrix of half or float, seen as rows of floats. Float rows are used where they lie; all else passes
// through an `area` of scratch.
struct Matrix {
  Tensor tensor;
  int64_t pitch;
  int64_t nz_rows = 0;  // of all its strips of 16 columns, if it is in the NZ format

  bool is_direct() const { return tensor.is_float() && nz_rows == 0; }
  // Where rows from `first` on are computed, before `commit`.
  Grid<float> place(int64_t first, const Grid<float>& area) const;
  Grid<float> read(int64_t first, Extent extent, const Grid<float>& area) const;
  void commit(int64_t first, Extent extent, const Grid<float>& placed) const;
  // For rows that were computed elsewhere.
  void write(int64_t first, Extent extent, const Grid<float>& rows) const;
};

// A caller's value for each row: a whole block of copies, or packed side by side.
struct Statistic {
  Tensor tensor;
  bool is_packed = false;

  int64_t elements(int64_t rows) const { return is_packed ? rows : rows * block_bytes / tensor.width(); }
};

// Scratch for a batch of rows, as scratch::by_rows counts it. Values for each row are kept as blocks of floats.
class RowSpace {
 public:
  RowSpace(Scratch& scratch, int64_t batch, bool reads_packed = false);

  // The result holds until the next `reduce` or `load`.
  Floats reduce(Binary op, Extent extent, const Grid<float>& src) const;
  // Returns `blocks`, or the caller's own if they are floats already. Overwrites the result of `reduce`.
  Floats load(const Floats& blocks, const Statistic& from, int64_t first, int64_t rows) const;
  // Does nothing for a tensor that was left out.
  void store(const Statistic& to, int64_t first, int64_t rows, const Floats& blocks) const;

  const Floats& partial() const { return partial_; }

 private:
  Floats partial_;
  Floats results_;
};

inline constexpr int64_t block_floats = per_block<float>;

}  // namespace npusim::api::library
