#pragma once

// Strided views of tensors, for planners, device code and references alike.

#include <cstdint>
#include <vector>

namespace npusim {

struct Axis {
  std::int64_t length = 1;
  std::int64_t stride = 0;  // elements
};

// Outermost first.
using Axes = std::vector<Axis>;

// The offset of the element that comes `index`th in row-major order.
inline std::int64_t offset_of(const Axes& axes, std::int64_t index) {
  std::int64_t offset = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend() && index > 0; ++axis) {
    if (index < axis->length) return offset + index * axis->stride;
    offset += index % axis->length * axis->stride;
    index /= axis->length;
  }
  return offset;
}

inline std::int64_t size_of(const Axes& axes) {
  std::int64_t size = 1;
  for (const Axis& axis : axes) size *= axis.length;
  return size;
}

inline Axes dense_axes(const std::vector<std::int64_t>& shape) {
  Axes axes(shape.size());
  std::int64_t stride = 1;
  for (std::size_t i = shape.size(); i-- > 0; stride *= shape[i]) axes[i] = {shape[i], stride};
  return axes;
}

// One axis of a transfer between GM and UB. Strides count elements; those in UB are whole blocks.
struct BoxAxis {
  std::int64_t length = 1;
  std::int64_t gm_stride = 0;
  std::int64_t ub_stride = 0;
};

// A burst of consecutive elements, repeated along any number of axes.
struct Box {
  std::int64_t burst = 0;
  std::vector<BoxAxis> axes;
};

}  // namespace npusim
