#pragma once

#include <optional>
#include <unordered_map>

#include "sim/units/cost.h"

namespace npusim {

// Schedules each distinct sequence of register instructions once.
class FunctionCosts {
 public:
  explicit FunctionCosts(const Machine& machine) : machine_(machine) {}

  // For a vector function, and for a call of the memory API on a chip where that is one.
  std::optional<Cost> of(const isa::Operation& operation);

 private:
  const Machine& machine_;
  std::unordered_map<std::uint64_t, Cost> by_shape_;
};

}  // namespace npusim
