#pragma once

#include <array>

#include "sim/isa/footprint.h"

namespace npusim {

// Whether either of two instructions writes where the other reads or writes, judged by their outer bounds.
bool may_conflict(const isa::Footprint& first, const isa::Footprint& second);

// The barriers that the compiler puts between vector instructions: one before each that depends on an instruction
// since the last barrier.
class VectorAutoSync {
 public:
  // Notes the next instruction of the vector pipe, and returns whether a barrier goes before it.
  bool needs_barrier(const isa::Operation& operation, const isa::Footprint& footprint);
  void saw_barrier() { count_ = 0; }

 private:
  // Bytes [begin, end); if `pitch` is not 0, only the first `width` of each `pitch`.
  struct Span {
    Bytes begin = 0;
    Bytes end = 0;
    Bytes pitch = 0;
    Bytes width = 0;
    bool writes = false;

    bool conflicts_with(const Span& other) const;
  };

  // Older operands than these belong to instructions that have long completed.
  static constexpr std::size_t remembered = 32;

  std::array<Span, remembered> recent_;
  std::size_t count_ = 0;
};

}  // namespace npusim
