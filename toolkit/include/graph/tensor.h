#pragma once

// ge::Shape, in which host code gives shapes to the library's tiling functions.

#include <graph/ge_error_codes.h>
#include <graph/types.h>

#include <cstddef>
#include <utility>
#include <vector>

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<std::int64_t>& dims) : dims_(dims) {}

  std::size_t GetDimNum() const { return dims_.size(); }
  std::int64_t GetDim(std::size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
  std::vector<std::int64_t> GetDims() const { return dims_; }

  graphStatus SetDim(std::size_t axis, std::int64_t length) {
    if (axis >= dims_.size()) return GRAPH_FAILED;
    dims_[axis] = length;
    return GRAPH_SUCCESS;
  }

  // 0 without axes, and -1 if a length is unknown.
  std::int64_t GetShapeSize() const {
    std::int64_t elements = dims_.empty() ? 0 : 1;
    for (const std::int64_t length : dims_) {
      if (length < 0) return UNKNOWN_DIM;
      elements *= length;
    }
    return elements;
  }

 private:
  std::vector<std::int64_t> dims_;
};

}  // namespace ge

namespace AscendC {
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
}  // namespace AscendC
