#include "analysis/hazard/buffers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "sim/isa/calls.h"

namespace npusim::hazard {
namespace {

Bytes end_of(const isa::Allocation& allocation) { return allocation.offset + allocation.bytes; }

const isa::Allocation* find_holder(const std::map<Bytes, isa::Allocation>& known, Bytes offset) {
  const auto after = known.upper_bound(offset);
  if (after == known.begin()) return nullptr;
  const isa::Allocation& candidate = std::prev(after)->second;
  return offset < end_of(candidate) ? &candidate : nullptr;
}

std::string text_of(const isa::Allocation& allocation) {
  const std::string_view variable = isa::calls_of(allocation.source).variable;
  return fmt::format("the {} at {} offset {} ({}{}declared at {})", allocation.label, name_of(allocation.space),
                     allocation.offset, variable, variable.empty() ? "" : ", ", line_text(allocation.source));
}

}  // namespace

void Buffers::declare(CoreId core, const isa::Allocation& allocation, Findings& findings) {
  Allocations& known = cores_[core].layouts.rbegin()->second[index_of(allocation.space)];
  const isa::Allocation* holder = find_holder(known, allocation.offset);
  if (allocation.bytes <= 0) return;
  if (holder != nullptr && holder->offset == allocation.offset && holder->bytes == allocation.bytes) return;
  auto inside = known.lower_bound(allocation.offset);
  if (holder != nullptr || (inside != known.end() && inside->first < end_of(allocation)))
    findings.state_limit("where buffers overlap, an access may run on to the end of any of them", allocation.source);
  if (holder != nullptr && end_of(*holder) >= end_of(allocation)) return;
  while (inside != known.end() && end_of(inside->second) <= end_of(allocation)) inside = known.erase(inside);
  known.emplace(allocation.offset, allocation);
}

void Buffers::release(const StepId& next) { cores_[next.core].layouts[next.sequence] = {}; }

const isa::Allocation* Buffers::holder_of(const StepId& user, const Address& address) const {
  if (address.space == Space::Gm) return nullptr;
  const Layout& layout = std::prev(cores_[user.core].layouts.upper_bound(user.sequence))->second;
  return find_holder(layout[index_of(address.space)], address.offset);
}

BufferId Buffers::id_of(const StepId& user, const Address& address) const {
  if (address.space == Space::Gm) return {Space::Gm, address.tensor};
  const isa::Allocation* holder = holder_of(user, address);
  return {address.space, holder != nullptr ? holder->offset : -1};
}

std::optional<Bytes> Buffers::end_of_holder(const StepId& user, const Address& address) const {
  const isa::Allocation* holder = holder_of(user, address);
  return holder != nullptr ? std::optional(end_of(*holder)) : std::nullopt;
}

std::string Buffers::name_of(const StepId& user, const Address& address) const {
  if (address.space == Space::Gm) return "tensor " + in_quotes(memory_.name(address.tensor));
  const isa::Allocation* holder = holder_of(user, address);
  return holder != nullptr ? text_of(*holder) : std::string(npusim::name_of(address.space));
}

std::string Buffers::describe(const StepId& user, const Address& address, Bytes bytes) const {
  const isa::Allocation* holder = holder_of(user, address);
  const Bytes first = address.offset - (holder != nullptr ? holder->offset : 0);
  return fmt::format("bytes {} to {} of {}", first, first + bytes - 1, name_of(user, address));
}

void Buffers::check_bounds(const Step& step, const Touches& touches, Findings& findings) const {
  for (auto touch = touches.begin(); touch != touches.end();) {
    const Touch& first = *touch;
    Bytes end = 0;
    for (; touch != touches.end() && touch->operand == first.operand; ++touch)
      end = std::max(end, touch->pattern.end());
    // Definedness judges the cube's feeds, and a transposition takes its blocks from anywhere.
    if ((!first.writes && step.id.pipe == Pipe::Mte1) || step.name == "TransDataTo5HD") continue;
    const isa::Allocation* holder = holder_of(step.id, first.pattern.base + -first.lead);
    // The shortest copy that widens a bias writes four blocks.
    const bool widens = first.writes && first.pattern.base.space == Space::Bt &&
                        first.pattern.run_bytes > touches.back().pattern.run_bytes;
    const Bytes slack = widens ? 4 * block_bytes : 0;
    if (holder != nullptr && end > std::max(round_up(end_of(*holder), block_bytes), holder->offset + slack)) {
      report_overrun(step, first, end, *holder, findings);
    }
  }
}

void Buffers::report_overrun(const Step& step, const Touch& first, Bytes end, const isa::Allocation& holder,
                             Findings& findings) const {
  findings.excuse({holder.space, holder.offset});
  findings.excuse(id_of(step.id, {.offset = end - 1, .space = holder.space}));
  findings.add({FaultKind::Bounds, holder.space, step.source, holder.source}, [&] {
    const bool pads = step.name == "DataCopyPad";
    return fmt::format("{} {} bytes {} to {} of {}, which has {} B; {}give the buffer {} B, or use fewer (on {})",
                       step.name, first.writes ? "writes" : "reads", first.pattern.begin() - holder.offset,
                       end - 1 - holder.offset, text_of(holder), holder.bytes,
                       pads ? "each row takes whole blocks of 32 B in UB, so " : "", end - holder.offset,
                       npusim::name_of(step.id.core));
  });
}

}  // namespace npusim::hazard
