#include "kernels/common/host_matrix.h"

#include <Eigen/Core>

namespace npusim {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Copying either layout into one costs little beside the product, and leaves one product to compile.
Matrix dense(MatrixView view, std::int64_t rows, std::int64_t columns) {
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const Strides strides = view.transposed ? Strides(1, view.row_pitch) : Strides(view.row_pitch, 1);
  return Eigen::Map<const Matrix, Eigen::Unaligned, Strides>(view.data, rows, columns, strides);
}

}  // namespace

void multiply_matrices(MatrixView a, MatrixView b, std::int64_t m, std::int64_t n, std::int64_t k, double* c) {
  Eigen::Map<Matrix>(c, m, n).noalias() = dense(a, m, k) * dense(b, k, n);
}

}  // namespace npusim
