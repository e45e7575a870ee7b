#pragma once

#include <deque>
#include <vector>

#include "sim/core/auto_sync.h"
#include "sim/units/cost.h"
#include "sim/units/vector_function/costs.h"

namespace npusim {

// An instruction for a pipe, with what follows from its value alone.
struct alignas(64) Decoded {
  enum class Kind : std::uint8_t {
    Set,
    Wait,
    Barrier,
    CrossCoreSet,
    CrossCoreWait,
    Lock,
    Unlock,
    Nothing,
    Compute,
    LocalTransfer,
    GmTransfer
  };

  std::int32_t holders = 0;
  Pipe pipe = Pipe::Scalar;
  Kind kind = Kind::Nothing;
  isa::UnitFlag unit_flag = isa::UnitFlag::Off;
  bool spills = false;  // a vector function that needs more registers than there are
  Cycles issue_cycles = 0;
  isa::Instruction instruction;
  Cost cost;  // a transfer to GM has one only under the unit flag: the port's time, the least that it can take
  VectorAutoSync::Operands operands;                  // on the vector pipe only
  std::shared_ptr<const isa::VectorProgram> program;  // keeps a vector function's alive
};

// A kernel's loops issue the same few hundred instructions on every core, so each is checked and priced once, and the
// pipes' queues only point to it. Legality depends on the kind of core, which therefore has a decoder of its own.
class Decoder {
 public:
  explicit Decoder(const Machine& machine);

  // Null unless `decode` has seen this instruction and still remembers it.
  Decoded* find(const isa::Instruction& instruction) const;
  // The instruction is legal and in bounds.
  Decoded& decode(const isa::Instruction& instruction, const isa::Footprint& footprint = {});

  // What is not held may be reused by the next `decode`.
  static void hold(Decoded& decoded) { ++decoded.holders; }
  void release(Decoded* decoded) {
    if (decoded != nullptr && --decoded->holders == 0) unheld_.push_back(decoded);
  }

 private:
  const Machine& machine_;
  FunctionCosts function_costs_;
  std::vector<Decoded*> known_;  // by hash; a newcomer takes the place
  std::vector<Decoded*> unheld_;
  std::deque<Decoded> pool_;
};

}  // namespace npusim
