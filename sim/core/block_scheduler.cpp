#include "sim/core/block_scheduler.h"

#include <algorithm>
#include <cmath>

#include "sim/config/timing.h"
#include "sim/memory/memory_system.h"

namespace npusim {
namespace {

std::vector<CoreId> cores_of_seat(const Launch& launch, std::int64_t seat) {
  const auto core = [](CoreKind kind, std::int64_t index) { return CoreId{kind, static_cast<std::uint16_t>(index)}; };
  if (!launch.cube) return {core(CoreKind::Vector, seat)};
  std::vector<CoreId> cores = {core(CoreKind::Cube, seat)};
  for (std::int64_t i = 0; launch.vector && i < launch.vectors_per_cube; ++i) {
    cores.push_back(core(CoreKind::Vector, 2 * seat + i));
  }
  return cores;
}

}  // namespace

BlockScheduler::BlockScheduler(const Machine& machine, const Launch& launch, Cycles first_dispatch)
    : blocks_(launch.blocks),
      dispatch_cycles_(machine.timing->launch.block_dispatch_ns * machine.clock_mhz / 1e3),
      block_start_cycles_(machine.timing->launch.block_start_ns * machine.clock_mhz / 1e3),
      dispatcher_free_at_(static_cast<double>(first_dispatch)) {
  const std::int64_t seats = std::min(blocks_, launch.cube ? machine.cube_cores : machine.vector_cores);
  for (std::int64_t seat = 0; seat < seats; ++seat) {
    cores_.push_back(cores_of_seat(launch, seat));
    seats_.emplace_back().assignment = dispatch(0);
  }
}

BlockScheduler::Assignment BlockScheduler::dispatch(Cycles seat_free_at) {
  dispatcher_free_at_ = std::max(dispatcher_free_at_, static_cast<double>(seat_free_at)) + dispatch_cycles_;
  return {dispatched_++, std::llround(dispatcher_free_at_ + block_start_cycles_)};
}

std::optional<BlockScheduler::Assignment> BlockScheduler::next(std::size_t index, const BlockEnded& ended) {
  if (ended.time > end_time_) {
    end_time_ = ended.time;
    last_step_ = ended.last;
  }
  if (blocks_ == std::ssize(seats_)) return std::nullopt;

  Seat& seat = seats_[index];
  if (ended.time >= seat.free_at) {
    seat.free_at = ended.time;
    seat.last = ended.last;
  }
  if (++seat.ended < cores_[index].size()) {
    sc_core::wait(seat.assigned);
    return seat.assignment;
  }
  seat.ended = 0;
  // Seats must ask in the order of simulated time, and this thread has run ahead of it.
  if (seat.free_at > current_cycle()) sc_core::wait(as_time(seat.free_at - current_cycle()));
  seat.assignment.reset();
  if (dispatched_ < blocks_) {
    seat.assignment = dispatch(seat.free_at);
    if (seat.last.sequence >= 0) seat.assignment->after = seat.last;
  }
  seat.assigned.notify();
  return seat.assignment;
}

}  // namespace npusim
