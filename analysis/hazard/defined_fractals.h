#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "sim/isa/footprint.h"

namespace npusim::hazard {

// The fractals of one of the cube's memories whose tags have been seen to be all defined. A product reads the same
// large tiles over and over, and looking through their tags would take a third as long as the product.
class DefinedFractals {
 public:
  static constexpr bool follows(Space space) { return space != Space::Gm && space != Space::Ub; }

  bool cover(const isa::Pattern& pattern) const {
    const Bytes first = pattern.begin() / fractal_bytes;
    const Bytes last = ceil_div(pattern.end(), fractal_bytes);
    return first < last && last <= std::ssize(known_) && std::memchr(&known_[first], 0, last - first) == nullptr;
  }

  void learn(Bytes begin, Bytes end) {
    known_.resize(std::max<std::size_t>(known_.size(), end / fractal_bytes));
    for (Bytes i = ceil_div(begin, fractal_bytes); i < end / fractal_bytes; ++i) known_[i] = 1;
  }

  void forget() { known_.clear(); }

 private:
  std::vector<std::uint8_t> known_;
};

}  // namespace npusim::hazard
