#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/isa/footprint.h"

namespace npusim::hazard {

// Part of what an instruction touches. Unlike a footprint it leaves out masked lanes and the gaps between strides.
struct Touch {
  isa::Pattern pattern;
  std::uint8_t operand = 0;  // its place in the footprint, where the destination is 0
  bool reads = false;
  bool writes = false;
  Bytes lead = 0;  // from where the operand starts, if data decides which of its bytes are touched

  bool is_atomic() const { return reads && writes && pattern.base.space == Space::Gm; }
};

// In the order of their operands.
using Touches = std::vector<Touch>;

// `ub` is the core's data, on which a Gather's source and a GatherMask's destination depend.
void list_touches(const isa::Operation& operation, const isa::Footprint& footprint, std::span<const std::uint8_t> ub,
                  Touches& touches);

// Where an instruction writes, even if it is illegal.
std::optional<Address> destination_of(const isa::Operation& operation);

}  // namespace npusim::hazard
