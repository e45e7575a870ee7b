#pragma once

// The bytes of UB that a vector function's instructions really reach.

#include <span>
#include <vector>

#include "sim/units/registers/execute.h"

namespace npusim::hazard {

struct Reach {
  std::uint32_t op = 0;  // its place in the function
  isa::UbRun run;
};

class FunctionReaches {
 public:
  void begin();
  // For each instruction in turn, before it is run. Returns what it reaches.
  std::span<const Reach> add(const isa::RegisterOp& op, const effects::Operands& operands,
                             const effects::FunctionState& state);
  // Loads read on past the data. This leaves them only the bytes from the first to the last that a store depends on.
  void trim_loads(const isa::VectorProgram& program);

  // In the order of the instructions. A run may be empty.
  std::span<Reach> all() { return reaches_; }

  // Of a register's bytes.
  struct Extent {
    Bytes begin = 0;
    Bytes end = 0;
  };

 private:
  std::vector<Reach> reaches_;
  std::vector<Extent> enabled_;  // by each instruction's mask
  std::vector<Extent> needed_;   // of each value
};

}  // namespace npusim::hazard
