#include "analysis/bottleneck.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/metrics.h"
#include "analysis/quantities.h"
#include "sim/config/timing.h"
#include "sim/memory/gm_transfer.h"

namespace npusim {
namespace {

// A shared memory this close to its sustained rate is what keeps the transfer pipes busy.
constexpr double saturated_memory = 0.75;
// A transfer pipe counts as busy while it waits out latency, so it must lead a compute pipe by this much to matter
// more.
constexpr double transfer_handicap = 0.9;
constexpr double mostly_busy = 0.7;

struct PipeLoad {
  PipeName name = all_pipes.front();
  Cycles busy_cycles = 0;  // on the core where it is busiest
};

bool reaches_gm(Pipe pipe) { return pipe == Pipe::Mte2 || pipe == Pipe::Mte3 || pipe == Pipe::Fixpipe; }

PipeLoad busiest_pipe(const Statistics& statistics) {
  const auto weight = [](const PipeLoad& load) {
    return static_cast<double>(load.busy_cycles) * (reaches_gm(load.name.pipe) ? transfer_handicap : 1);
  };
  PipeLoad busiest;
  for (const auto& [core, activity] : statistics.cores) {
    for (const PipeName& name : all_pipes) {
      const PipeLoad load{name, activity.busy_cycles[index_of(name.pipe)]};
      if (name.kind == core.kind && weight(load) > weight(busiest)) busiest = load;
    }
  }
  return busiest;
}

std::string_view work_of(PipeName name) {
  switch (name.pipe) {
    case Pipe::Mte1:
      return "moving tiles from L1 to L0";
    case Pipe::Mte2:
      return name.kind == CoreKind::Cube ? "loads from GM into L1" : "loads from GM into UB";
    case Pipe::Mte3:
      return "stores to GM";
    case Pipe::Vector:
      return "vector arithmetic";
    case Pipe::Cube:
      return "the cube's arithmetic";
    case Pipe::Fixpipe:
      return "writing results out of L0C";
    default:
      return "scalar code";
  }
}

double busiest_l2_group_cycles(const Machine& machine, const Statistics& statistics) {
  const std::int64_t groups = machine.timing->memory.l2_core_groups;
  std::vector<Bytes> claims(groups);
  for (const auto& [core, activity] : statistics.cores) claims[l2_group_of(core, machine)] += activity.l2_claim_bytes;
  return static_cast<double>(std::ranges::max(claims) * groups) / machine.l2_bytes_per_cycle();
}

std::optional<Bottleneck> saturated_memory_of(const Machine& machine, const Statistics& statistics, Cycles span) {
  const Activity total = statistics.total();
  const double hbm_cost = total.hbm_read_bytes + total.hbm_write_bytes * machine.timing->memory.hbm_write_cost;
  const double hbm = std::min(1.0, share_of(hbm_cost, machine.hbm_bytes_per_cycle() * span));
  const double l2 = std::min(1.0, share_of(busiest_l2_group_cycles(machine, statistics), span));
  if (std::max(hbm, l2) < saturated_memory) return std::nullopt;
  const auto sentence = [&](std::string_view memory, Bytes bytes, double share) {
    return fmt::format(
        "Bound by {} bandwidth: {} pass through it, at {} of the rate that it sustains for these transfers.", memory,
        bytes_text(bytes), percent_text(share));
  };
  if (hbm >= l2) return Bottleneck{"hbm", hbm, sentence("HBM", total.hbm_read_bytes + total.hbm_write_bytes, hbm)};
  return Bottleneck{"l2", l2, sentence("L2", gm_bytes(total), l2)};
}

}  // namespace

Bottleneck bottleneck_of(const Machine& machine, const Statistics& statistics) {
  const Cycles span = statistics.cycles - statistics.overhead_cycles;
  if (statistics.overhead_cycles >= span) {
    const double share = share_of(statistics.overhead_cycles, statistics.cycles);
    return {"launch", share,
            fmt::format("Bound by launch overhead, which takes {} of the time: the work is too small to fill the chip.",
                        percent_text(share))};
  }

  const auto [name, busy_cycles] = busiest_pipe(statistics);
  const double share = share_of(busy_cycles, statistics.cycles);
  const auto memory = saturated_memory_of(machine, statistics, span);
  if (memory && (reaches_gm(name.pipe) || memory->share > share_of(busy_cycles, span))) return *memory;

  std::string sentence = fmt::format("Bound by {}: {} is busy {} of the time on the busiest core", work_of(name),
                                     name.label(), percent_text(share));
  const Balance balance = balance_of(machine, statistics, name.kind);
  if (balance.used < mostly_busy * balance.available)
    sentence += fmt::format(", and only {} of {} cores have work", balance.used, balance.available);
  else if (busy_cycles < mostly_busy * span)
    sentence += ", and waits for other pipes or cores for much of the rest";
  return {std::string(name.label()), share, sentence + "."};
}

}  // namespace npusim
