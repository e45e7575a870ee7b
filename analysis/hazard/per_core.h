#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "sim/events/events.h"

namespace npusim::hazard {

// One value for each core, made when first asked for.
template <class T>
class PerCore {
 public:
  T& operator[](CoreId core) const {
    auto& of_kind = values_[index_of(core.kind)];
    if (core.index >= of_kind.size()) of_kind.resize(core.index + 1);
    if (!of_kind[core.index]) of_kind[core.index] = std::make_unique<T>();
    return *of_kind[core.index];
  }

  void clear() { values_ = {}; }

 private:
  mutable std::array<std::vector<std::unique_ptr<T>>, 2> values_;
};

}  // namespace npusim::hazard
