#include "sim/units/effect.h"

#include "sim/isa/vector_lanes.h"
#include "sim/units/registers/function.h"
#include "sim/units/unit_effects.h"

namespace npusim {
namespace {

std::optional<Diagnostic> apply_vector(const isa::VectorOp& op, CoreMemory& memory) {
  using enum isa::VectorCode;
  using namespace effects;
  Byte* ub = memory.at(Space::Ub, 0);
  if (op.code == Gather) return apply_gather(op, memory);
  if (op.code == GatherMask) return apply_gather_mask(op, memory);
  if (op.code == Gatherb) return apply_gather_blocks(op, memory);
  if (isa::is_selection(op.code)) return apply_select(op, memory);
  if (op.code < Copy) apply_arithmetic(op, ub);
  if (op.code == Copy) apply_copy(op, ub);
  if (op.code == Cast) apply_cast(op, ub);
  if (op.code == Duplicate) apply_duplicate(op, ub);
  if (isa::is_comparison(op.code)) apply_compare(op, memory);
  if (isa::is_reduction(op.code)) apply_reduction(op, memory);
  if (op.code == Brcb) apply_brcb(op, ub);
  if (op.code == Transpose) apply_transpose(op, ub);
  if (op.code == Sort32) apply_sort(op, memory);
  if (op.code == CastDequant) apply_dequant(op, memory);
  if (op.code == SetCmpMask)
    std::memcpy(memory.comparison_mask.data(), ub + op.src0.offset, isa::comparison_mask_bytes);
  if (op.code == GetCmpMask) std::memcpy(ub + op.dst.offset, memory.comparison_mask.data(), isa::comparison_mask_bytes);
  return std::nullopt;
}

}  // namespace

std::optional<Diagnostic> apply_effect(const isa::Operation& operation, CoreMemory& memory) {
  return std::visit(
      [&]<class Op>(const Op& op) -> std::optional<Diagnostic> {
        if constexpr (std::is_same_v<Op, isa::VectorOp>) {
          return apply_vector(op, memory);
        } else if constexpr (std::is_same_v<Op, isa::VectorFunction>) {
          return effects::apply(op, memory);
        } else {
          // The scalar unit makes its own accesses.
          if constexpr (!isa::Control<Op> && !std::is_same_v<Op, isa::ScalarAccess>) effects::apply(op, memory);
          return std::nullopt;
        }
      },
      operation);
}

}  // namespace npusim
