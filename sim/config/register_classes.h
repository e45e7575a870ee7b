#pragma once

// The kinds of register instruction that have a timing of their own.

#include <array>
#include <cstdint>
#include <string_view>

namespace npusim {

enum class RegisterClass : std::uint8_t {
  Add,              // of floats: Add, Sub, Adds
  Mul,              //
  MulAdd,           //
  Integer,          // add, multiply, Abs, Neg
  Logic,            // also Max, Min, shifts, Select, Move, and Abs and Relu of floats
  Compare,          //
  Mask,             // making or changing a mask
  Exp,              //
  Div,              // also Sqrt
  Ln,               //
  Cast,             // among fp32, fp16 and bf16
  SlowCast,         // the others, and Truncate
  Duplicate,        //
  MaskedDuplicate,  //
  Sum,              // over a register
  Extreme,          //
  BlockReduce,      //
  Shuffle,          // Interleave, Pack and their inverses
  Squeeze,          //
  Permute,          // Gather between registers, Unsqueeze
  Histogram,        //
  // These reach UB.
  Load,
  WideLoad,       // of two registers
  IrregularLoad,  // block-strided or gathered
  Store,
  IrregularStore,
  Barrier,  // LocalMemBar, which only waits
};

// The barrier has no rate.
inline constexpr std::array<std::string_view, 26> register_class_names = {"add",          "mul",
                                                                          "mul_add",      "integer",
                                                                          "logic",        "compare",
                                                                          "mask",         "exp",
                                                                          "div",          "ln",
                                                                          "cast",         "slow_cast",
                                                                          "duplicate",    "masked_duplicate",
                                                                          "sum",          "extreme",
                                                                          "block_reduce", "shuffle",
                                                                          "squeeze",      "permute",
                                                                          "histogram",    "load",
                                                                          "wide_load",    "irregular_load",
                                                                          "store",        "irregular_store"};

constexpr bool is_load(RegisterClass kind) { return kind >= RegisterClass::Load && kind < RegisterClass::Store; }
constexpr bool is_store(RegisterClass kind) { return kind >= RegisterClass::Store && kind < RegisterClass::Barrier; }

}  // namespace npusim
