#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/quantities.h"
#include "sim/config/timing.h"
#include "sim/isa/calls.h"
#include "study/cures/proposals.h"

namespace npusim::cures {
namespace {

// A line that runs this often in each block is in a loop.
constexpr double least_passes = 3;

struct Suspect {
  SourceLine source;
  std::string_view call;
  double passes = 0;  // in all blocks
};
using Suspects = std::map<Line, Suspect>;

void add(Suspects& suspects, const isa::Instruction& instruction, double passes) {
  const Suspect first{instruction.source, isa::name_of(instruction.operation)};
  suspects.try_emplace(Line::of(instruction.source), first).first->second.passes += passes;
}

// Those in a loop whose scalar time lies on the critical path, the costliest first.
std::vector<Suspect> critical_among(const Suspects& suspects, const Inquiry& inquiry) {
  std::vector<Suspect> critical;
  Cycles cycles = 0;
  for (const CriticalEntry& entry : inquiry.explanation.critical_path) {
    const auto found = suspects.find({entry.location.file, entry.location.line});
    if (found == suspects.end() || !entry.pipe.ends_with("scalar") || entry.call != found->second.call) continue;
    if (found->second.passes < least_passes * inquiry.trials.recording().launch.blocks) continue;
    critical.push_back(found->second);
    cycles += entry.cycles;
  }
  if (cycles < worth_curing * inquiry.cycles) critical.clear();
  return critical;
}

std::vector<Line> lines_of(const std::vector<Suspect>& suspects) {
  std::vector<Line> lines(suspects.size());
  std::ranges::transform(suspects, lines.begin(), Line::of, &Suspect::source);
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

std::optional<Proposal> hoist_divides(const Inquiry& inquiry) {
  const Recording& recording = inquiry.trials.recording();
  const auto& prices = inquiry.trials.machine().timing->scalar.op_cycles;
  Suspects suspects;
  recording.for_each<isa::ScalarWork>([&](const isa::Instruction& instruction, isa::ScalarWork op, auto count) {
    // The library's work has no line of its own, and takes that of the next instruction with its calls.
    if (isa::named_like(op.costliest) != ScalarClass::Divide || instruction.source.calls != 0) return;
    add(suspects, instruction, count * std::floor(share_of(op.cycles, prices[index_of(op.costliest)])));
  });
  const std::vector<Suspect> critical = critical_among(suspects, inquiry);
  if (critical.empty()) return std::nullopt;
  const Edits edits{.without_divides = lines_of(critical)};
  return Proposal{
      "scalar_divide", Location::of(critical.front().source),
      fmt::format("This line divides, or takes a remainder, in a loop: about {} times a block, while the pipes "
                  "run dry. Work it out before the loop, or step a counter.",
                  count_text(std::llround(critical.front().passes / recording.launch.blocks))),
      "without the divides of " + lines_text(edits.without_divides), edits};
}

std::optional<Proposal> hoist_masks(const Inquiry& inquiry) {
  Suspects suspects;
  inquiry.trials.recording().for_each<isa::VectorOp>(
      [&](const isa::Instruction& instruction, const auto& op, auto count) {
        if (op.sets_mask && !isa::calls_of(instruction.source).is_in_library) add(suspects, instruction, count);
      });
  const std::vector<Suspect> critical = critical_among(suspects, inquiry);
  if (critical.empty()) return std::nullopt;
  const Edits edits{.without_repeated_masks = lines_of(critical)};
  return Proposal{"mask_setup", Location::of(critical.front().source),
                  fmt::format("Each call of {} sets the same mask again, while the vector pipe runs dry. Cover more "
                              "elements with one call, or set the mask once and pass "
                              "isSetMask = false.",
                              critical.front().call),
                  "with the mask set once for " + lines_text(edits.without_repeated_masks), edits};
}

}  // namespace npusim::cures
