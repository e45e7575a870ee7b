#pragma once

// The kinds of scalar work that have a price of their own.

#include <array>
#include <cstdint>
#include <string_view>

namespace npusim {

enum class ScalarClass : std::uint8_t {
  // The compiler's pass counts these.
  Alu,
  Multiply,
  Divide,
  Float,
  FloatWait,
  FloatDivide,
  Memory,
  Branch,
  Loop,
  Call,
  // The API spends these, whose code on the chip is the vendor's.
  Arguments,
  PipeSetup,
  BufferSetup,
  QueueCall,
};

inline constexpr std::array<std::string_view, 14> scalar_class_names = {
    "alu",    "multiply", "divide", "float",     "float_wait", "float_divide", "memory",
    "branch", "loop",     "call",   "arguments", "pipe_setup", "buffer_setup", "queue_call"};

}  // namespace npusim
