#include "host/stream_order.h"

#include <algorithm>
#include <ranges>

namespace npusim::host {

void ExtentObserver::issued(const Issued& event) {
  const auto* op = std::get_if<isa::ScalarAccess>(&event.instruction.operation);
  if (op != nullptr) note({op->address, op->bytes}, op->is_write, false);
}

void ExtentObserver::executed(const Executed& event) {
  for (const isa::Access& access : event.footprint) note(access.pattern, access.writes, access.reads && access.writes);
}

void ExtentObserver::note(const isa::Pattern& pattern, bool writes, bool is_atomic) {
  if (pattern.base.space != Space::Gm) return;
  Extent& extent = extents.try_emplace({pattern.base.tensor, writes}, pattern.begin(), pattern.end()).first->second;
  extent = {std::min(extent.begin, pattern.begin()), std::max(extent.end, pattern.end()),
            extent.touched + (is_atomic ? 0 : pattern.bytes())};
}

std::vector<StreamOrder::Conflict> StreamOrder::add_work(Handle stream, std::uint64_t work, const Extents& extents,
                                                         const std::string& stack) {
  wait(stream, host);
  Clock& clock = clocks_[stream];
  clock[stream] = work;
  std::vector<Conflict> conflicts;
  for (const auto& [use, extent] : extents) {
    const auto [tensor, writes] = use;
    std::vector<Touch>& touches = running_[tensor];
    // One that this covers, on the same stream, can only conflict where this does.
    std::erase_if(touches, [&](const Touch& touch) {
      return touch.work <= clocks_[host][touch.stream] ||
             (touch.stream == stream && touch.writes == writes && extent.begin <= touch.extent.begin &&
              touch.extent.end <= extent.end);
    });
    for (const Touch& touch : touches) {
      if (touch.work <= clock[touch.stream] || (!writes && !touch.writes)) continue;
      if (touch.extent.end <= extent.begin || extent.end <= touch.extent.begin) continue;
      // A copy of part of a kernel's output rarely fits between its stores.
      const bool is_certain = stream == host || (extent.is_whole() && touch.extent.is_whole());
      conflicts.push_back({tensor, writes, touch.writes, is_certain, touch.stack});
    }
    touches.push_back({stream, work, writes, extent, stack});
  }
  return conflicts;
}

bool StreamOrder::add_launch(Handle stream) {
  Clock& clock = clocks_[stream];
  last_launches_[stream] = clock[stream];
  return std::ranges::any_of(last_launches_, [&](const auto& last) { return last.second > clock[last.first]; });
}

void StreamOrder::record(Handle event, Handle stream) { clocks_[event] = clocks_[stream]; }

void StreamOrder::wait(Handle waiter, Handle awaited) {
  Clock& clock = clocks_[waiter];
  for (const auto& [stream, work] : clocks_[awaited]) clock[stream] = std::max(clock[stream], work);
}

void StreamOrder::wait_for_all() {
  clocks_.try_emplace(host);
  for (const Handle each : std::views::keys(clocks_)) wait(host, each);
}

}  // namespace npusim::host
