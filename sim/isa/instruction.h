#pragma once

#include <string_view>
#include <variant>

#include "sim/isa/control_ops.h"
#include "sim/isa/cube_ops.h"
#include "sim/isa/transfer_ops.h"
#include "sim/isa/vector_ops.h"

namespace npusim::isa {

struct VectorProgram;

// One call of a vector function: see vector_program.h. Whoever keeps the instruction must keep the program alive.
struct VectorFunction {
  const VectorProgram* program = nullptr;

  bool operator==(const VectorFunction&) const = default;
};

using Operation = std::variant<SetFlag, WaitFlag, Barrier, CrossCoreSet, CrossCoreWait, Mutex, ScalarAccess, ScalarWork,
                               CacheFlush, SetRegisters, ReadRegister, BlockCopy, PaddedCopy, NdCopy, Nd2NzCopy, Load2d,
                               LoadMatrix, LoadTransposed, Load3d, FillLocal, Mmad, Fixpipe, VectorOp, TransposeBlocks,
                               VectorFunction, MergeSort>;

struct Instruction {
  Operation operation;
  SourceLine source;
};

// The Ascend C call that the operation stands for, such as "DataCopyPad" or "Exp".
std::string_view name_of(const Operation& operation);

inline UnitFlag unit_flag_of(const Operation& operation) {
  if (const auto* op = std::get_if<Mmad>(&operation)) return op->unit_flag;
  if (const auto* op = std::get_if<Fixpipe>(&operation)) return op->unit_flag;
  return UnitFlag::Off;
}

}  // namespace npusim::isa
