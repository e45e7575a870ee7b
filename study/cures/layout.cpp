#include "study/cures/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/calls.h"

namespace npusim::cures {

std::string Layout::Buffer::name() const {
  const std::string_view variable = isa::calls_of(source).variable;
  return variable.empty() ? fmt::format("the {} of line {}", label, source.line) : std::string(variable);
}

Layout::Layout(const Recording& recording) : machine_(recording.device->machine()) {
  std::map<Extent, Buffer> distinct;
  for (const KernelEvent& event : recording.events) {
    const auto* allocation = std::get_if<isa::Allocation>(&event);
    if (allocation == nullptr || allocation->bytes == 0) continue;
    const Extent extent{allocation->space, allocation->offset, allocation->bytes};
    distinct.try_emplace(extent, Buffer{extent, allocation->source, allocation->label});
  }
  for (const auto& [extent, buffer] : distinct) {
    const Extent* last = buffers_.empty() ? nullptr : &buffers_.back().extent;
    if (last != nullptr && last->space == extent.space && last->end() > extent.offset) tangled_.insert(extent.space);
    buffers_.push_back(buffer);
  }
  std::erase_if(buffers_, [&](const Buffer& buffer) { return tangled_.contains(buffer.extent.space); });

  ub_room_ = machine_.ub_bytes;
  for (const KernelEvent& event : recording.events) {
    const auto* instruction = std::get_if<isa::Instruction>(&event);
    if (instruction == nullptr) continue;
    for (const isa::Access& access : isa::footprint_of(instruction->operation)) {
      if (access.pattern.base.space == Space::Ub && access.pattern.end() > machine_.ub_bytes - reserved_ub_bytes)
        ub_room_ = machine_.ub_bytes - reserved_ub_bytes;
    }
  }
}

const Layout::Buffer* Layout::holder_of(Space space, Bytes offset) const {
  const auto found = std::ranges::find_if(buffers_, [&](const Buffer& buffer) {
    return buffer.extent.space == space && offset >= buffer.extent.offset && offset < buffer.extent.end();
  });
  return found != buffers_.end() ? &*found : nullptr;
}

bool Layout::has_room_for(const Edits& edits) const {
  std::array<Bytes, space_count> needed{};
  for (const Buffer& buffer : buffers_) needed[index_of(buffer.extent.space)] = buffer.extent.end();
  for (const auto* additions : {&edits.gaps, &edits.doubled}) {
    for (const Extent& added : *additions) {
      const Bytes end = needed[index_of(added.space)] += added.bytes;
      if (end > (added.space == Space::Ub ? ub_room_ : isa::capacity_of(machine_, added.space))) return false;
    }
  }
  return true;
}

}  // namespace npusim::cures
