#pragma once

// A shape with its strides, as tuples that may nest, and the index of a coordinate in it.

#include <tuple>

namespace AscendC {

namespace Std {
template <std::size_t value>
using Int = std::integral_constant<std::size_t, value>;
}

template <class... Lengths>
using Shape = std::tuple<Lengths...>;
template <class... Steps>
using Stride = std::tuple<Steps...>;
template <class... Indices>
using Coord = std::tuple<Indices...>;

template <class... Lengths>
constexpr Shape<Lengths...> MakeShape(const Lengths&... lengths) {
  return {lengths...};
}
template <class... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps) {
  return {steps...};
}
template <class... Indices>
constexpr Coord<Indices...> MakeCoord(const Indices&... indices) {
  return {indices...};
}

}  // namespace AscendC

namespace npusim::api {

template <class T>
concept Tuple = requires { std::tuple_size<T>::value; };

template <class Lengths>
constexpr auto volume_of(const Lengths& shape) {
  if constexpr (Tuple<Lengths>) {
    return std::apply([](const auto&... parts) { return (1 * ... * volume_of(parts)); }, shape);
  } else {
    return +shape;
  }
}

// One number for several axes is spread over them, the first axis running fastest.
template <std::size_t axis = 0, class Indices, class Lengths, class Steps>
constexpr auto index_in(const Indices& coord, const Lengths& shape, const Steps& stride) {
  if constexpr (!Tuple<Lengths>) {
    return coord * stride;
  } else if constexpr (axis == std::tuple_size_v<Lengths>) {
    return 0;
  } else if constexpr (Tuple<Indices>) {
    return index_in(std::get<axis>(coord), std::get<axis>(shape), std::get<axis>(stride)) +
           index_in<axis + 1>(coord, shape, stride);
  } else if constexpr (axis + 1 == std::tuple_size_v<Lengths>) {
    return index_in(coord, std::get<axis>(shape), std::get<axis>(stride));
  } else {
    const auto length = volume_of(std::get<axis>(shape));
    return index_in(coord % length, std::get<axis>(shape), std::get<axis>(stride)) +
           index_in<axis + 1>(coord / length, shape, stride);
  }
}

}  // namespace npusim::api

namespace AscendC {

template <class ShapeType, class StrideType>
class Layout {
 public:
  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

  constexpr const Layout& layout() const { return *this; }
  constexpr const ShapeType& GetShape() const { return shape_; }
  constexpr const StrideType& GetStride() const { return stride_; }
  constexpr auto GetSize() const { return npusim::api::volume_of(shape_); }
  template <class Indices>
  constexpr auto operator()(const Indices& coord) const {
    return npusim::api::index_in(coord, shape_, stride_);
  }

 private:
  ShapeType shape_;
  StrideType stride_;
};

template <class T>
inline constexpr bool is_layout_v = false;
template <class ShapeType, class StrideType>
inline constexpr bool is_layout_v<Layout<ShapeType, StrideType>> = true;
template <class T>
using is_layout = std::bool_constant<is_layout_v<T>>;

template <class ShapeType, class StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return {shape, stride};
}

template <class Indices, class ShapeType, class StrideType>
constexpr auto Crd2Idx(const Indices& coord, const Layout<ShapeType, StrideType>& layout) {
  return layout(coord);
}
template <class Indices, class ShapeType, class StrideType>
constexpr auto Crd2Idx(const Indices& coord, const ShapeType& shape, const StrideType& stride) {
  return npusim::api::index_in(coord, shape, stride);
}

}  // namespace AscendC
