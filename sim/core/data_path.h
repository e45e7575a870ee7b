#pragma once

#include <vector>

#include "sim/core/launch_state.h"
#include "sim/memory/core_memory.h"

namespace npusim {

// Computes one core's data: all of it, or in a run without data only what derives from control tensors.
class DataPath {
 public:
  DataPath(LaunchState& state, CoreId core);

  CoreMemory& memory() { return memory_; }

  // False while no instruction can have anything to compute, which is the whole of most runs without data.
  bool is_active() const { return is_active_; }
  // A transfer out of a control tensor makes it active.
  void notice(const isa::Footprint& footprint);

  void execute(const isa::Instruction& instruction, const isa::Footprint& footprint);
  std::uint64_t access(const isa::ScalarAccess& op, SourceLine source);
  std::uint64_t read_register(isa::ResultRegister which, SourceLine source);

 private:
  bool has_bytes(const Address& address) const;
  bool is_known(const isa::Pattern& pattern) const;
  void mark(const isa::Pattern& pattern, bool known);
  bool is_tainted(const isa::Pattern& pattern) const;
  void taint(const isa::Pattern& pattern, bool is_missing);
  void execute_function(const isa::Instruction& instruction, const isa::VectorProgram& program);
  void compute(const isa::Instruction& instruction);
  void refuse_unknown(SourceLine source);

  LaunchState& state_;
  CoreMemory memory_;
  const bool follows_ub_;
  const bool computes_all_;
  bool is_active_;
  std::vector<bool> known_blocks_;  // of UB
  bool registers_known_ = false;
  // A block counts as known if any of it is, which is enough to decide what to compute. A strict run also needs to know
  // which bytes of UB differ from those of a run with data.
  std::vector<bool> tainted_bytes_;
};

}  // namespace npusim
