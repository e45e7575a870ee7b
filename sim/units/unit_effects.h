#pragma once

// The effect of each instruction. An instruction has passed the legality check, so it stays within its memories.

#include <optional>

#include "sim/isa/diagnostic.h"
#include "sim/isa/instruction.h"
#include "sim/memory/core_memory.h"
#include "sim/units/numbers/elements.h"

namespace npusim::effects {

void apply(const isa::BlockCopy& op, CoreMemory& memory);
void apply(const isa::PaddedCopy& op, CoreMemory& memory);
void apply(const isa::NdCopy& op, CoreMemory& memory);
void apply(const isa::Nd2NzCopy& op, CoreMemory& memory);
void apply(const isa::FillLocal& op, CoreMemory& memory);
void apply(const isa::Load2d& op, CoreMemory& memory);
void apply(const isa::LoadMatrix& op, CoreMemory& memory);
void apply(const isa::LoadTransposed& op, CoreMemory& memory);
void apply(const isa::Load3d& op, CoreMemory& memory);
void apply(const isa::Mmad& op, CoreMemory& memory);
void apply(const isa::Fixpipe& op, CoreMemory& memory);
void apply(const isa::TransposeBlocks& op, CoreMemory& memory);
void apply(const isa::MergeSort& op, CoreMemory& memory);

// Runs the function's instructions in order. Returns the first access that data steered astray.
std::optional<Diagnostic> apply(const isa::VectorFunction& function, CoreMemory& memory);

// The families of VectorOp.
void apply_arithmetic(const isa::VectorOp& op, Byte* ub);
void apply_cast(const isa::VectorOp& op, Byte* ub);
void apply_compare(const isa::VectorOp& op, CoreMemory& memory);
void apply_reduction(const isa::VectorOp& op, CoreMemory& memory);
void apply_copy(const isa::VectorOp& op, Byte* ub);
void apply_duplicate(const isa::VectorOp& op, Byte* ub);
void apply_brcb(const isa::VectorOp& op, Byte* ub);
void apply_transpose(const isa::VectorOp& op, Byte* ub);
void apply_sort(const isa::VectorOp& op, CoreMemory& memory);
void apply_dequant(const isa::VectorOp& op, CoreMemory& memory);
std::optional<Diagnostic> apply_select(const isa::VectorOp& op, CoreMemory& memory);
std::optional<Diagnostic> apply_gather_blocks(const isa::VectorOp& op, CoreMemory& memory);
std::optional<Diagnostic> apply_gather(const isa::VectorOp& op, CoreMemory& memory);
std::optional<Diagnostic> apply_gather_mask(const isa::VectorOp& op, CoreMemory& memory);

// For a gather whose data leads it to bytes that it has already written.
Diagnostic overwritten_source(const char* name, Bytes offset);

// Stores one run of a transfer, combining it with what is there if `atomic` applies to the space.
void store_run(Byte* to, const Byte* from, Bytes bytes, Space space, isa::Atomic atomic);

}  // namespace npusim::effects
