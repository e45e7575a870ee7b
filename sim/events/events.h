#pragma once

// What the model tells its observers. Times are cycles since the run began, and go on across launches.
//
// Cores and pipes run ahead of each other, so events do not arrive in time order. They do arrive in causal order:
// each pipe's in program order, an instruction's Issued before its Executed, and every step after the steps that it
// waited for.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/config/machine.h"
#include "sim/isa/core.h"
#include "sim/isa/diagnostic.h"
#include "sim/isa/footprint.h"
#include "sim/isa/launch.h"

namespace npusim {

class Device;

inline std::size_t core_count(const Machine& machine) {
  return static_cast<std::size_t>(machine.cube_cores + machine.vector_cores);
}

struct CoreId {
  CoreKind kind = CoreKind::Vector;
  std::uint16_t index = 0;  // within its kind; cube core n sits with vector cores 2n and 2n + 1

  bool operator==(const CoreId&) const = default;
  // Position in a table of core_count(machine) entries.
  std::size_t slot(const Machine& machine) const {
    return kind == CoreKind::Cube ? index : static_cast<std::size_t>(machine.cube_cores) + index;
  }
};

// The core that has the memory which `core` reaches at this address: itself, or another of its block.
constexpr CoreId holder_of(CoreId core, const Address& address) {
  const CoreKind kind = address.space == Space::Ub ? CoreKind::Vector : CoreKind::Cube;
  if (address.space == Space::Gm || kind == core.kind) return core;
  return {kind,
          static_cast<std::uint16_t>(kind == CoreKind::Cube ? core.index / 2 : 2 * core.index + address.sub_block)};
}

std::string name_of(CoreId core);                       // "cube core 3"
std::string_view pipe_label(CoreKind kind, Pipe pipe);  // "aic_mte2"; empty if that kind of core lacks the pipe

// One step of one instruction: its issue (pipe is Scalar) or its execution on another pipe.
struct StepId {
  CoreId core;
  Pipe pipe = Pipe::Scalar;
  std::int64_t sequence = -1;  // the instruction's place in its core's program order within the launch

  bool operator==(const StepId&) const = default;
};

// Why a step started when it did and no earlier.
enum class Cause : std::uint8_t {
  Launch,     // the first step of a block; `after` is unset
  InOrder,    // the pipe's previous step held it
  Issue,      // the pipe stood empty until the scalar unit issued this instruction
  QueueFull,  // `after` left the full queue
  Flag,       // `after` is the set, or the unlock of a mutex
  Drain,      // a barrier or a set waited for `after` to complete
  AutoSync,   // the compiler's implied barrier or flag waited for `after`
  UnitFlag,   // `after` is the Mmad or Fixpipe that hands L0C over
  CrossCore,  // `after` is the last of the sets that release this wait
};

// Following `after` from the last step of a launch gives the critical path. `after` never starts later than the step.
struct Dependency {
  Cause cause = Cause::Launch;
  StepId after;
};

// The scalar unit's step. It stalled over [reached, start) and was busy over [start, end).
// Instructions that it runs itself (see isa::pipe_of) have no Executed.
struct Issued {
  const isa::Instruction& instruction;
  StepId id;
  Dependency dependency;
  Cycles reached;
  Cycles start;
  Cycles end;
  // For a WaitFlag its set; for a CrossCoreWait all the sets that release it. Given even if it did not stall.
  std::span<const StepId> signals;
};

struct Traffic {
  Path path = Path::UbToUb;
  Bytes bytes = 0;         // as asked for
  Bytes padded_bytes = 0;  // with the filler up to blocks, fractals and GM sectors
  // GM paths only. Hits and misses are shares of `bytes`.
  Bytes l2_hit_bytes = 0;
  Bytes l2_miss_bytes = 0;
  Bytes l2_claim_bytes = 0;  // the bytes of whole-line reads that would take L2 as long
  Bytes hbm_read_bytes = 0;
  Bytes hbm_write_bytes = 0;  // stores that bypass L2, and dirty lines that this transfer evicted
};

// The parts of an instruction's occupancy that a better layout or a quieter chip would not have spent.
struct Losses {
  Cycles bank_conflicts = 0;
  Cycles short_bursts = 0;  // short or misaligned
  Cycles padding = 0;       // masked lanes, partial fractals
  Cycles contention = 0;    // sharing L2 and HBM with other transfers

  Losses& operator+=(const Losses& more) {
    bank_conflicts += more.bank_conflicts;
    short_bursts += more.short_bursts;
    padding += more.padding;
    contention += more.contention;
    return *this;
  }
  bool operator==(const Losses&) const = default;
};

// A pipe's step. It holds the pipe over [start, end) and is complete at `done`. A wait or barrier starts when it is
// released; a set starts when earlier work has drained and is seen at `done`, without holding the pipe.
struct Executed {
  const isa::Instruction& instruction;
  const isa::Footprint& footprint;
  StepId id;
  Dependency dependency;
  Cycles reached;  // when it was both issued and at the head of a free pipe
  Cycles start;
  Cycles end;
  Cycles done;
  std::optional<Traffic> traffic;
  Losses losses;
  // For a WaitFlag its set; under the unit flag the steps that hand L0C over. Given even if it did not stall.
  std::span<const StepId> signals;
};

struct TensorInfo {
  TensorId id = 0;
  std::string name;
  Bytes bytes = 0;
};

struct LaunchBegan {
  const Machine& machine;
  const Launch& launch;
  std::span<const TensorInfo> tensors;  // in argument order
  Cycles time;
  const Device& device;  // as the launch finds it
};

// One core begins its part of a block. With waves a core runs several, and its pipes drain between them.
struct BlockBegan {
  CoreId core;
  isa::BlockPlace place;
  Cycles time;
  std::optional<StepId> after;       // the last step of the block that held the core, if that was what it waited for
  std::span<const std::uint8_t> ub;  // a vector core's, for as long as the launch lasts, if all data is computed
};

struct BlockEnded {
  CoreId core;
  Cycles time;
  StepId last;  // the step that completed last; its sequence is -1 if the block issued nothing
  std::int64_t instructions;
  Cycles scalar_busy;
};

struct LaunchEnded {
  Cycles time;     // with the completion report
  StepId last;     // of the block that ended last
  bool completed;  // false after a deadlock or a fault that stopped it; blocks may then never have ended
};

}  // namespace npusim
