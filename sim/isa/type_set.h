#pragma once

#include <initializer_list>
#include <string>

#include "sim/isa/dtype.h"

namespace npusim::isa {

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(std::initializer_list<DType> types) {
    for (const DType type : types) bits_ |= 1U << index_of(type);
  }
  constexpr bool contains(DType type) const { return (bits_ >> index_of(type) & 1U) != 0; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  std::string text() const;

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace npusim::isa
