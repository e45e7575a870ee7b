#pragma once

// A shape with its strides, as tuples.

#include <tuple>

namespace AscendC {

template <class... Lengths>
using Shape = std::tuple<Lengths...>;
template <class... Steps>
using Stride = std::tuple<Steps...>;

template <class... Lengths>
constexpr Shape<Lengths...> MakeShape(const Lengths&... lengths) {
  return {lengths...};
}
template <class... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps) {
  return {steps...};
}

template <class ShapeType, class StrideType>
class Layout {
 public:
  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

  constexpr const ShapeType& GetShape() const { return shape_; }
  constexpr const StrideType& GetStride() const { return stride_; }

 private:
  ShapeType shape_;
  StrideType stride_;
};

template <class ShapeType, class StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return {shape, stride};
}

}  // namespace AscendC
