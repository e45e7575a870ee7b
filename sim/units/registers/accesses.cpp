// Loads and stores. An address that data does not steer was checked when it was recorded.

#include "sim/units/registers/execute.h"

namespace npusim::effects {
namespace {

using enum isa::RegisterCode;
using isa::RegisterOp;
using isa::Spread;

constexpr Bytes half = repeat_bytes / 2;
// An unaligned store's register has a block of data, and then how many of its bytes are held.
constexpr Bytes held_count = block_bytes;

bool reaches(FunctionState& state, Bytes address, Bytes bytes) {
  if (address + bytes <= std::ssize(state.ub)) return true;
  if (!state.stray) state.stray = address;
  return false;
}

void load_register(const RegisterOp& op, const Operands& operands, const Byte* __restrict from) {
  Byte* __restrict to = operands.result;
  const Bytes width = bytes_of(op.type);
  const Bytes element = bytes_of(op.source_type);
  switch (static_cast<Spread>(op.mode)) {
    case Spread::Plain:
      if (op.bytes == repeat_bytes) return void(std::memcpy(to, from, repeat_bytes));
      if (element == width) return void(std::memcpy(std::memset(to, 0, repeat_bytes), from, op.bytes));
      return with_width(width, [&]<class Lane>(Lane) {
        with_width(element, [&]<class Element>(Element) {
          for (std::int64_t i = 0; i < lanes_of<Lane>; ++i) store(to, i, static_cast<Lane>(load<Element>(from, i)));
        });
      });
    case Spread::Repeated:
      return with_width(element, [&]<class Element>(Element) {
        const Bytes share = repeat_bytes * element / op.bytes;
        for (Bytes i = 0; i * share < repeat_bytes; ++i)
          fill_elements(to + i * share, share, load<Element>(from, i), element);
      });
    case Spread::Block:
      for (Bytes byte = 0; byte < repeat_bytes; byte += block_bytes) std::memcpy(to + byte, from, block_bytes);
      return;
    case Spread::Interleaved:
      deinterleave(to, operands.second_result, from, width);
      return deinterleave(to + half, operands.second_result + half, from + repeat_bytes, width);
  }
}

template <class Lane, class Element, std::int64_t count>
void store_masked(Byte* __restrict to, const Byte* __restrict from, const Byte* __restrict mask) {
  for (std::int64_t i = 0; i < count; ++i) {
    const Lane on = lane_mask<Lane>(mask, i);
    store(to, i, static_cast<Element>((load<Lane>(from, i) & on) | (load<Element>(to, i) & ~on)));
  }
}

void store_register(const RegisterOp& op, const Operands& operands, Byte* to) {
  const Bytes width = bytes_of(op.type);
  if (static_cast<Spread>(op.mode) == Spread::Interleaved) {
    interleave(to, operands.a, operands.b, width);
    return interleave(to + repeat_bytes, operands.a + half, operands.b + half, width);
  }
  if (op.sources[isa::mask_source] == 0) return void(std::memcpy(to, operands.a, op.bytes));
  with_width(width, [&]<class Lane>(Lane) {
    with_width(bytes_of(op.source_type), [&]<class Element>(Element) {
      store_masked<Lane, Element, lanes_of<Lane>>(to, operands.a, operands.mask);
    });
  });
}

void move_blocks(const RegisterOp& op, const Operands& operands, FunctionState& state) {
  const Bytes width = bytes_of(op.type);
  if (op.code == LoadBlocks) std::memset(operands.result, 0, repeat_bytes);
  for (Bytes block = 0; block < repeat_bytes; block += block_bytes) {
    const Bytes address = op.address + block * op.block_stride;
    if (!is_block_on(operands.mask, block, width) || !reaches(state, address, block_bytes)) continue;
    if (op.code == LoadBlocks) {
      std::memcpy(operands.result + block, &state.ub[address], block_bytes);
    } else {
      with_width(width, [&]<class Lane>(Lane) {
        store_masked<Lane, Lane, block_bytes / sizeof(Lane)>(&state.ub[address], operands.a + block,
                                                             operands.mask + block);
      });
    }
  }
}

void move_elements(const RegisterOp& op, const Operands& operands, FunctionState& state) {
  if (op.code == Gather) std::memset(operands.result, 0, repeat_bytes);
  const Bytes width = bytes_of(op.type);
  with_width(bytes_of(op.source_type), [&]<class Element>(Element) {
    for (Bytes byte = 0; byte < repeat_bytes; byte += width) {
      const Bytes address = indexed_address(op, operands.b, byte);
      if (!operands.is_on(byte) || !reaches(state, address, sizeof(Element))) continue;
      if (op.code == Gather) store(operands.result + byte, 0, load<Element>(&state.ub[address]));
      if (op.code == Scatter) store(&state.ub[address], 0, load<Element>(operands.a + byte));
    }
  });
}

void gather_blocks(const RegisterOp& op, const Operands& operands, FunctionState& state) {
  std::memset(operands.result, 0, repeat_bytes);
  for (Bytes block = 0; block < blocks_per_repeat; ++block) {
    const Bytes address = indexed_address(op, operands.b, 4 * block);
    if (!operands.is_on(4 * block) || !reaches(state, address, block_bytes)) continue;
    if (address % block_bytes != 0 && !state.stray) state.stray = address;
    std::memcpy(operands.result + block * block_bytes, &state.ub[address], block_bytes);
  }
}

Bytes stream_position(const RegisterOp& op, const FunctionState& state) {
  if (static_cast<isa::Appending>(op.mode) != isa::Appending::No) return op.address + state.appended;
  return op.address + (op.code == StoreTail ? op.bytes : 0);
}

// The held bytes come right before the new ones. What the two leave of a last block is held in turn.
void store_unaligned(const RegisterOp& op, const Operands& operands, FunctionState& state) {
  const auto appending = static_cast<isa::Appending>(op.mode);
  const Bytes added = op.code == StoreTail ? 0 : appending == isa::Appending::No ? op.bytes : state.kept;
  const Bytes held = operands.b[held_count];
  std::array<Byte, block_bytes + repeat_bytes> stream;
  std::memcpy(stream.data(), operands.b, block_bytes);
  std::memcpy(stream.data() + held, operands.a, added);
  const isa::UbRun run = unaligned_run(op, operands.b, state);
  const Bytes start = stream_position(op, state);
  const Bytes skipped = run.begin - (start - held);
  if (reaches(state, run.begin, run.end - run.begin))
    std::memcpy(state.ub.data() + run.begin, stream.data() + skipped, run.end - run.begin);
  const Bytes left = start + added - run.end;
  std::memcpy(operands.result, stream.data() + held + added - left, left);
  operands.result[held_count] = static_cast<Byte>(left);
  if (appending == isa::Appending::AndCount) state.appended += added;
}

}  // namespace

bool is_block_on(const Byte* mask, Bytes block, Bytes width) {
  std::uint64_t any = 0;
  for (Bytes word = 0; word < block_bytes / 8; ++word) any |= load<std::uint64_t>(mask + block, word);
  return (any & repeated_bits(1, 8 * width)) != 0;
}

Bytes indexed_address(const RegisterOp& op, const Byte* indices, Bytes byte) {
  if (op.code == GatherBlocks) return op.address + Bytes{load<std::uint32_t>(indices + byte)};
  const Bytes index =
      bits_of(op.type) == 16 ? load<std::uint16_t>(indices + byte) : load<std::uint32_t>(indices + byte);
  return op.address + index * bytes_of(op.source_type);
}

isa::UbRun unaligned_run(const RegisterOp& op, const Byte* tail, const FunctionState& state) {
  const bool appends = static_cast<isa::Appending>(op.mode) != isa::Appending::No;
  const Bytes start = stream_position(op, state);
  const Bytes begin = start - std::min<Bytes>(tail[held_count], start % block_bytes);
  if (op.code == StoreTail) return {begin, start};
  return {begin, std::max(begin, (start + (appends ? state.kept : op.bytes)) / block_bytes * block_bytes)};
}

void access_ub(const RegisterOp& op, const Operands& operands, FunctionState& state) {
  switch (op.code) {
    case Load:
      return load_register(op, operands, state.ub.data() + op.address);
    case Store:
      return store_register(op, operands, state.ub.data() + op.address);
    case LoadBlocks:
    case StoreBlocks:
      return move_blocks(op, operands, state);
    case Gather:
    case Scatter:
      return move_elements(op, operands, state);
    case GatherBlocks:
      return gather_blocks(op, operands, state);
    case StoreUnaligned:
    case StoreTail:
      return store_unaligned(op, operands, state);
    case ClearAppended:
      state.appended = 0;
      return;
    default:  // an unaligned load takes all its bytes from UB, so the head only orders it
      return;
  }
}

}  // namespace npusim::effects
