#pragma once

#include <unordered_map>

#include "sim/isa/instruction.h"
#include "sim/units/vector_function/schedule.h"

namespace npusim {

// Schedules each distinct sequence of register instructions once.
class FunctionCosts {
 public:
  explicit FunctionCosts(const Machine& machine) : machine_(machine) {}

  // For a vector function, and for a call of the memory API on a chip where that is one; else null.
  const FunctionSchedule* of(const isa::Operation& operation);

 private:
  const Machine& machine_;
  std::unordered_map<std::uint64_t, FunctionSchedule> by_shape_;
};

}  // namespace npusim
