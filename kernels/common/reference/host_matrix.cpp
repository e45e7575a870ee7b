// Eigen fixes its instruction set when it is compiled, and with the baseline's it takes longer than the simulation that
// it checks. This product picks AVX2 at run time, and gives the same bits without it.

#include "kernels/common/reference/host_matrix.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/units.h"

namespace npusim {
namespace {

constexpr std::int64_t tile_rows = 4;
constexpr std::int64_t tile_columns = 8;
// A step's panels stay in the host's caches.
constexpr std::int64_t step_depth = 256;
constexpr std::int64_t step_columns = 256;

using Tile = std::array<double, tile_rows * tile_columns>;

// Both panels hold their elements of one k side by side.
#if defined(__x86_64__)
[[gnu::target_clones("avx2", "default")]]
#endif
Tile multiply_panels(const double* a, const double* b, std::int64_t depth) {
  using Quad [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
  constexpr int quads = tile_columns / 4;
  Quad sums[tile_rows * quads] = {};
  for (std::int64_t k = 0; k < depth; ++k, a += tile_rows, b += tile_columns) {
#pragma GCC unroll 8
    for (int i = 0; i < tile_rows * quads; ++i) sums[i] += a[i / quads] * reinterpret_cast<const Quad*>(b)[i % quads];
  }
  Tile tile;
#pragma GCC unroll 8
  for (int i = 0; i < tile_rows * quads; ++i) reinterpret_cast<Quad*>(tile.data())[i] = sums[i];
  return tile;
}

// `count` rows of the view, from `first_k` on, as panels of `width` rows. The last is filled up with zeros.
void pack(MatrixView view, std::int64_t count, std::int64_t first_k, std::int64_t depth, std::int64_t width,
          std::vector<double>& panels) {
  const std::int64_t row_step = view.transposed ? 1 : view.row_pitch;
  const std::int64_t k_step = view.transposed ? view.row_pitch : 1;
  panels.resize(round_up(count, width) * depth);
  double* to = panels.data();
  for (std::int64_t first = 0; first < count; first += width) {
    for (std::int64_t k = first_k; k < first_k + depth; ++k) {
      for (std::int64_t row = first; row < first + width; ++row) {
        *to++ = row < count ? view.data[row * row_step + k * k_step] : 0;
      }
    }
  }
}

void add_tile(const Tile& tile, std::int64_t rows, std::int64_t columns, double* c, std::int64_t pitch) {
  for (std::int64_t row = 0; row < std::min(rows, tile_rows); ++row) {
    for (std::int64_t i = 0; i < std::min(columns, tile_columns); ++i)
      c[row * pitch + i] += tile[row * tile_columns + i];
  }
}

}  // namespace

void multiply_matrices(MatrixView a, MatrixView b, std::int64_t m, std::int64_t n, std::int64_t k, double* c) {
  std::fill_n(c, m * n, 0.0);
  std::vector<double> left;
  std::vector<double> right;
  for (std::int64_t first_k = 0; first_k < k; first_k += step_depth) {
    const std::int64_t depth = std::min(step_depth, k - first_k);
    pack(a, m, first_k, depth, tile_rows, left);
    pack({b.data, b.row_pitch, !b.transposed}, n, first_k, depth, tile_columns, right);
    for (std::int64_t first = 0; first < n; first += step_columns) {
      for (std::int64_t row = 0; row < m; row += tile_rows) {
        for (std::int64_t column = first; column < std::min(first + step_columns, n); column += tile_columns) {
          add_tile(multiply_panels(&left[row * depth], &right[column * depth], depth), m - row, n - column,
                   c + row * n + column, n);
        }
      }
    }
  }
}

}  // namespace npusim
