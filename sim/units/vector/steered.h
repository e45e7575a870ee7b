#pragma once

// Vector instructions whose elements go where the data or an irregular layout sends them. The effects move values this
// way, and the checker its tags.

#include <span>
#include <vector>

#include "sim/isa/instruction.h"

namespace npusim::effects {

struct Move {
  Bytes to;  // in UB
  Bytes from;
  Bytes bytes;
  std::uint8_t operand;  // the source's place in the footprint
};

// MrgSort, and the irregular codes of VectorOp.
bool is_steered(const isa::Operation& operation);

// In the order of their destinations' lanes. Those from outside UB are left out, and a register has none.
std::vector<Move> moves_of(const isa::Operation& operation, std::span<const std::uint8_t> ub);

}  // namespace npusim::effects
