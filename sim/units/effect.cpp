#include "sim/units/effect.h"

#include "sim/units/unit_effects.h"

namespace npusim {
namespace {

// NOLINTNEXTLINE(readability-function-size): a table, in which the compiler finds a missing row
std::optional<Diagnostic> apply_vector(const isa::VectorOp& op, CoreMemory& memory) {
  using enum isa::VectorCode;
  using namespace effects;
  Byte* ub = memory.at(Space::Ub, 0);
  switch (op.code) {
    case Add:
    case Sub:
    case Mul:
    case Div:
    case Max:
    case Min:
    case And:
    case Or:
    case AddRelu:
    case SubRelu:
    case AddReluCast:
    case SubReluCast:
    case MulCast:
    case MulAddRelu:
    case MulAddDst:
    case FusedMulAdd:
    case Adds:
    case Muls:
    case Maxs:
    case Mins:
    case Axpy:
    case LeakyRelu:
    case ShiftLeft:
    case ShiftRight:
    case Not:
    case Abs:
    case Relu:
    case Exp:
    case Ln:
    case Sqrt:
    case Reciprocal:
    case Rsqrt:
      apply_arithmetic(op, ub);
      break;
    case Copy:
      apply_copy(op, ub);
      break;
    case Cast:
      apply_cast(op, ub);
      break;
    case Duplicate:
      apply_duplicate(op, ub);
      break;
    case Compare:
    case CompareScalar:
    case CompareToMask:
      apply_compare(op, memory);
      break;
    case WholeSum:
    case WholeMax:
    case WholeMin:
    case BlockSum:
    case BlockMax:
    case BlockMin:
    case PairSum:
      apply_reduction(op, memory);
      break;
    case Brcb:
      apply_brcb(op, ub);
      break;
    case Transpose:
      apply_transpose(op, ub);
      break;
    case Sort32:
      apply_sort(op, memory);
      break;
    case CastDequant:
      apply_dequant(op, memory);
      break;
    case SetCmpMask:
      std::memcpy(memory.comparison_mask.data(), ub + op.src0.offset, isa::comparison_mask_bytes);
      break;
    case GetCmpMask:
      std::memcpy(ub + op.dst.offset, memory.comparison_mask.data(), isa::comparison_mask_bytes);
      break;
    case Select:
    case SelectScalar:
      return apply_select(op, memory);
    case Gather:
      return apply_gather(op, memory);
    case GatherMask:
      return apply_gather_mask(op, memory);
    case Gatherb:
      return apply_gather_blocks(op, memory);
  }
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
