#pragma once

// A vector function, as one call of it ran: its register instructions in order, with loops written out and addresses
// worked out. Nothing in UB can steer its control flow, so it is recorded when it is issued and run when its pipe is.

#include <array>
#include <memory>
#include <vector>

#include "sim/config/register_classes.h"
#include "sim/isa/dtype.h"
#include "sim/isa/places.h"

namespace npusim::isa {

// register_codes.h has them.
enum class RegisterCode : std::uint8_t;

// What one instruction leaves in a register of any kind. Each has a number of its own, from 1; 0 is for none, and for a
// register that was never written.
using Value = std::uint32_t;

// How an instruction was reached from the one before it.
enum class LoopEdge : std::uint8_t { None, NextPass, NewLoop, NextSoftwarePass };

// The accesses that a LocalMemBar orders: its `mode` has the earlier ones, and its `variant` the later.
inline constexpr std::uint8_t barrier_loads = 1;
inline constexpr std::uint8_t barrier_stores = 2;

struct RegisterOp {
  RegisterCode code{};
  RegisterClass timing = RegisterClass::Logic;
  DType type = DType::Fp32;
  DType source_type = DType::Fp32;
  std::uint8_t mode = 0;
  std::uint8_t variant = 0;
  std::uint8_t steps = 1;  // above 1 for a call that the toolkit makes of a chain of instructions
  LoopEdge edge = LoopEdge::None;
  std::array<Value, 2> results{};
  std::array<Value, 4> sources{};  // masks too
  // Of a load or store. Where data steers it, `bytes` is 0 and the address is the least that it can reach.
  std::int32_t address = 0;
  std::uint16_t bytes = 0;
  std::uint16_t block_stride = 1;
  std::uint64_t scalar = 0;
  SourceLine source;
};

struct UbRun {
  Bytes begin = 0;
  Bytes end = 0;
};

struct VectorProgram : std::enable_shared_from_this<VectorProgram> {
  std::vector<RegisterOp> ops;
  Value values = 0;  // the highest

  // The rest follows from those, in finish().
  std::vector<UbRun> reads;  // in order and apart; masks may leave some of the bytes untouched
  std::vector<UbRun> writes;
  std::uint64_t shape = 0;  // a hash of all that its time depends on

  void finish();
};

}  // namespace npusim::isa
