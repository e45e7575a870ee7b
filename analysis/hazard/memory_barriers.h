#pragma once

#include "analysis/hazard/buffers.h"
#include "analysis/hazard/function_reaches.h"

namespace npusim::hazard {

// Inside a vector function the chip does not compare addresses. Two accesses to a byte stay in order only if a
// LocalMemBar lies between them, if both use one register, or if the later needs what the earlier loads.
class MemoryBarriers {
 public:
  void check(const isa::VectorProgram& program, std::span<const Reach> reaches, const StepId& id,
             const Buffers& buffers, Findings& findings);

 private:
  // Instructions count from 1 here, and 0 is for none.
  struct LoadAndStore {
    std::uint32_t load = 0;
    std::uint32_t store = 0;
  };

  void find_waits(const isa::VectorProgram& program);
  bool is_ordered(const isa::VectorProgram& program, std::uint32_t earlier, std::uint32_t later);

  std::vector<LoadAndStore> latest_;   // to each byte of UB
  std::vector<LoadAndStore> awaited_;  // by each instruction: all up to these are done when it starts
  std::vector<std::uint32_t> makers_;  // of each value
  std::vector<std::uint64_t> visits_;  // the last search that met each instruction
  std::uint64_t searches_ = 0;
};

}  // namespace npusim::hazard
