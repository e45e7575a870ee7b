#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "sim/isa/footprint.h"

namespace npusim {

// Whether either of two instructions writes where the other reads or writes, judged by their outer bounds.
bool may_conflict(const isa::Footprint& first, const isa::Footprint& second);

// The barriers that the compiler puts between vector instructions: one before each that depends on an instruction
// since the last barrier.
class VectorAutoSync {
 public:
  // Bytes [begin, end) of UB; if `pitch` is not 0, only the first `width` of each `pitch`.
  struct Span {
    std::int32_t begin = 0;
    std::int32_t end = 0;
    std::int32_t pitch = 0;
    std::int32_t width = 0;
    std::int32_t column = 0;  // where it begins within a pitch
    bool writes = false;
    bool is_implied = false;  // whatever conflicts with it also does with another of the instruction's

    bool conflicts_with(const Span& other) const;
  };

  struct Operands {
    std::size_t size = 0;
    std::array<Span, isa::max_accesses> spans;
  };

  // The footprint lies within UB.
  static Operands operands_of(const isa::Operation& operation, const isa::Footprint& footprint);

  // Notes the next instruction of the vector pipe, and returns whether a barrier goes before it.
  bool needs_barrier(const Operands& operands);
  void saw_barrier() {
    count_ = 0;
    touched_ = written_ = {};
  }

 private:
  // Around some spans, to rule them all out at once.
  struct Bounds {
    std::int32_t begin = std::numeric_limits<std::int32_t>::max();
    std::int32_t end = 0;

    void cover(const Span& span) { *this = {std::min(begin, span.begin), std::max(end, span.end)}; }
  };

  // Older operands than these belong to instructions that have long completed.
  static constexpr std::size_t remembered = 32;

  std::size_t count_ = 0;
  Bounds touched_;
  Bounds written_;
  std::array<Span, remembered> recent_;
};

}  // namespace npusim
