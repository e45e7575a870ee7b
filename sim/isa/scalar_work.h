#pragma once

// The plain C++ of a kernel, as the compiler's pass counts it. The pass lays these structs out by itself.

#include <array>
#include <cstdint>

#include "sim/config/scalar_classes.h"
#include "sim/isa/places.h"

namespace npusim::isa {

// By ScalarClass, and padded to the width of a host's vector.
using ScalarCounts = std::array<std::int16_t, 16>;
static_assert(scalar_class_names.size() <= ScalarCounts().size());

struct LineCounts {
  ScalarCounts counts{};
  SourceLine source;
};

// Code that runs straight through, with no call in it.
struct Stretch {
  ScalarCounts counts{};
  const LineCounts* lines = nullptr;  // they sum to `counts`
  std::int64_t line_count = 0;
};

// The stretches that have run since the last instruction. One trail serves all cores, since a core's thread gives way
// only in an instruction, which empties it.
struct Trail {
  static constexpr std::int64_t capacity = 1024;

  std::int64_t size = 0;
  std::array<const Stretch*, capacity> stretches{};
};

extern "C" Trail npusim_trail;

}  // namespace npusim::isa
