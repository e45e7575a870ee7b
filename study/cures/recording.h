#pragma once

// What a launch's kernel did, kept so that it can be run again without its code or its data.

#include <map>
#include <memory>
#include <tuple>
#include <variant>
#include <vector>

#include "sim/core/device.h"

namespace npusim::cures {

struct BuffersReleased {};
using KernelEvent = std::variant<isa::Instruction, isa::QueueCall, isa::Allocation, BuffersReleased>;

// One core's part of a block.
using PartId = std::tuple<CoreKind, std::int64_t, std::int64_t>;
inline PartId part_at(const isa::BlockPlace& place) { return {place.kind, place.block, place.sub_block}; }

struct Recording {
  Launch launch;
  std::vector<TensorId> tensors;
  std::unique_ptr<Device> device;  // as the launch found it

  // Loops and blocks repeat themselves, so a part is a list of places in one table.
  std::vector<KernelEvent> events;
  std::vector<std::int64_t> counts;  // of each event, in all parts
  std::map<PartId, std::vector<std::uint32_t>> parts;
  std::vector<std::shared_ptr<const isa::VectorProgram>> functions;  // what its instructions point at
  std::int64_t steps = 0;
  std::size_t size = 0;  // of the table, with the functions' own instructions

  Cycles cycles = 0;
  // Later launches of the kernel on the same tensors are not recorded, only summed with it.
  std::int64_t alike_launches = 0;
  Cycles alike_cycles = 0;

  // Calls visit(instruction, operation, count) for each distinct instruction of this type.
  template <class Op, class Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = 0; i < events.size(); ++i) {
      const auto* instruction = std::get_if<isa::Instruction>(&events[i]);
      const Op* op = instruction != nullptr ? std::get_if<Op>(&instruction->operation) : nullptr;
      if (op != nullptr) visit(*instruction, *op, counts[i]);
    }
  }
};

// Records launches within a bound on memory. It leaves out one that outgrows the bound, stops unfinished, or polls
// memory, since another timing would make it poll otherwise.
class Recorder : public Observer {
 public:
  std::vector<const Recording*> recordings() const;
  // Which launch was left out, and why; empty if none was.
  const std::string& omission() const { return omission_; }

  void launch_began(const LaunchBegan& event) override;
  void block_began(const BlockBegan& event) override;
  void allocated(CoreId core, const isa::Allocation& allocation) override;
  void allocations_released(CoreId core) override;
  void queue_called(CoreId core, const isa::QueueCall& call) override;
  void issued(const Issued& event) override;
  void block_ended(const BlockEnded& event) override;
  void launch_ended(const LaunchEnded& event) override;

 private:
  struct Core {
    std::vector<std::uint32_t>* part = nullptr;
    SourceLine last_gm_store;
  };

  void add(CoreId core, const KernelEvent& event);
  void abandon(std::string_view reason);

  std::map<std::string, Recording> recordings_;  // by kernel, blocks and tensors; an abandoned one has no device
  Recording* alike_ = nullptr;                   // the one that the running launch counts for
  Recording* open_ = nullptr;                    // the same, while it is being recorded
  std::string omission_;
  const Machine* machine_ = nullptr;
  Cycles launch_start_ = 0;
  std::vector<Core> cores_;
  std::vector<std::uint32_t> recent_;  // places in the open table, by hash
  std::int64_t steps_ = 0;             // of all that are kept
  std::size_t size_ = 0;
};

}  // namespace npusim::cures
