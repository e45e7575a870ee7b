#pragma once

#include <string_view>

#include "sim/events/events.h"

namespace npusim {

class Observer {
 public:
  virtual ~Observer() = default;

  // False spares the model most of its events: no Issued, and no Executed for flags and barriers.
  // Vector and cube instructions may then come with an empty footprint.
  virtual bool wants_every_step() const { return true; }
  // Unless some observer does, plain C++ takes its time without being a step.
  virtual bool wants_scalar_work() const { return wants_every_step(); }

  virtual void launch_began(const LaunchBegan& /*event*/) {}
  virtual void block_began(const BlockBegan& /*event*/) {}
  virtual void allocated(CoreId /*core*/, const isa::Allocation& /*allocation*/) {}
  virtual void allocations_released(CoreId /*core*/) {}
  // Only if some observer wants scalar work.
  virtual void queue_called(CoreId /*core*/, const isa::QueueCall& /*call*/) {}
  // The kernel took a raw pointer into the memory, and its loads and stores will go unseen.
  virtual void exposed(CoreId /*core*/, Space /*space*/) {}
  virtual void issued(const Issued& /*event*/) {}
  virtual void executed(const Executed& /*event*/) {}
  // An illegal instruction, which the model has reported and dropped.
  virtual void rejected(CoreId /*core*/, const isa::Instruction& /*instruction*/) {}
  virtual void printed(CoreId /*core*/, std::string_view /*text*/) {}
  virtual void block_ended(const BlockEnded& /*event*/) {}
  virtual void launch_ended(const LaunchEnded& /*event*/) {}
  // A few times a second of host time, with the simulated time.
  virtual void progressed(Cycles /*time*/) {}
};

}  // namespace npusim
