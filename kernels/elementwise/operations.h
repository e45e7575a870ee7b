#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernels/common/combine.h"

namespace npusim::elementwise {

enum class Op : std::uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Maximum,
  Minimum,
  Pow,
  Relu,
  Neg,
  Abs,
  Exp,
  Log,
  Sqrt,
  Rsqrt,
  Reciprocal,
  Sigmoid,
  Silu,
  Tanh,
  Erf,
  Gelu,
  GeluTanh,
  Floor,
  Ceil,
  Round,
  Sign,
  Expm1,
  Softplus,
  Sin,
  Cos,
  Swiglu,
  Rotary,
  RotaryInterleaved,
  Less,  // the comparisons, in the order of CMPMODE
  Greater,
  Equal,
  LessEqual,
  GreaterEqual,
  Where,
  Cast,
  Copy,
  Fill,
};

enum class Precision : std::uint8_t {
  AnyType,
  Floating,  // one instruction, which fp16 has too
  Fp32,      // several, so 16-bit types are widened first
};

struct Operation {
  Op op;
  std::string_view name;
  int inputs;
  Precision precision;
  int temporaries;                      // tiles that the formula needs beside its operands
  double (*exact)(double x, double y);  // null with three inputs
};

// In the order of Op.
std::span<const Operation> operations();
inline const Operation& operation_of(Op op) { return operations()[index_of(op)]; }

// The operations that are one two-source instruction.
constexpr std::optional<Combine> combine_of(Op op) {
  static_assert(index_of(Op::Minimum) == index_of(Combine::Min));
  return op <= Op::Minimum ? std::optional(static_cast<Combine>(op)) : std::nullopt;
}

constexpr bool compares(Op op) { return op >= Op::Less && op <= Op::GreaterEqual; }

constexpr bool rotates(Op op) { return op == Op::Rotary || op == Op::RotaryInterleaved; }

// sin and cos reduce their argument exactly up to here.
inline constexpr double largest_angle = 0x1p22;

// The type in which the core computes the operation on `type`.
DType work_type_of(Op op, DType type);
bool runs_on_scalar_unit(Op op, DType work_type);

}  // namespace npusim::elementwise
