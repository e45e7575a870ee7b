#include "analysis/statistics.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "sim/isa/calls.h"
#include "sim/isa/paths.h"
#include "sim/isa/vector_lanes.h"
#include "sim/units/cost.h"

namespace npusim {
namespace {

void add(Activity& activity, const Traffic& traffic) {
  activity.paths[index_of(traffic.path)].bytes += traffic.bytes;
  activity.paths[index_of(traffic.path)].padded_bytes += traffic.padded_bytes;
  const bool loads = isa::row_of(traffic.path).from == Space::Gm;
  (loads ? activity.l2_read_hit_bytes : activity.l2_write_hit_bytes) += traffic.l2_hit_bytes;
  (loads ? activity.l2_read_miss_bytes : activity.l2_write_miss_bytes) += traffic.l2_miss_bytes;
  activity.l2_claim_bytes += traffic.l2_claim_bytes;
  activity.hbm_read_bytes += traffic.hbm_read_bytes;
  activity.hbm_write_bytes += traffic.hbm_write_bytes;
}

// Buffers may overlap, as when a kernel lays two views over one region.
template <class Buffers>
Bytes covered_bytes(const Buffers& buffers, Space space) {
  std::vector<std::pair<Bytes, Bytes>> spans;
  for (const auto& buffer : buffers) {
    if (buffer.space == space) spans.emplace_back(buffer.offset, buffer.offset + buffer.bytes);
  }
  std::ranges::sort(spans);
  Bytes covered = 0;
  Bytes reached = 0;
  for (const auto& [begin, end] : spans) {
    covered += std::max<Bytes>(0, end - std::max(begin, reached));
    reached = std::max(reached, end);
  }
  return covered;
}

BufferUse use_of(const BufferUse& buffer) { return buffer; }
BufferUse use_of(const isa::Allocation& allocation) {
  return {allocation.space,
          allocation.offset,
          allocation.bytes,
          allocation.label,
          Location::of(allocation.source),
          std::string(isa::calls_of(allocation.source).variable)};
}

template <class Buffers>
void keep_fuller(std::vector<BufferUse>& kept, const Buffers& buffers) {
  for (std::size_t index = 0; index < space_count; ++index) {
    const auto space = static_cast<Space>(index);
    if (covered_bytes(buffers, space) <= covered_bytes(kept, space)) continue;
    std::erase_if(kept, [&](const BufferUse& buffer) { return buffer.space == space; });
    for (const auto& buffer : buffers) {
      if (buffer.space == space) kept.push_back(use_of(buffer));
    }
  }
}

}  // namespace

Activity& Activity::operator+=(const Activity& other) {
  active_cycles += other.active_cycles;
  instructions += other.instructions;
  for (std::size_t pipe = 0; pipe < pipe_count; ++pipe) {
    busy_cycles[pipe] += other.busy_cycles[pipe];
    work_instructions[pipe] += other.work_instructions[pipe];
    losses[pipe] += other.losses[pipe];
  }
  for (std::size_t path = 0; path < path_count; ++path) {
    paths[path].bytes += other.paths[path].bytes;
    paths[path].padded_bytes += other.paths[path].padded_bytes;
  }
  l2_read_hit_bytes += other.l2_read_hit_bytes;
  l2_read_miss_bytes += other.l2_read_miss_bytes;
  l2_write_hit_bytes += other.l2_write_hit_bytes;
  l2_write_miss_bytes += other.l2_write_miss_bytes;
  l2_claim_bytes += other.l2_claim_bytes;
  hbm_read_bytes += other.hbm_read_bytes;
  hbm_write_bytes += other.hbm_write_bytes;
  cube_flops += other.cube_flops;
  cube_steps += other.cube_steps;
  hf32_steps += other.hf32_steps;
  vector_lanes += other.vector_lanes;
  return *this;
}

double Activity::l2_hit_rate() const {
  const Bytes read = l2_read_hit_bytes + l2_read_miss_bytes;
  return read > 0 ? static_cast<double>(l2_read_hit_bytes) / static_cast<double>(read) : 0;
}

Activity Statistics::total() const {
  Activity sum;
  for (const CoreActivity& core : cores) sum += core.activity;
  return sum;
}

std::int64_t Statistics::cores_used(CoreKind kind) const {
  return std::ranges::count(cores, kind, [](const CoreActivity& core) { return core.core.kind; });
}

double Statistics::mean_busy_cycles(CoreKind kind, Pipe pipe) const {
  Cycles busy = 0;
  for (const CoreActivity& core : cores) busy += core.core.kind == kind ? core.activity.busy_cycles[index_of(pipe)] : 0;
  return static_cast<double>(busy) / static_cast<double>(std::max<std::int64_t>(1, cores_used(kind)));
}

Bytes Statistics::allocated_bytes(Space space) const { return covered_bytes(buffers, space); }

void Statistics::append(const Statistics& later) {
  cycles += later.cycles;
  overhead_cycles += later.overhead_cycles;
  const auto order = [](const CoreActivity& core) { return std::tuple(core.core.kind, core.core.index); };
  for (const CoreActivity& core : later.cores) {
    auto place = std::ranges::lower_bound(cores, order(core), {}, order);
    if (place == cores.end() || place->core != core.core) place = cores.insert(place, {core.core, {}});
    place->activity += core.activity;
  }
  keep_fuller(buffers, later.buffers);
}

void StatisticsObserver::launch_began(const LaunchBegan& event) {
  machine_ = &event.machine;
  launch_start_ = event.time;
  first_block_start_ = std::numeric_limits<Cycles>::max();
  last_block_end_ = 0;
  tallies_.assign(core_count(*machine_), {});
  launch_ = {};
}

void StatisticsObserver::block_began(const BlockBegan& event) {
  Tally& tally = tallies_[event.core.slot(*machine_)];
  tally.totals.core = event.core;
  tally.used = true;
  tally.block_start = event.time;
  first_block_start_ = std::min(first_block_start_, event.time);
}

void StatisticsObserver::allocated(CoreId core, const isa::Allocation& allocation) {
  // A kernel may name one fixed region again on every turn of a loop.
  constexpr std::size_t max_allocations = 256;
  std::vector<isa::Allocation>& allocations = tallies_[core.slot(*machine_)].allocations;
  const bool is_known = std::ranges::any_of(allocations, [&](const isa::Allocation& known) {
    return known.space == allocation.space && known.offset == allocation.offset && known.bytes >= allocation.bytes;
  });
  if (is_known) return;
  if (allocations.size() < max_allocations) return allocations.push_back(allocation);
  // Past the limit it counts as part of the one that it continues.
  const auto before = std::ranges::find_if(allocations, [&](const isa::Allocation& known) {
    return known.space == allocation.space && known.offset + known.bytes == allocation.offset;
  });
  if (before != allocations.end()) before->bytes += allocation.bytes;
}

void StatisticsObserver::allocations_released(CoreId core) {
  std::vector<isa::Allocation>& allocations = tallies_[core.slot(*machine_)].allocations;
  keep_fuller(launch_.buffers, allocations);
  allocations.clear();
}

void StatisticsObserver::executed(const Executed& event) {
  Tally& tally = tallies_[event.id.core.slot(*machine_)];
  Activity& activity = tally.totals.activity;
  const std::size_t pipe = index_of(event.id.pipe);
  Cycles& busy_until = tally.busy_until[pipe];
  activity.busy_cycles[pipe] += std::max<Cycles>(0, event.done - std::max(event.start, busy_until));
  busy_until = std::max(busy_until, event.done);
  ++activity.work_instructions[pipe];
  activity.losses[pipe] += event.losses;
  if (event.traffic) {
    add(activity, *event.traffic);
  } else if (const auto* vector = std::get_if<isa::VectorOp>(&event.instruction.operation)) {
    activity.vector_lanes += static_cast<double>(isa::active_lanes(*vector));
  } else if (const auto* mmad = std::get_if<isa::Mmad>(&event.instruction.operation)) {
    activity.cube_flops += 2.0 * mmad->m * mmad->n * mmad->k;
    activity.cube_steps += steps_of(*mmad);
    if (mmad->hf32 && mmad->type == DType::Fp32) activity.hf32_steps += steps_of(*mmad);
  }
}

void StatisticsObserver::block_ended(const BlockEnded& event) {
  Tally& tally = tallies_[event.core.slot(*machine_)];
  Activity& activity = tally.totals.activity;
  activity.active_cycles += event.time - tally.block_start;
  activity.instructions += event.instructions;
  activity.busy_cycles[index_of(Pipe::Scalar)] += event.scalar_busy;
  last_block_end_ = std::max(last_block_end_, event.time);
  allocations_released(event.core);
}

void StatisticsObserver::launch_ended(const LaunchEnded& event) {
  Statistics& statistics = launch_;
  statistics.cycles = event.time - launch_start_;
  statistics.overhead_cycles = statistics.cycles - std::max<Cycles>(0, last_block_end_ - first_block_start_);
  for (const Tally& tally : tallies_) {
    if (tally.used) statistics.cores.push_back(tally.totals);
  }
}

}  // namespace npusim
