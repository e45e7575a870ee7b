#include <algorithm>

#include "sim/config/timing.h"
#include "sim/units/cost.h"

namespace npusim {
namespace {

CubeInput input_of(const isa::Mmad& op) {
  if (bits_of(op.type) == 8) return CubeInput::Int8;
  if (bits_of(op.type) == 4) return CubeInput::Int4;
  if (op.type == DType::Fp32) return op.hf32 ? CubeInput::Hf32 : CubeInput::Fp32;
  return CubeInput::Fp16;
}

}  // namespace

std::int64_t steps_of(const isa::Mmad& op) {
  return ceil_div(op.m, fractal_rows) * ceil_div(op.n, fractal_rows) *
         ceil_div(bytes_of(op.type, isa::stored_depth(op)), block_bytes);
}

// The cube multiplies one pair of fractals per step; partial fractals cost a whole one.
Cost cost_of(const isa::Mmad& op, const Machine& machine) {
  const CubeTiming& cube = machine.timing->cube;
  const Cycles per_step = machine.cube_cycles_per_step[index_of(input_of(op))];
  const Cycles busy = steps_of(op) * per_step;
  const Cycles useful =
      std::int64_t{op.m} * op.n * bytes_of(op.type, isa::stored_depth(op)) * per_step / (fractal_rows * fractal_bytes);
  // The two measured ends are a depth of one fractal and of eight.
  constexpr std::int64_t deep_fractals = 8;
  const std::int64_t depth = std::min(deep_fractals, ceil_div(bytes_of(op.type, op.k), block_bytes));
  const Cycles growth = (cube.max_latency_cycles - cube.min_latency_cycles) * (depth - 1) / (deep_fractals - 1);
  return {.occupancy = busy + cube.issue_cycles, .latency = cube.min_latency_cycles + growth, .padding = busy - useful};
}

}  // namespace npusim
