#include "analysis/hazard/function_reaches.h"

#include <algorithm>

namespace npusim::hazard {
namespace {

using enum isa::RegisterCode;
using isa::RegisterOp;
using Extent = FunctionReaches::Extent;

constexpr Bytes half = repeat_bytes / 2;
constexpr Extent whole = {0, repeat_bytes};

bool is_empty(Extent extent) { return extent.begin >= extent.end; }
Extent common(Extent a, Extent b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }
Extent around(Extent a, Extent b) {
  if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}
Extent shifted(Extent extent, Bytes by) { return {extent.begin + by, extent.end + by}; }
// Where units of `from` bytes become units of `to`.
Extent scaled(Extent extent, Bytes from, Bytes to) {
  return is_empty(extent) ? Extent() : Extent{extent.begin / from * to, ceil_div(extent.end, from) * to};
}

Extent enabled_by(const std::uint8_t* mask, Bytes width) {
  Extent on = whole;
  while (on.begin < on.end && mask[on.begin] == 0) ++on.begin;
  while (on.begin < on.end && mask[on.end - 1] == 0) --on.end;
  return scaled(on, width, width);
}

Bytes widest_lane(const RegisterOp& op) {
  return op.code == Cast ? effects::CastGroups(op).bytes : bytes_of(op.code < Load ? op.source_type : op.type);
}

// What an instruction needs of each source, given what is needed of its results and what its mask enables.
std::array<Extent, 4> needs_of(const RegisterOp& op, Extent first, Extent second, Extent on) {
  const Bytes width = bytes_of(op.type);
  if (is_store(op.timing)) {
    if (op.sources[isa::mask_source] != 0) return {on, on, {}, whole};
    const Extent stored = op.mode == 0 ? Extent{0, op.bytes} : whole;
    return {stored, stored};
  }
  if (is_empty(first) && is_empty(second)) return {};
  const Extent lanes = scaled(around(first, second), widest_lane(op), widest_lane(op));
  const Extent used = common(lanes, on);
  if (op.code < Sum || op.code == Gather) return {used, used, used, lanes};
  switch (op.code) {
    case Select:
      return {used, lanes, {}, lanes};
    case Broadcast:
      return {Extent{0, width}, {}, {}, lanes};
    case Interleave: {
      const Extent from = around(scaled(first, 2 * width, width), shifted(scaled(second, 2 * width, width), half));
      return {from, from};
    }
    case Deinterleave: {
      const Extent from = scaled(lanes, width, 2 * width);
      return {common(from, whole), common(shifted(from, -repeat_bytes), whole)};
    }
    case Pack:
      return {scaled(common(shifted(first, -op.mode * half), {0, half}), width, 2 * width)};
    case Unpack:
      return {shifted(scaled(first, width, width / 2), op.mode * half)};
    case BitsToMask:
      return {shifted(scaled(first, 8 * width, op.mode), static_cast<Bytes>(op.scalar))};
    default:
      return {on, whole, whole, whole};
  }
}

// From the start of what a Load reads.
Extent loaded_for(const RegisterOp& op, Extent needed) {
  const Bytes width = bytes_of(op.type);
  const Bytes element = bytes_of(op.source_type);
  switch (static_cast<isa::Spread>(op.mode)) {
    case isa::Spread::Plain:
      return scaled(needed, width, element);
    case isa::Spread::Repeated:
      return scaled(needed, repeat_bytes * element / op.bytes, element);
    case isa::Spread::Interleaved:
      return scaled(needed, width, 2 * width);
    case isa::Spread::Block:
      break;
  }
  return needed.end <= block_bytes ? needed : whole;
}

}  // namespace

void FunctionReaches::begin() {
  reaches_.clear();
  enabled_.clear();
}

std::span<const Reach> FunctionReaches::add(const RegisterOp& op, const effects::Operands& operands,
                                            const effects::FunctionState& state) {
  const auto index = static_cast<std::uint32_t>(enabled_.size());
  enabled_.push_back(enabled_by(operands.mask, widest_lane(op)));
  const std::size_t first = reaches_.size();
  const auto reach = [&](Bytes address, Bytes bytes) {
    if (bytes == 0 || address >= std::ssize(state.ub)) return;
    const Bytes end = std::min(address + bytes, std::ssize(state.ub));
    if (reaches_.size() == first || reaches_.back().run.end != address) reaches_.push_back({index, {address, end}});
    reaches_.back().run.end = end;
  };
  const Bytes width = bytes_of(op.type);
  const Bytes element = bytes_of(op.source_type);
  const auto each_lane = [&](auto address_of) {
    for (Bytes byte = 0, lane = 0; byte < repeat_bytes; byte += width, ++lane) {
      if (operands.is_on(byte)) reach(address_of(byte, lane), element);
    }
  };
  if (op.code == Load || (op.code == Store && op.sources[isa::mask_source] == 0)) {
    reach(op.address, op.bytes);
  } else if (op.code == Store) {
    each_lane([&](Bytes /*byte*/, Bytes lane) { return op.address + lane * element; });
  } else if (op.code == LoadBlocks || op.code == StoreBlocks) {
    each_lane([&](Bytes byte, Bytes /*lane*/) {
      return op.address + (byte - byte % block_bytes) * op.block_stride + byte % block_bytes;
    });
  } else if (op.code == Gather || op.code == Scatter) {
    each_lane([&](Bytes byte, Bytes /*lane*/) { return effects::indexed_address(op, operands.b, byte); });
  } else if (op.code == GatherBlocks) {
    for (Bytes byte = 0; byte < 4 * blocks_per_repeat; byte += 4) {
      if (operands.is_on(byte)) reach(effects::indexed_address(op, operands.b, byte), block_bytes);
    }
  } else if (op.code == StoreUnaligned || op.code == StoreTail) {
    const isa::UbRun run = effects::unaligned_run(op, operands.b, state);
    reach(run.begin, run.end - run.begin);
  }
  return std::span(reaches_).subspan(first);
}

void FunctionReaches::trim_loads(const isa::VectorProgram& program) {
  needed_.assign(program.values + 1, {});
  for (std::size_t i = program.ops.size(); i-- > 0;) {
    const RegisterOp& op = program.ops[i];
    const std::array<Extent, 4> needs = needs_of(op, needed_[op.results[0]], needed_[op.results[1]], enabled_[i]);
    for (std::size_t source = 0; source < needs.size(); ++source) {
      if (const isa::Value value = op.sources[source]; value != 0)
        needed_[value] = around(needed_[value], needs[source]);
    }
  }
  for (Reach& reach : reaches_) {
    const RegisterOp& op = program.ops[reach.op];
    if (!is_load(op.timing)) continue;
    const Extent needed = around(needed_[op.results[0]], needed_[op.results[1]]);
    if (op.code != Load && !is_empty(needed)) continue;
    const Extent kept = is_empty(needed) ? Extent() : shifted(loaded_for(op, needed), op.address);
    reach.run = {std::max(reach.run.begin, kept.begin), std::min(reach.run.end, kept.end)};
  }
}

}  // namespace npusim::hazard
