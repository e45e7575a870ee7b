#pragma once

#include <array>
#include <bit>

#include "sim/isa/overlap.h"
#include "sim/isa/vector_lanes.h"
#include "sim/units/numbers/elements.h"

namespace npusim::effects {

inline constexpr std::int64_t max_lanes = 128;

template <class Number>
using Lanes = std::array<Number, max_lanes>;
// One operand's blocks of a repeat, side by side.
using RepeatBytes = std::array<Byte, repeat_bytes>;

// One repeat of a vector instruction. It reads all its sources before it writes, and sees what earlier repeats wrote.
class Repeat {
 public:
  Repeat(Byte* ub, std::int64_t index, isa::VectorMask mask)
      : ub_(ub), index_(index), mask_(mask), span_(isa::lane_span(mask)) {
    const isa::VectorMask leading = isa::VectorMask::leading(span_);
    has_holes_ = mask.low != leading.low || mask.high != leading.high;
  }

  std::int64_t index() const { return index_; }
  // The lanes up to the last active one. Those that are masked are computed too, and then dropped.
  std::int64_t span() const { return span_; }
  bool has_holes() const { return has_holes_; }
  bool is_active(std::int64_t lane) const { return ((lane < 64 ? mask_.low : mask_.high) >> (lane & 63) & 1) != 0; }

  // The operand's lanes side by side: in UB if they lie so, or else in `spare`.
  const Byte* read(const isa::VectorOperand& operand, DType type, RepeatBytes& spare) const {
    if (operand.block_stride == 1) return at(operand, 0);
    for (Bytes done = 0; done < bytes_of(type, span_); done += block_bytes) {
      std::memcpy(&spare[done], at(operand, done), block_bytes);
    }
    return spare.data();
  }
  void read(const isa::VectorOperand& operand, DType type, float* values) const;
  void read(const isa::VectorOperand& operand, DType type, std::int64_t* values) const;
  void read(const isa::VectorOperand& operand, DType type, std::uint64_t* values) const {
    read(operand, type, reinterpret_cast<std::int64_t*>(values));
  }

  // Stores the active lanes.
  void write(const isa::VectorOperand& operand, DType type, const Byte* lanes) const;
  void write(const isa::VectorOperand& operand, DType type, const float* values) const;
  void write(const isa::VectorOperand& operand, DType type, const std::int64_t* values) const;
  void write(const isa::VectorOperand& operand, DType type, const std::uint64_t* values) const {
    write(operand, type, reinterpret_cast<const std::int64_t*>(values));
  }

  friend class Repeats;

 private:
  Byte* at(const isa::VectorOperand& operand, Bytes position) const {
    return ub_ + isa::operand_offset(operand, index_, position);
  }

  Byte* ub_;
  std::int64_t index_;
  isa::VectorMask mask_;
  std::int64_t span_;
  bool has_holes_;
};

// The repeats of an instruction that have an active lane.
class Repeats {
 public:
  Repeats(const isa::VectorOp& op, Byte* ub)
      : op_(op), count_(isa::repeats_of(op)), current_(ub, 0, isa::lanes_in_repeat(op, 0)) {
    if (current_.span() == 0) count_ = 0;
  }

  template <class Visit>
  void for_each(Visit visit) {
    // In this order, neither repeat reads what the other wrote.
    if (count_ == 2 && isa::widens_two_repeats_in_place(op_)) {
      visit(Repeat(current_.ub_, 1, isa::lanes_in_repeat(op_, 1)));
      count_ = 1;
    }
    for (; current_.index_ < count_; ++current_.index_) {
      if (op_.mask.is_counter && current_.index_ == count_ - 1 && count_ > 1) {
        current_ = Repeat(current_.ub_, count_ - 1, isa::lanes_in_repeat(op_, count_ - 1));
      }
      visit(static_cast<const Repeat&>(current_));
    }
  }

 private:
  const isa::VectorOp& op_;
  std::int64_t count_;
  Repeat current_;
};

using isa::result_layout, isa::ResultLayout;

// Calls visit(place in the destination, offset in UB) for each element that a GatherMask keeps; returns how many.
template <class Visit>
std::int64_t for_each_kept_lane(const isa::VectorOp& op, const Byte* ub, Visit visit) {
  const Bytes element = bytes_of(op.src_type);
  const std::int64_t lanes = op.mask.is_counter ? static_cast<std::int64_t>(op.mask.low) : isa::lanes_per_repeat(op);
  std::int64_t kept = 0;
  for (std::int64_t repeat = 0; repeat < op.repeats; ++repeat) {
    const Bytes bits = op.src1.offset + repeat * op.src1.repeat_stride * block_bytes;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const bool is_kept = op.mode == 0   ? load_bit(ub + bits, lane)
                           : op.mode <= 2 ? lane % 2 == op.mode - 1
                                          : op.mode == 7 || lane % 4 == op.mode - 3;
      if (is_kept) visit(kept++, isa::operand_offset(op.src0, repeat, lane * element));
    }
  }
  return kept;
}

// Ascend 950 saturates bf16 only as it converts.
constexpr bool saturates_floats(const isa::VectorOp& op) {
  if (op.dst_type == DType::Bf16 && op.in_registers && op.code != isa::VectorCode::Cast) return false;
  return op.saturation.floats && bits_of(op.dst_type) <= 16;
}

// Calls visit with a value of the host's type that holds every number of `type`.
template <class Visit>
void with_number_type(DType type, Visit visit) {
  if (is_floating(type)) return visit(0.0F);
  type == DType::Uint64 ? visit(std::uint64_t{0}) : visit(std::int64_t{0});
}

// The instruction's scalar, as a float or an integer.
template <class Number>
Number scalar_of(const isa::VectorOp& op, DType type) {
  const auto bytes = std::bit_cast<std::array<Byte, sizeof(op.scalar)>>(op.scalar);
  std::conditional_t<std::is_same_v<Number, float>, float, std::int64_t> value = 0;
  if constexpr (std::is_same_v<Number, float>) {
    read_floats(type, bytes.data(), &value, 1);
  } else {
    read_integers(type, bytes.data(), &value, 1);
  }
  return value;
}

}  // namespace npusim::effects
