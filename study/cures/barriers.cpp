#include <fmt/format.h>

#include <algorithm>

#include "analysis/quantities.h"
#include "sim/isa/calls.h"
#include "study/cures/proposals.h"

namespace npusim::cures {
namespace {

constexpr std::size_t most_barriers = 6;

struct Suspect {
  Line line;
  Location location;
  double stall = 0;
};

// The kernel's own barriers over all pipes, those that hold the scalar unit longest first.
std::vector<Suspect> suspects_in(const Inquiry& inquiry) {
  std::vector<Suspect> suspects;
  inquiry.trials.recording().for_each<isa::Barrier>([&](const isa::Instruction& instruction, auto op, auto /*count*/) {
    const Line line = Line::of(instruction.source);
    if (op.pipe != Pipe::All || std::ranges::count(suspects, line, &Suspect::line) > 0) return;
    const Location location = Location::of(instruction.source);
    const auto cost = std::ranges::find(inquiry.explanation.lines, location, &LineCost::location);
    if (is_written_barrier(location.api_call) && cost != inquiry.explanation.lines.end())
      suspects.push_back({line, location, cost->wait_cycles});
  });
  double stall = 0;
  for (const Suspect& suspect : suspects) stall += suspect.stall;
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::stall);
  suspects.resize(stall < worth_curing * inquiry.cycles ? 0 : std::min(suspects.size(), most_barriers));
  return suspects;
}

// Unset for flags, barriers and plain C++.
std::optional<Pipe> working_pipe(const isa::Operation& operation) {
  return isa::footprint_of(operation).empty() ? std::nullopt : std::optional(isa::pipe_of(operation));
}

// Between the pipes of the work on either side of the barrier.
std::optional<NarrowedBarrier> narrowed(const Recording& recording, Line line) {
  for (const auto& [id, part] : recording.parts) {
    std::optional<Pipe> before;
    bool has_passed = false;
    for (const std::uint32_t place : part) {
      const auto* instruction = std::get_if<isa::Instruction>(&recording.events[place]);
      if (instruction == nullptr) continue;
      if (const std::optional<Pipe> pipe = working_pipe(instruction->operation)) {
        if (has_passed && before) return NarrowedBarrier{line, *before, *pipe};
        before = pipe;
        has_passed = false;
      } else if (std::holds_alternative<isa::Barrier>(instruction->operation)) {
        has_passed = has_passed || Line::of(instruction->source) == line;
      }
    }
  }
  return std::nullopt;
}

std::string replacement_text(const NarrowedBarrier& barrier) {
  if (barrier.from == barrier.to) return fmt::format("PipeBarrier<PIPE_{}>", name_of(barrier.from));
  return fmt::format("SetFlag and WaitFlag of {}_{}", name_of(barrier.from), name_of(barrier.to));
}

std::string change_text(const Edits& edits) {
  std::vector<std::string> changes;
  if (std::vector<Line> lines = edits.dropped_barriers; !lines.empty()) {
    std::ranges::sort(lines);
    changes.push_back(fmt::format("without the barrier{} of {}", lines.size() > 1 ? "s" : "", lines_text(lines)));
  }
  for (const NarrowedBarrier& barrier : edits.narrowed_barriers)
    changes.push_back(
        fmt::format("with {} for the barrier of line {}", replacement_text(barrier), barrier.line.number));
  return list_text(changes);
}

void note_race(Explanation& explanation, const Location& barrier, const Diagnostic& race) {
  for (Finding& finding : explanation.findings) {
    if (finding.kind != barrier_finding || finding.location != barrier || !finding.note.empty()) continue;
    finding.note = fmt::format("It cannot just go: lines {} and {} would then race.", race.locations.back().line,
                               race.locations.front().line);
  }
}

}  // namespace

// One barrier may hide what another costs, so all go together that the checker can do without.
std::optional<Proposal> lift_barriers(const Inquiry& inquiry) {
  const std::vector<Suspect> suspects = suspects_in(inquiry);
  Edits edits;
  std::vector<const Suspect*> lifted;
  std::vector<const Suspect*> needed;
  for (const Suspect& suspect : suspects) {
    const Edits more = edits + Edits{.dropped_barriers = {suspect.line}};
    const auto [is_safe, race] = inquiry.trials.safety(more);
    if (race) note_race(inquiry.explanation, suspect.location, *race);
    if (is_safe) edits = more;
    (is_safe ? lifted : needed).push_back(&suspect);
  }
  for (const Suspect* suspect : needed) {
    const std::optional<NarrowedBarrier> barrier = narrowed(inquiry.trials.recording(), suspect->line);
    if (!barrier) continue;
    const Edits more = edits + Edits{.narrowed_barriers = {*barrier}};
    if (!inquiry.trials.safety(more).is_safe || inquiry.trials.cycles(more) >= inquiry.trials.cycles(edits)) continue;
    edits = more;
    lifted.push_back(suspect);
  }
  if (lifted.empty()) return std::nullopt;
  return Proposal{
      barrier_finding, std::ranges::min(lifted)->location,
      fmt::format("This PipeBarrier<PIPE_ALL> stops every pipe until all have drained, so loads, arithmetic "
                  "and stores take turns. The checker finds no race {}.",
                  edits.narrowed_barriers.empty() ? "without it" : "with a narrower wait"),
      change_text(edits), edits};
}

}  // namespace npusim::cures
