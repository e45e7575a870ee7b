#pragma once

#include "sim/isa/instruction.h"

namespace npusim::cures {

// Sets each offset that the operation has into a memory to move(space, offset).
template <class Move>
void move_offsets(isa::Operation& operation, Move move) {
  const auto in = [&]<class Offset>(Space space, Offset& offset) { offset = static_cast<Offset>(move(space, offset)); };
  const auto at = [&](auto& field) {
    if constexpr (std::is_same_v<decltype(field), Address&>) in(field.space, field.offset);
  };
  const auto visit = [&]<class Op>(Op& op) {
    if constexpr (std::is_same_v<Op, isa::VectorOp>) {
      for (std::uint32_t* offset : {&op.dst.offset, &op.src0.offset, &op.src1.offset, &op.bits}) in(Space::Ub, *offset);
    } else if constexpr (std::is_same_v<Op, isa::TransposeBlocks>) {
      for (auto* blocks : {&op.dst, &op.src}) {
        for (auto& block : *blocks)
          block = static_cast<std::uint16_t>(move(Space::Ub, block * block_bytes) / block_bytes);
      }
    } else if constexpr (std::is_same_v<Op, isa::MergeSort>) {
      in(Space::Ub, op.dst);
      for (std::uint32_t& list : op.lists) in(Space::Ub, list);
    } else if constexpr (std::is_same_v<Op, isa::Mmad>) {
      in(Space::L0a, op.a);
      in(Space::L0b, op.b);
      in(Space::L0c, op.c);
      in(Space::Bt, op.bias);
    } else if constexpr (std::is_same_v<Op, isa::Fixpipe>) {
      at(op.dst);
      in(Space::L0c, op.src);
    } else {
      if constexpr (requires { op.dst; }) at(op.dst);
      if constexpr (requires { op.src; }) at(op.src);
      if constexpr (requires { op.address; }) at(op.address);
    }
  };
  std::visit(visit, operation);
}

}  // namespace npusim::cures
