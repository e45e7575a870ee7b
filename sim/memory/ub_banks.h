#pragma once

#include <cstdint>
#include <span>

#include "sim/config/timing.h"
#include "sim/isa/vector_ops.h"

namespace npusim {

// One operand's way through UB: `blocks` blocks in each repeat.
struct BankStream {
  isa::VectorOperand operand;
  std::int64_t blocks = blocks_per_repeat;
};

// Cycles for `repeats` repeats when none takes less than `floor_cycles`.
//
// A bank group serves one read and one write a cycle, and a bank only one of the two. The write of a repeat goes with
// the reads of the next. An operand is taken to stay in the bank where it starts.
Cycles banked_cycles(const UbBanks& banks, std::span<const BankStream> reads, const BankStream* write,
                     std::int64_t repeats, Cycles floor_cycles);

}  // namespace npusim
