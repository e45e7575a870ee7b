#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace gert {

// Without axes it is a scalar.
struct Shape {
 public:
  static constexpr std::size_t kMaxDimNum = 25;
  static constexpr std::int64_t kInvalidDimValue = std::numeric_limits<std::int64_t>::min();

  Shape() = default;
  Shape(const std::initializer_list<std::int64_t>& dims) {
    for (const std::int64_t length : dims) AppendDim(length);
  }

  std::size_t GetDimNum() const { return rank_; }
  bool IsScalar() const { return rank_ == 0; }
  std::int64_t GetDim(std::size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
  const std::int64_t& operator[](std::size_t axis) const { return dims_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return dims_[axis]; }

  std::int64_t GetShapeSize() const {
    std::int64_t elements = 1;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(elements, GetDim(axis), &elements)) return kInvalidDimValue;
    }
    return elements;
  }

  void SetDimNum(std::size_t rank) { rank_ = rank; }
  void SetScalar() { rank_ = 0; }
  void SetDim(std::size_t axis, std::int64_t length) {
    if (axis >= kMaxDimNum) return;
    dims_[axis] = length;
    if (axis >= rank_) rank_ = axis + 1;
  }
  Shape& AppendDim(std::int64_t length) {
    SetDim(rank_, length);
    return *this;
  }

  bool operator==(const Shape& other) const {
    bool is_same = rank_ == other.rank_;
    for (std::size_t axis = 0; is_same && axis < rank_; ++axis) is_same = GetDim(axis) == other.GetDim(axis);
    return is_same;
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  std::size_t rank_ = 0;
  std::int64_t dims_[kMaxDimNum] = {};
};

// A tensor's shape as its user sees it, and as it lies in memory.
struct StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<std::int64_t>& origin, const std::initializer_list<std::int64_t>& storage)
      : origin_(origin), storage_(storage) {}

  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }

  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

struct Stride : Shape {
  using Shape::Shape;

  std::int64_t GetStride(std::size_t axis) const { return GetDim(axis); }
  void SetStride(std::size_t axis, std::int64_t elements) { SetDim(axis, elements); }
  Stride& AppendStride(std::int64_t elements) { return AppendDim(elements), *this; }
};

template <class T>
class Range {
 public:
  Range() = default;
  Range(T* least, T* most) : least_(least), most_(most) {}

  T* GetMin() const { return least_; }
  T* GetMax() const { return most_; }
  void SetMin(T* least) { least_ = least; }
  void SetMax(T* most) { most_ = most; }

 private:
  T* least_ = nullptr;
  T* most_ = nullptr;
};

using ShapeRange = Range<Shape>;

}  // namespace gert
