#pragma once

#include "analysis/hazard/definedness.h"
#include "analysis/hazard/function_reaches.h"
#include "analysis/hazard/memory_barriers.h"
#include "analysis/hazard/races.h"

namespace npusim::hazard {

// Checks a vector function instruction by instruction. Masks and indices come from data, so it runs the function once
// more, on a copy of UB.
class VectorFunctions {
 public:
  VectorFunctions(const Buffers& buffers, Races& races, Definedness& definedness, Findings& findings)
      : buffers_(buffers), races_(races), definedness_(definedness), findings_(findings) {}

  // `ub` is as the function finds it.
  void check(const isa::Operation& operation, const Step& step, std::span<const std::uint8_t> ub);

 private:
  void replay(const isa::VectorProgram& program, const Step& step, std::span<const std::uint8_t> ub);
  void keep_within_buffers(const isa::VectorProgram& program, const Step& step);
  void check_lines(const isa::Operation& operation, const isa::VectorProgram& program, const Step& step);

  const Buffers& buffers_;
  Races& races_;
  Definedness& definedness_;
  Findings& findings_;
  effects::RegisterFile values_;
  effects::RegisterFile tags_;
  std::vector<std::uint8_t> ub_;
  PerCore<Bytes> appended_;
  FunctionReaches reaches_;
  MemoryBarriers barriers_;
};

}  // namespace npusim::hazard
