// Vector instructions that move elements without looking at their values.

#include <fmt/format.h>

#include <algorithm>

#include "sim/units/unit_effects.h"
#include "sim/units/vector/repeat.h"

namespace npusim::effects {
namespace {

// The usual widths are spelt out, so that they need no call.
void copy_element(Byte* to, const Byte* from, Bytes element) {
  if (element == 2) {
    store(to, 0, load<std::uint16_t>(from));
  } else if (element == 4) {
    store(to, 0, load<std::uint32_t>(from));
  } else {
    std::memmove(to, from, element);
  }
}

Diagnostic gather_fault(std::int64_t lane, Bytes offset, Bytes address, Bytes element, Bytes capacity) {
  if (offset % element != 0) {
    return {FaultKind::Alignment,
            fmt::format("Gather: offset {} of element {} is not a multiple of {} B; offsets count bytes, not elements",
                        offset, lane, element)};
  }
  return {FaultKind::Bounds, fmt::format("Gather: offset {} of element {} reaches byte {} of UB, which has {} B",
                                         offset, lane, address, capacity)};
}

}  // namespace

Diagnostic overwritten_source(const char* name, Bytes offset) {
  return {FaultKind::Overlap,
          fmt::format("{} reads byte {} of UB after it has written it; give the destination bytes of its own", name,
                      offset)};
}

void apply_copy(const isa::VectorOp& op, Byte* ub) {
  RepeatBytes spare;
  RepeatBytes lanes;
  Repeats(op, ub).for_each([&](const Repeat& repeat) {
    std::memcpy(lanes.data(), repeat.read(op.src0, op.src_type, spare), repeat_bytes);
    repeat.write(op.dst, op.dst_type, lanes.data());
  });
}

void apply_duplicate(const isa::VectorOp& op, Byte* ub) {
  RepeatBytes lanes;
  fill_elements(lanes.data(), repeat_bytes, op.scalar, bytes_of(op.dst_type));
  Repeats(op, ub).for_each([&](const Repeat& repeat) { repeat.write(op.dst, op.dst_type, lanes.data()); });
}

std::optional<Diagnostic> apply_select(const isa::VectorOp& op, CoreMemory& memory) {
  using enum isa::Selection;
  Byte* ub = memory.at(Space::Ub, 0);
  const Bytes element = bytes_of(op.src_type);
  const auto selection = static_cast<isa::Selection>(op.mode);
  const Bytes bits_pitch = selection == Repeated || selection == InMask ? 0 : isa::lanes_per_repeat(op) / 8;
  const auto held = load<std::uint32_t>(memory.comparison_mask.data());
  const Byte* first_bits = selection == InMask ? memory.comparison_mask.data() : ub + op.bits;
  if (selection == ThroughMask) {
    // The low half of what GetPhyAddr gave, or else an offset.
    const auto from_pointer = static_cast<std::uint32_t>(held - reinterpret_cast<std::uintptr_t>(ub));
    const Bytes offset = from_pointer < memory.capacity(Space::Ub) ? from_pointer : held;
    if (offset % block_bytes != 0 || offset + isa::repeats_of(op) * bits_pitch > memory.capacity(Space::Ub)) {
      return Diagnostic{FaultKind::Bounds,
                        "Select: the comparison mask does not hold the address of a block of UB; give "
                        "SetCmpMask a tensor that holds the selection mask's address"};
    }
    first_bits = ub + offset;
  }
  RepeatBytes first;
  RepeatBytes second;
  RepeatBytes chosen;
  fill_elements(second.data(), repeat_bytes, selection == ScalarInMask ? held : op.scalar, element);
  Repeats(op, ub).for_each([&](const Repeat& repeat) {
    const Byte* bits = first_bits + repeat.index() * bits_pitch;
    const std::array<const Byte*, 2> sources = {
        op.code == isa::VectorCode::Select ? repeat.read(op.src1, op.src_type, second) : second.data(),
        repeat.read(op.src0, op.src_type, first)};
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      copy_element(&chosen[lane * element], sources[load_bit(bits, lane) ? 1 : 0] + lane * element, element);
    }
    repeat.write(op.dst, op.dst_type, chosen.data());
  });
  return std::nullopt;
}

