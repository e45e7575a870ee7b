#pragma once

#include <compare>
#include <string>

#include "sim/isa/dtype.h"
#include "tiling/settings.h"

namespace npusim {

struct TensorType {
  DType dtype = DType::Fp16;
  Shape shape;  // empty for a scalar

  std::int64_t rank() const { return std::ssize(shape); }
  std::int64_t elements() const { return element_count(shape); }
  Bytes bytes() const { return bytes_of(dtype, elements()); }
  // "fp16[8x1024]"
  std::string text() const {
    return std::string(name_of(dtype)) + "[" + (shape.empty() ? "" : shape_text(shape)) + "]";
  }
  auto operator<=>(const TensorType&) const = default;
};

}  // namespace npusim
