#include "analysis/hazard/buffers.h"

#include <fmt/format.h>

#include "base/text.h"

namespace npusim::hazard {
namespace {

Bytes end_of(const isa::Allocation& allocation) { return allocation.offset + allocation.bytes; }

}  // namespace

void Buffers::begin_launch(const LaunchBegan& event) {
  for (const TensorInfo& tensor : event.tensors) tensors_[tensor.id] = tensor;
}

void Buffers::declare(CoreId core, const isa::Allocation& allocation) {
  const isa::Allocation* holder = holder_of(core, {.offset = allocation.offset, .space = allocation.space});
  if (allocation.bytes <= 0 || (holder != nullptr && end_of(*holder) >= end_of(allocation))) return;
  Allocations& known = cores_[core].spaces[index_of(allocation.space)];
  auto inside = known.lower_bound(allocation.offset);
  while (inside != known.end() && end_of(inside->second) <= end_of(allocation)) inside = known.erase(inside);
  known.emplace(allocation.offset, allocation);
}

void Buffers::release(CoreId core, std::int64_t last_issued) { cores_[core] = {.released_after = last_issued}; }

const isa::Allocation* Buffers::holder_of(CoreId core, const Address& address) const {
  const Allocations& known = cores_[core].spaces[index_of(address.space)];
  const auto after = known.upper_bound(address.offset);
  if (after == known.begin()) return nullptr;
  const isa::Allocation& candidate = std::prev(after)->second;
  return address.offset < end_of(candidate) ? &candidate : nullptr;
}

BufferId Buffers::id_of(CoreId core, const Address& address) const {
  if (address.space == Space::Gm) return {Space::Gm, address.tensor};
  const isa::Allocation* holder = holder_of(core, address);
  return {address.space, holder != nullptr ? holder->offset : -1};
}

std::string Buffers::name_of(CoreId core, const Address& address) const {
  if (address.space == Space::Gm) return "tensor " + in_quotes(tensors_.at(address.tensor).name);
  const isa::Allocation* holder = holder_of(core, address);
  if (holder == nullptr) return std::string(npusim::name_of(address.space));
  return fmt::format("the {} at {} offset {} (declared at {})", holder->label, npusim::name_of(address.space),
                     holder->offset, line_text(holder->source));
}

std::string Buffers::describe(CoreId core, const Address& address, Bytes bytes) const {
  const isa::Allocation* holder = holder_of(core, address);
  const Bytes first = address.offset - (holder != nullptr ? holder->offset : 0);
  return fmt::format("bytes {} to {} of {}", first, first + bytes - 1, name_of(core, address));
}

void Buffers::check_bounds(const Step& step, const Touches& touches, Findings& findings) const {
  if (step.id.sequence <= cores_[step.id.core].released_after) return;
  for (auto touch = touches.begin(); touch != touches.end();) {
    const Touch& first = *touch;
    Bytes end = 0;
    for (; touch != touches.end() && touch->operand == first.operand; ++touch)
      end = std::max(end, touch->pattern.end());
    const Address& begin = first.pattern.base;
    // The cube's feeds read whole fractals, and a transposition takes its blocks from anywhere.
    const bool may_straddle = (!first.writes && step.id.pipe == Pipe::Mte1) || step.name == "TransDataTo5HD";
    const isa::Allocation* holder = may_straddle ? nullptr : holder_of(step.id.core, begin);
    if (holder == nullptr || end <= round_up(end_of(*holder), block_bytes)) continue;
    findings.excuse(id_of(step.id.core, begin));
    findings.excuse(id_of(step.id.core, begin + (end - 1 - begin.offset)));
    findings.add({FaultKind::Bounds, begin.space, step.source, holder->source}, [&] {
      const bool pads = step.name == "DataCopyPad";
      return fmt::format("{} {} {}, which has {} B; {}give the buffer {} B, or move less (on {})", step.name,
                         first.writes ? "writes" : "reads", describe(step.id.core, begin, end - begin.offset),
                         holder->bytes, pads ? "each row takes whole blocks of 32 B in UB, so " : "",
                         end - holder->offset, npusim::name_of(step.id.core));
    });
  }
}

}  // namespace npusim::hazard
