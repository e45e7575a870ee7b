#include "analysis/timeline.h"

#include <utility>

namespace npusim {
namespace {

constexpr std::size_t max_looks = 10'000;

}  // namespace

Timeline::Timeline(const Machine& machine, SiteTable& sites, TraceScope scope, std::size_t max_slices)
    : machine_(machine), sites_(sites), scope_(std::move(scope)), room_(max_slices), cores_(core_count(machine)) {}

void Timeline::block_began(const BlockBegan& event) {
  Core& core = cores_[event.core.slot(machine_)];
  if (core.used) return;
  core.id = event.core;
  core.used = true;
  core.has_slices = scope_.has(event.core) && core_number(event.core) <= last_number_kept_;
}

void Timeline::issued(const Issued& event) {
  mark_busy(event.id, event.start, event.end);
  if (is_worth_drawing(event)) record(span_of(event));
}

void Timeline::executed(const Executed& event) {
  if (!is_set(event.instruction.operation)) mark_busy(event.id, event.start, event.done);
  bandwidth_.add(event, 0, std::numeric_limits<Cycles>::max());
  record(span_of(event));
}

void Timeline::mark_busy(const StepId& step, Cycles from, Cycles to) {
  Lane& lane = lane_of(step);
  from = std::max(from, lane.busy_until);
  if (to <= from) return;
  lane.busy.add_each_cycle(from, to);
  lane.busy_until = to;
}

void Timeline::record(const Span& span) {
  const isa::Operation& operation = span.instruction.operation;
  const Core& core = cores_[span.id.core.slot(machine_)];
  if (!core.has_slices || span.end == span.start || is_set(operation) || !scope_.has(span)) return;
  while (room_ == 0 && !is_full_) is_full_ = !make_room();
  if (!core.has_slices) return;
  Lane& lane = lane_of(span.id);
  if (is_full_) {
    lane.slices_until = std::min(lane.slices_until, span.start);
    return;
  }
  Look look{sites_.find(span.id, span.instruction), detail_of(operation), is_wait(operation)};
  if (looks_.size() >= max_looks && !looks_.contains(look)) look.detail.clear();
  lane.slices.push_back({span.start, span.end, span.done, &*looks_.insert(std::move(look)).first});
  --room_;
}

bool Timeline::make_room() {
  std::set<int> numbers;
  for (const Core& core : cores_)
    if (core.has_slices) numbers.insert(core_number(core.id));
  last_number_kept_ = *numbers.rbegin();
  if (numbers.size() == 1) return false;
  --last_number_kept_;
  for (Core& core : cores_) {
    if (core_number(core.id) <= last_number_kept_) continue;
    core.has_slices = false;
    for (Lane& lane : core.lanes) room_ += std::exchange(lane.slices, {}).size();
  }
  return true;
}

}  // namespace npusim
