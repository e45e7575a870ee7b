#pragma once

// The effect of one register instruction.

#include <optional>
#include <span>

#include "sim/isa/register_table.h"
#include "sim/units/registers/register_file.h"

namespace npusim::effects {

// What a vector function reaches besides its registers.
struct FunctionState {
  std::span<Byte> ub;
  Bytes appended = 0;          // AR
  Bytes kept = 0;              // by the last Squeeze that is to be stored
  std::optional<Bytes> stray;  // an address that data gave, outside UB or out of line; nothing was moved there
};

void execute(const isa::RegisterOp& op, const Operands& operands, FunctionState& state);

// Its families, in the order of the codes.
void compute_lanes(const isa::RegisterOp& op, Operands operands);
void cast_lanes(const isa::RegisterOp& op, const Operands& operands);
void generate_lanes(const isa::RegisterOp& op, const Operands& operands);
void reduce_lanes(const isa::RegisterOp& op, const Operands& operands);
void move_lanes(const isa::RegisterOp& op, const Operands& operands, FunctionState& state);
void access_ub(const isa::RegisterOp& op, const Operands& operands, FunctionState& state);

// Calls visit with a value of the unsigned type of that size.
template <class Visit>
[[gnu::always_inline]] inline void with_width(Bytes bytes, Visit visit) {
  if (bytes == 4) return visit(std::uint32_t{0});
  if (bytes == 2) return visit(std::uint16_t{0});
  if (bytes == 1) return visit(std::uint8_t{0});
  visit(std::uint64_t{0});
}

template <class Lane>
inline constexpr std::int64_t lanes_of = repeat_bytes / sizeof(Lane);

// All ones if the lane is on.
template <class Lane>
[[gnu::always_inline]] inline Lane lane_mask(const Byte* mask, std::int64_t lane) {
  return static_cast<Lane>(Lane{0} - (load<Lane>(mask, lane) & 1));
}

[[gnu::always_inline]] inline void clear_masked(Byte* __restrict lanes, const Byte* __restrict mask, Bytes width) {
  with_width(width, [&]<class Lane>(Lane) {
    for (std::int64_t i = 0; i < lanes_of<Lane>; ++i)
      store(lanes, i, static_cast<Lane>(load<Lane>(lanes, i) & lane_mask<Lane>(mask, i)));
  });
}

// Between a register's worth of lanes and two halves, which have its even and its odd ones.
void interleave(Byte* to, const Byte* even, const Byte* odd, Bytes width);
void deinterleave(Byte* even, Byte* odd, const Byte* from, Bytes width);

// Whether any lane of the block at that byte is on.
bool is_block_on(const Byte* mask, Bytes block, Bytes width);
// Where a Gather or Scatter finds the lane at that byte, or a GatherB the block whose index lies there.
Bytes indexed_address(const isa::RegisterOp& op, const Byte* indices, Bytes byte);
// The bytes that an unaligned store, or that of its tail, is about to write.
isa::UbRun unaligned_run(const isa::RegisterOp& op, const Byte* tail, const FunctionState& state);

// A Cast works on groups of bytes. In each, one side has a single lane, or a byte of two, at this place.
struct CastGroups {
  explicit CastGroups(const isa::RegisterOp& op);

  Bytes bytes;
  Bytes source_bytes;
  Bytes source_offset;
  Bytes result_bytes;
  Bytes result_offset;
};

}  // namespace npusim::effects