void apply_brcb(const isa::VectorOp& op, Byte* ub) {
  const Bytes element = bytes_of(op.src_type);
  for (std::int64_t repeat = 0; repeat < op.repeats; ++repeat) {
    std::array<Byte, blocks_per_repeat * sizeof(std::uint64_t)> given{};
    std::memcpy(given.data(), ub + op.src0.offset + repeat * blocks_per_repeat * element, blocks_per_repeat * element);
    for (std::int64_t block = 0; block < blocks_per_repeat; ++block) {
      const std::uint64_t bits = repeated_bits(load<std::uint64_t>(&given[block * element]), element * 8);
      Byte* to = ub + isa::operand_offset(op.dst, repeat, block * block_bytes);
      for (std::int64_t word = 0; word < block_bytes / 8; ++word) store(to, word, bits);
    }
  }
}

void apply_transpose(const isa::VectorOp& op, Byte* ub) {
  std::array<Byte, fractal_bytes> tile;
  transpose_elements(op.src_type, ub + op.src0.offset, block_bytes, tile.data(), block_bytes, fractal_rows,
                     fractal_rows);
  std::memcpy(ub + op.dst.offset, tile.data(), fractal_bytes);
}

void apply(const isa::TransposeBlocks& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  const Bytes element = bytes_of(op.type);
  // An 8-bit transpose takes half of each source block and fills half of each destination block.
  const Bytes part = element == 1 ? block_bytes / 2 : block_bytes;
  const Bytes src_skip = op.src_high_half ? block_bytes - part : 0;
  const Bytes dst_skip = op.dst_high_half ? block_bytes - part : 0;
  std::array<Byte, fractal_bytes> given;
  std::array<Byte, fractal_bytes> turned;
  for (std::int64_t step = op.first_step(); step < op.first_step() + op.repeats; ++step) {
    for (std::int64_t i = 0; i < fractal_rows; ++i) {
      std::memcpy(&given[i * block_bytes], ub + (op.src[i] + step * op.src_repeat_stride) * block_bytes, block_bytes);
    }
    transpose_elements(op.type, &given[src_skip], block_bytes, turned.data(), fractal_rows * element, fractal_rows,
                       part / element);
    for (std::int64_t i = 0; i < fractal_rows; ++i) {
      std::memcpy(ub + (op.dst[i] + step * op.dst_repeat_stride) * block_bytes + dst_skip, &turned[i * part], part);
    }
  }
}

std::optional<Diagnostic> apply_gather(const isa::VectorOp& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  const Bytes capacity = memory.capacity(Space::Ub);
  const Bytes element = bytes_of(op.src_type);
  std::optional<Diagnostic> fault;
  Repeats(op, ub).for_each([&](const Repeat& repeat) {
    RepeatBytes gathered{};
    for (std::int64_t lane = 0; lane < repeat.span(); ++lane) {
      if (!repeat.is_active(lane)) continue;
      const std::int64_t position = (repeat.index() << isa::lane_shift(op)) + lane;
      const Bytes offset = load<std::uint32_t>(ub + op.src1.offset, position);
      const Bytes address = op.src0.offset + offset;
      if ((offset & (element - 1)) == 0 && address + element <= capacity) {
        copy_element(&gathered[lane * element], ub + address, element);
        const Bytes into_dst = address - op.dst.offset;
        const Bytes pitch = op.dst.repeat_stride * block_bytes;
        if (into_dst >= 0 && into_dst < repeat.index() * pitch && into_dst % pitch < repeat_bytes && !fault) {
          fault = overwritten_source("Gather", address);
        }
      } else if (!fault) {
        fault = gather_fault(position, offset, address, element, capacity);
      }
    }
    repeat.write(op.dst, op.dst_type, gathered.data());
  });
  return fault;
}

std::optional<Diagnostic> apply_gather_mask(const isa::VectorOp& op, CoreMemory& memory) {
  Byte* ub = memory.at(Space::Ub, 0);
  const Bytes capacity = memory.capacity(Space::Ub);
  const Bytes element = bytes_of(op.src_type);
  const std::int64_t room = (capacity - op.dst.offset) / element;
  std::optional<Diagnostic> overlap;
  const std::int64_t kept = for_each_kept_lane(op, ub, [&](std::int64_t place, Bytes from) {
    if (from >= op.dst.offset && from < op.dst.offset + place * element && !overlap)
      overlap = overwritten_source("GatherMask", from);
    if (place < room) copy_element(ub + op.dst.offset + place * element, ub + from, element);
  });
  memory.result(isa::ResultRegister::KeptLanes) = kept;
  if (kept <= room) return overlap;
  return Diagnostic{FaultKind::Bounds, fmt::format("GatherMask writes bytes {} to {} of UB, which has {} B",
                                                   op.dst.offset, op.dst.offset + kept * element - 1, capacity)};
}

}  // namespace npusim::effects
