#pragma once

// How the out-of-order unit runs a vector function.

#include "sim/config/timing.h"
#include "sim/isa/vector_program.h"

namespace npusim {

inline constexpr std::int64_t vector_registers = 32;  // that code can name

enum class FunctionBound : std::uint8_t {
  Port,          // the two ports that compute
  SlowUnit,      // Exp, Ln, Div and Sqrt
  Ub,            // its ports
  Chain,         // instructions wait for one another's results
  Barrier,       // LocalMemBar
  SoftwareLoop,  // its passes do not overlap
  Overhead,      // the head and the drain
};

struct FunctionSchedule {
  Cycles cycles = 0;
  Cycles bank_conflicts = 0;
  Cycles port_cycles = 0;  // of the busiest resource
  FunctionBound bound = FunctionBound::Overhead;
  Cycles bound_cycles = 0;  // that are down to it
  int culprit = -1;         // an instruction of the source line that adds the most to those
  std::int64_t most_live_registers = 0;
};

FunctionSchedule schedule(const isa::VectorProgram& program, const Timing& timing);

}  // namespace npusim
