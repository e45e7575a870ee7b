#include "ascendc/lib/rows.h"

namespace npusim::api::library {
namespace {

constexpr int64_t nz_strip = 16;

// Calls `move(extent, the caller's grid, the floats)` for each part of a matrix that lies in rows.
template <class Move>
void for_strips(const Matrix& matrix, int64_t first, Extent extent, const Grid<float>& floats, Move move) {
  with_real_type(matrix.tensor, [&]<class T>(T) {
    const auto data = matrix.tensor.as<T>();
    if (matrix.nz_rows == 0) return move(extent, Grid<T>{data[first * matrix.pitch], matrix.pitch}, floats);
    for_batches(extent.columns, nz_strip, [&](int64_t column, int64_t columns) {
      const Grid<T> strip{data[column * matrix.nz_rows + first * nz_strip], nz_strip};
      move(Extent{extent.rows, columns}, strip, floats.from(0, column));
    });
  });
}

}  // namespace

Grid<float> Matrix::place(int64_t first, const Grid<float>& area) const {
  return is_direct() ? Grid<float>{tensor.as<float>()[first * pitch], pitch} : area;
}

Grid<float> Matrix::read(int64_t first, Extent extent, const Grid<float>& area) const {
  if (is_direct()) return place(first, area);
  for_strips(*this, first, extent, area, [](Extent part, const auto& own, const auto& to) { convert(part, to, own); });
  return area;
}

void Matrix::commit(int64_t first, Extent extent, const Grid<float>& placed) const {
  if (!is_direct()) write(first, extent, placed);
}

void Matrix::write(int64_t first, Extent extent, const Grid<float>& rows) const {
  for_strips(*this, first, extent, rows,
             [](Extent part, const auto& own, const auto& from) { convert(part, own, from); });
}

RowSpace::RowSpace(Scratch& scratch, int64_t batch, bool reads_packed)
    : partial_(scratch.take<float>((batch + (reads_packed ? 1 : 0)) * lanes_of<float>)),
      results_(scratch.take<float>(batch * block_floats)) {}

Floats RowSpace::reduce(Binary op, Extent extent, const Grid<float>& src) const {
  reduce_rows(op, extent, results_, src, {partial_, lanes_of<float>});
  give_blocks(partial_, results_, extent.rows);
  return partial_;
}

Floats RowSpace::load(const Floats& blocks, const Statistic& from, int64_t first, int64_t rows) const {
  if (from.tensor.is_float() && !from.is_packed) return from.tensor.as<float>()[first * block_floats];
  with_real_type(from.tensor, [&]<class T>(T) {
    LocalTensor<T> own = from.tensor.as<T>()[first * per_block<T>];
    if (from.is_packed) {
      const int64_t skipped = first % per_block<T>;
      const auto spread_out = partial_.ReinterpretCast<T>();
      give_blocks(spread_out, from.tensor.as<T>()[first - skipped], skipped + rows);
      own = spread_out[skipped * per_block<T>];
    }
    convert({rows, block_floats}, Grid<float>{blocks, block_floats}, Grid<T>{own, per_block<T>});
  });
  return blocks;
}

void RowSpace::store(const Statistic& to, int64_t first, int64_t rows, const Floats& blocks) const {
  if (!to.tensor.is_given) return;
  with_real_type(to.tensor, [&]<class T>(T) {
    const auto own = to.tensor.as<T>();
    const Extent extent{rows, per_block<T>};
    const Grid<float> source = std::is_same_v<T, float> ? Grid<float>{blocks, block_floats} : spread(blocks);
    if (!to.is_packed) return convert(extent, Grid<T>{own[first * per_block<T>], per_block<T>}, source);
    const Grid<T> typed{(std::is_same_v<T, float> ? blocks : results_).template ReinterpretCast<T>(), per_block<T>};
    if (!std::is_same_v<T, float>) convert(extent, typed, source);
    // Only a reduction can write from the middle of a block.
    reduce_short_rows(Binary::Max, {rows, 1}, own[first], typed);
  });
}

}  // namespace npusim::api::library
