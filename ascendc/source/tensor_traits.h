#pragma once

// A tensor of TensorTrait<T> is a tensor of T that carries a layout. The calls take no notice of that.

#include "ascendc/api/tensor.h"
#include "ascendc/lib/layout.h"

namespace AscendC {

template <class T, TPosition position = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>>
class TensorTrait {
 public:
  using LiteType = T;
  using LiteLayoutType = LayoutType;
  static constexpr TPosition tPos = position;

  constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}

  constexpr LayoutType& GetLayout() { return layout_; }
  constexpr const LayoutType& GetLayout() const { return layout_; }
  constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }
  constexpr const auto& GetShape() const { return layout_.GetShape(); }
  constexpr const auto& GetStride() const { return layout_.GetStride(); }

 private:
  LayoutType layout_;
};

template <class T, TPosition position, class LayoutType>
constexpr TensorTrait<T, position, LayoutType> MakeTensorTrait(const LayoutType& layout) {
  return layout;
}

template <class T>
using is_tensorTrait = std::bool_constant<!std::is_same_v<T, PrimT<T>>>;

}  // namespace AscendC

namespace npusim::api {

template <class T, TPosition position, class LayoutType>
struct ElementOf<AscendC::TensorTrait<T, position, LayoutType>> : std::type_identity<T> {};

template <template <class> class Tensor, class Trait>
class TensorWithTrait : public Tensor<AscendC::PrimT<Trait>> {
  using Plain = Tensor<AscendC::PrimT<Trait>>;

 public:
  using Plain::Plain;

  Tensor<Trait> operator[](uint64_t offset) const {
    Tensor<Trait> rest = static_cast<const Tensor<Trait>&>(*this);
    static_cast<Plain&>(rest) = Plain::operator[](offset);
    return rest;
  }

  Trait& GetTensorTrait() { return trait_; }
  const Trait& GetTensorTrait() const { return trait_; }
  void SetTensorTrait(const Trait& trait) { trait_ = trait; }
  const auto& GetLayout() const { return trait_.GetLayout(); }
  const auto& GetShape() const { return trait_.GetShape(); }
  const auto& GetStride() const { return trait_.GetStride(); }

 private:
  Trait trait_;
};

}  // namespace npusim::api

namespace AscendC {

template <class T, TPosition position, class LayoutType>
class LocalTensor<TensorTrait<T, position, LayoutType>>
    : public npusim::api::TensorWithTrait<LocalTensor, TensorTrait<T, position, LayoutType>> {
 public:
  using LocalTensor::TensorWithTrait::TensorWithTrait;
};

template <class T, TPosition position, class LayoutType>
class GlobalTensor<TensorTrait<T, position, LayoutType>>
    : public npusim::api::TensorWithTrait<GlobalTensor, TensorTrait<T, position, LayoutType>> {};

}  // namespace AscendC
