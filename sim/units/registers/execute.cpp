#include "sim/units/registers/execute.h"

#include <fmt/format.h>

#include "sim/units/unit_effects.h"

namespace npusim::effects {

void execute(const isa::RegisterOp& op, const Operands& operands, FunctionState& state) {
  using enum isa::RegisterCode;
  if (op.code >= Load) return access_ub(op, operands, state);
  if (op.code < Cast) return compute_lanes(op, operands);
  if (op.code == Cast) return cast_lanes(op, operands);
  if (op.code < Sum) return generate_lanes(op, operands);
  if (op.code < Select) return reduce_lanes(op, operands);
  move_lanes(op, operands, state);
}

std::optional<Diagnostic> apply(const isa::VectorFunction& function, CoreMemory& memory) {
  thread_local RegisterFile registers;
  registers.begin(*function.program);
  std::uint64_t& appended = memory.result(isa::ResultRegister::AppendedBytes);
  const Bytes reach = memory.capacity(Space::Ub);
  FunctionState state{{memory.at(Space::Ub, 0), static_cast<std::size_t>(reach)}, static_cast<Bytes>(appended)};
  std::optional<Diagnostic> fault;
  for (const isa::RegisterOp& op : function.program->ops) {
    execute(op, registers.take(op), state);
    if (!state.stray || fault) continue;
    const bool is_inside = op.code == isa::RegisterCode::GatherBlocks && *state.stray < reach;
    fault = {is_inside ? FaultKind::Alignment : FaultKind::Bounds,
             fmt::format("{} reaches UB offset {}, {}", isa::info_of(op.code).name, *state.stray,
                         is_inside ? "which is not a multiple of 32 B"
                                   : fmt::format("but UB has {} B", memory.capacity(Space::Ub))),
             {Location::of(op.source)}};
  }
  appended = state.appended;
  return fault;
}

}  // namespace npusim::effects
