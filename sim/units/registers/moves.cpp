// The instructions that make registers from nothing, and those that move bytes between registers.

#include "sim/units/registers/execute.h"

namespace npusim::effects {
namespace {

using enum isa::RegisterCode;
using isa::RegisterOp;

void count_lanes(const RegisterOp& op, Byte* result) {
  const std::int64_t count = repeat_bytes / bytes_of(op.type);
  const auto step = [&](std::int64_t lane) { return op.mode == 0 ? lane : count - 1 - lane; };
  if (!is_floating(op.type)) {
    return with_width(bytes_of(op.type), [&]<class Lane>(Lane) {
      for (std::int64_t i = 0; i < count; ++i) store(result, i, static_cast<Lane>(op.scalar + step(i)));
    });
  }
  float first = 0;
  read_floats(op.type, reinterpret_cast<const Byte*>(&op.scalar), &first, 1);
  std::array<float, repeat_bytes / 2> values;
  for (std::int64_t i = 0; i < count; ++i) values[i] = first + static_cast<float>(step(i));
  write_floats(op.type, values.data(), result, count);
}

void make_mask(const RegisterOp& op, Byte* result) {
  const Bytes width = bytes_of(op.type);
  const Bytes end = std::min(static_cast<Bytes>(op.scalar) * width, repeat_bytes);
  std::memset(result, 0, repeat_bytes);
  if (op.mode == 1) return fill_elements(result, end, mask_on, width);
  for (Bytes byte = 0; byte < end; byte += op.mode * width) result[byte] = mask_on;
}

template <class Lane>
void select(Byte* __restrict to, const Byte* __restrict a, const Byte* __restrict b, const Byte* __restrict mask) {
  for (std::int64_t i = 0; i < lanes_of<Lane>; ++i) {
    const Lane on = lane_mask<Lane>(mask, i);
    store(to, i, static_cast<Lane>((load<Lane>(a, i) & on) | (load<Lane>(b, i) & ~on)));
  }
}

Bytes squeeze(const Operands& operands, Bytes width) {
  std::memset(operands.result, 0, repeat_bytes);
  Bytes kept = 0;
  for (Bytes byte = 0; byte < repeat_bytes; byte += width) {
    if (!operands.is_on(byte)) continue;
    std::memcpy(operands.result + kept, operands.a + byte, width);
    kept += width;
  }
  return kept;
}

void unpack(const RegisterOp& op, const Operands& operands) {
  const std::int64_t count = repeat_bytes / bytes_of(op.type);
  std::array<std::int64_t, repeat_bytes / 2> values;
  read_integers(op.source_type, operands.a + op.mode * repeat_bytes / 2, values.data(), count);
  write_integers(op.type, values.data(), operands.result, count);
}

}  // namespace

void interleave(Byte* __restrict to, const Byte* __restrict even, const Byte* __restrict odd, Bytes width) {
  with_width(width, [&]<class Lane>(Lane) {
    for (std::int64_t i = 0; i < lanes_of<Lane> / 2; ++i) {
      store(to, 2 * i, load<Lane>(even, i));
      store(to, 2 * i + 1, load<Lane>(odd, i));
    }
  });
}

void deinterleave(Byte* __restrict even, Byte* __restrict odd, const Byte* __restrict from, Bytes width) {
  with_width(width, [&]<class Lane>(Lane) {
    for (std::int64_t i = 0; i < lanes_of<Lane> / 2; ++i) {
      store(even, i, load<Lane>(from, 2 * i));
      store(odd, i, load<Lane>(from, 2 * i + 1));
    }
  });
}

void generate_lanes(const RegisterOp& op, const Operands& operands) {
  if (op.code == Arange) return count_lanes(op, operands.result);
  if (op.code == MakeMask) return make_mask(op, operands.result);
  fill_elements(operands.result, repeat_bytes, op.scalar, bytes_of(op.type));
  clear_masked(operands.result, operands.mask, bytes_of(op.type));
}

void move_lanes(const RegisterOp& op, const Operands& operands, FunctionState& state) {
  constexpr Bytes half = repeat_bytes / 2;
  const Bytes width = bytes_of(op.type);
  const auto& [result, second_result, a, b, c, mask] = operands;
  switch (op.code) {
    case Select:
      return with_width(
          width, [&]<class Lane>(Lane) { select<Lane>(operands.result, operands.a, operands.b, operands.mask); });
    case Broadcast:
      fill_elements(result, repeat_bytes, load<std::uint64_t>(a), width);
      return clear_masked(result, mask, width);
    case Interleave:
      interleave(result, a, b, width);
      return interleave(second_result, a + half, b + half, width);
    case Deinterleave:
      deinterleave(result, second_result, a, width);
      return deinterleave(result + half, second_result + half, b, width);
    case Pack:
      std::memset(result, 0, repeat_bytes);
      return deinterleave(result + op.mode * half, second_result, a, width);
    case Unpack:
      return unpack(op, operands);
    case Squeeze:
      if (const Bytes kept = squeeze(operands, width); op.mode != 0) state.kept = kept;
      return;
    case Permute:
      return with_width(width, [&]<class Lane>(Lane) {
        for (std::int64_t i = 0; i < lanes_of<Lane>; ++i)
          store(operands.result, i, load<Lane>(operands.a, load<Lane>(operands.b, i) % lanes_of<Lane>));
      });
    case BitsToMask:
      for (Bytes i = 0, shift = std::countr_zero<std::uint64_t>(width); i < repeat_bytes; ++i)
        result[i] = load_bit(a + op.scalar, (i >> shift) * op.mode) ? mask_on : 0;
      return;
    default:
      std::memset(result, 0, repeat_bytes);
      for (Bytes i = 0; i < repeat_bytes / width; ++i) store_bit(result, i, a[i * width] != 0);
  }
}

}  // namespace npusim::effects
