#pragma once

// The matrix product that host references share.

#include <cstdint>

namespace npusim {

// A row-major matrix of doubles, or the transpose of one.
struct MatrixView {
  const double* data = nullptr;
  std::int64_t row_pitch = 0;  // as stored
  bool transposed = false;
};

// c (m by n, dense and row-major) = a (m by k) times b (k by n).
void multiply_matrices(MatrixView a, MatrixView b, std::int64_t m, std::int64_t n, std::int64_t k, double* c);

}  // namespace npusim
