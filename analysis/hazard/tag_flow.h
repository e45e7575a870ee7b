#pragma once

// Each byte has a tag in a second set of memories: 0 if it is defined, or else a number for where it came from. These
// functions move tags as the instructions that compute move values.

#include <array>
#include <cstdint>
#include <span>

#include "sim/isa/footprint.h"
#include "sim/memory/core_memory.h"

namespace npusim::hazard {

// Where tags meet, the highest stays.
using Tag = std::uint8_t;
inline constexpr Tag defined = 0;
// Tags up to this are for copies of a row's first element, which a maximum or minimum over the row may include.
inline constexpr Tag last_repeated_element = 63;
inline constexpr Tag unwritten = 255;

// What `unwritten` turns into when it is read, for each operand in the order of the footprint.
struct ReadTags {
  std::array<Tag, isa::max_accesses> of_operand{unwritten, unwritten, unwritten, unwritten, unwritten, unwritten};

  Tag operator()(std::size_t operand, Tag tag) const { return tag == unwritten ? of_operand[operand] : tag; }
};

inline Tag highest_tag(const Tag* tags, Bytes count) {
  Tag highest = defined;
  for (Bytes i = 0; i < count; ++i) highest = std::max(highest, tags[i]);
  return highest;
}

void flow_tags(const isa::Mmad& op, const ReadTags& read, CoreMemory& tags);
void flow_tags(const isa::Fixpipe& op, const ReadTags& read, CoreMemory& tags);
// Guessed if some of the result may be undefined, and was given the benefit of the doubt.
enum class Certainty : std::uint8_t { Exact, Guessed };
// `ub` is the core's data, as the instruction left it. Not for Copy, Brcb and Transpose, which only move.
Certainty flow_tags(const isa::VectorOp& op, const ReadTags& read, std::span<const std::uint8_t> ub, CoreMemory& tags);
// For what effects::is_steered names, once the destination is marked as defined.
void flow_steered_tags(const isa::Operation& operation, const ReadTags& read, std::span<const std::uint8_t> ub,
                       CoreMemory& tags);

}  // namespace npusim::hazard
