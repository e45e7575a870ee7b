#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/events/observer.h"

namespace npusim {

struct PathTotals {
  Bytes bytes = 0;
  Bytes padded_bytes = 0;

  bool operator==(const PathTotals&) const = default;
};

// What one core did, or several together.
struct Activity {
  Cycles active_cycles = 0;  // from the start to the end of each block
  std::int64_t instructions = 0;
  // A pipe is busy while any of its instructions is under way, latency included, as the vendor's profiler counts.
  std::array<Cycles, pipe_count> busy_cycles{};
  std::array<std::int64_t, pipe_count> work_instructions{};  // flags and barriers aside
  std::array<Losses, pipe_count> losses{};
  std::array<PathTotals, path_count> paths{};
  Bytes l2_read_hit_bytes = 0;
  Bytes l2_read_miss_bytes = 0;
  Bytes l2_write_hit_bytes = 0;
  Bytes l2_write_miss_bytes = 0;
  Bytes l2_claim_bytes = 0;
  Bytes hbm_read_bytes = 0;
  Bytes hbm_write_bytes = 0;
  double cube_flops = 0;        // two for each multiply-add that an Mmad was asked for
  std::int64_t cube_steps = 0;  // pairs of fractals multiplied
  std::int64_t hf32_steps = 0;  // of those
  double vector_lanes = 0;      // unmasked lanes

  Activity& operator+=(const Activity& other);
  double l2_hit_rate() const;  // of the bytes read
  bool operator==(const Activity&) const = default;
};

struct CoreActivity {
  CoreId core;
  Activity activity;

  bool operator==(const CoreActivity&) const = default;
};

struct BufferUse {
  Space space = Space::Ub;
  Bytes offset = 0;
  Bytes bytes = 0;
  std::string label;
  Location location;
  std::string name;  // of the kernel's variable; empty if unknown

  bool operator==(const BufferUse&) const = default;
};

// Of one launch, or of several in a row.
struct Statistics {
  Cycles cycles = 0;
  Cycles overhead_cycles = 0;       // before the first block starts and after the last one ends
  std::vector<CoreActivity> cores;  // those that ran a block: cube cores first, each kind by index
  std::vector<BufferUse> buffers;   // for each memory, the allocations of the block that filled it most

  Activity total() const;
  std::int64_t cores_used(CoreKind kind) const;
  double mean_busy_cycles(CoreKind kind, Pipe pipe) const;  // over the cores used
  Bytes allocated_bytes(Space space) const;
  // Adds a launch that ran after this one.
  void append(const Statistics& later);
  bool operator==(const Statistics&) const = default;
};

class StatisticsObserver : public Observer {
 public:
  const Statistics& last_launch() const { return launch_; }

  bool wants_every_step() const override { return false; }
  void launch_began(const LaunchBegan& event) override;
  void block_began(const BlockBegan& event) override;
  void allocated(CoreId core, const isa::Allocation& allocation) override;
  void allocations_released(CoreId core) override;
  void executed(const Executed& event) override;
  void block_ended(const BlockEnded& event) override;
  void launch_ended(const LaunchEnded& event) override;

 private:
  struct Tally {
    CoreActivity totals;
    bool used = false;
    Cycles block_start = 0;
    std::array<Cycles, pipe_count> busy_until{};
    std::vector<isa::Allocation> allocations;
  };

  const Machine* machine_ = nullptr;
  Cycles launch_start_ = 0;
  Cycles first_block_start_ = 0;
  Cycles last_block_end_ = 0;
  std::vector<Tally> tallies_;
  Statistics launch_;
};

}  // namespace npusim
