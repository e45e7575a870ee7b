#include "sim/core/deadlock.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "sim/isa/bells.h"

namespace npusim {
namespace {

constexpr std::size_t max_listed_waits = 8;

struct Wait {
  std::string what;
  Location location;
  std::string remark;  // about the first of the cores
  std::vector<CoreId> cores;
};

std::string cores_text(const std::vector<CoreId>& cores) {
  if (cores.size() == 1) return name_of(cores.front());
  return fmt::format("{} and {} more", name_of(cores.front()), cores.size() - 1);
}

// Empty for an instruction that only waits behind another pipe's wait.
std::string what_it_waits_for(Pipe pipe, const isa::Operation& operation, std::string_view call) {
  if (const auto* op = std::get_if<isa::WaitFlag>(&operation); op != nullptr && op->to == pipe) {
    return fmt::format("pipe {0} waits for flag {1}_{0} id {2}, which {1} never sets", name_of(pipe), name_of(op->from),
                       op->id);
  }
  if (const auto* op = std::get_if<isa::Mutex>(&operation); op != nullptr && op->pipe == pipe) {
    return fmt::format("pipe {} waits for mutex {}, which an earlier Lock never unlocks", name_of(pipe), op->id);
  }
  if (const auto* op = std::get_if<isa::CrossCoreWait>(&operation); op != nullptr && op->pipe == pipe) {
    if (pipe != Pipe::Scalar) return fmt::format("pipe {} waits for cross-core flag {}", name_of(pipe), op->id);
    if (isa::is_bell(op->id)) return "the scalar unit waits for a Matmul message";
    const bool is_own_flag =
        call.empty() || call == "CrossCoreWaitFlag" || call == "WaitEvent" || call == "wait_flag_dev";
    if (!is_own_flag) return fmt::format("{} waits for a signal", call);
    return fmt::format("the scalar unit waits for cross-core flag {}", op->id);
  }
  if (pipe == Pipe::Cube) return "pipe M waits under the unit flag for a Fixpipe with unitFlag 3 to empty L0C";
  if (pipe == Pipe::Fixpipe) return "pipe FIX waits under the unit flag for an Mmad with unitFlag 3 to fill L0C";
  return "";
}

void note_wait(std::vector<Wait>& waits, CoreId core, Pipe pipe, const isa::Instruction& instruction,
               const CrossCoreFlags& cross_core, const std::vector<CoreId>& ended) {
  const Location location = Location::of(instruction.source);
  Wait wait{what_it_waits_for(pipe, instruction.operation, location.api_call), location};
  if (wait.what.empty()) return;
  auto found = std::ranges::find_if(
      waits, [&](const Wait& known) { return known.what == wait.what && known.location == wait.location; });
  if (found == waits.end()) {
    if (const auto* op = std::get_if<isa::CrossCoreWait>(&instruction.operation);
        op != nullptr && !isa::is_bell(op->id)) {
      const std::vector<CoreId> missing = cross_core.missing_setters(core, *op);
      wait.remark = missing.empty() ? ", which no core sets" : ", never set by " + cores_text(missing);
      const auto has_ended = [&](CoreId each) { return std::ranges::find(ended, each) != ended.end(); };
      if (!missing.empty() && std::ranges::all_of(missing, has_ended))
        wait.remark += missing.size() == 1 ? ", which has ended" : ", which have ended";
    }
    found = waits.insert(waits.end(), std::move(wait));
  }
  found->cores.push_back(core);
}

}  // namespace

Diagnostic describe_deadlock(std::span<const std::unique_ptr<AiCore>> cores, const CrossCoreFlags& cross_core) {
  std::vector<Wait> waits;
  std::vector<CoreId> ended;
  for (const auto& core : cores) {
    if (core->is_finished()) ended.push_back(core->id());
  }
  // A pipe's wait is more often the cause, and the scalar unit's the consequence, so pipes come first.
  for (const auto& core : cores) {
    for (std::size_t pipe = 0; pipe < pipe_count; ++pipe) {
      const PipeUnit* unit = core->scalar().pipes().unit(static_cast<Pipe>(pipe));
      if (unit != nullptr && unit->has_waiting())
        note_wait(waits, core->id(), unit->pipe(), unit->front().decoded->instruction, cross_core, ended);
    }
  }
  for (const auto& core : cores) {
    if (const isa::Instruction* stalled = core->scalar().stalled_at())
      note_wait(waits, core->id(), Pipe::Scalar, *stalled, cross_core, ended);
  }

  Diagnostic deadlock{FaultKind::Deadlock};
  std::vector<std::string> lines;
  for (const Wait& wait : std::span(waits).first(std::min(waits.size(), max_listed_waits))) {
    lines.push_back(fmt::format("on {}, {}{} ({}:{})", cores_text(wait.cores), wait.what, wait.remark,
                                wait.location.file, wait.location.line));
    deadlock.locations.push_back(wait.location);
  }
  deadlock.message = fmt::format("no pipe can go on: {}; every wait needs a set that does not itself wait for it",
                                 joined(lines, "; "));
  return deadlock;
}

}  // namespace npusim
