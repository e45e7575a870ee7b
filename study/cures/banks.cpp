#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/quantities.h"
#include "sim/config/timing.h"
#include "sim/isa/calls.h"
#include "sim/units/cost.h"
#include "study/cures/layout.h"
#include "study/cures/offsets.h"
#include "study/cures/proposals.h"

namespace npusim::cures {
namespace {

using Buffer = Layout::Buffer;

// They bound the search, which prices every such instruction under every shift.
constexpr std::size_t most_instructions = 128;
constexpr std::size_t most_buffers = 24;

struct Work {
  isa::Instruction instruction;
  std::int64_t count = 0;
  Cost cost;
};

std::vector<Work> heaviest_work(const Recording& recording, const Machine& machine) {
  std::vector<Work> all;
  recording.for_each<isa::VectorOp>([&](const isa::Instruction& instruction, const isa::VectorOp& op, auto count) {
    if (!isa::footprint_of(op).empty()) all.push_back({instruction, count, cost_of(op, machine)});
  });
  std::ranges::stable_sort(all, std::greater(), [](const Work& work) { return work.count * work.cost.occupancy; });
  all.resize(std::min(all.size(), most_instructions));
  return all;
}

Cycles conflicts_of(const Work& work, const Edits& edits, const Machine& machine) {
  isa::Operation operation = work.instruction.operation;
  move_offsets(operation, [&](Space space, Bytes offset) { return edits.moved(space, offset, machine.ub_bytes); });
  return work.count * cost_of(std::get<isa::VectorOp>(operation), machine).bank_conflicts;
}

// Every turn of the ring of bank groups, alone and after each shift that takes a later buffer to the next bank.
std::set<Bytes> paddings_after(const Buffer& padded, const std::vector<const Buffer*>& buffers, const Edits& earlier,
                               const Machine& machine) {
  const UbBanks& banks = machine.timing->ub;
  std::set<Bytes> starts = {0};
  for (const Buffer* later : buffers) {
    const Bytes offset = earlier.moved(Space::Ub, later->extent.offset, machine.ub_bytes);
    if (later->extent.offset > padded.extent.offset) starts.insert(round_up(offset, banks.bank_span_bytes) - offset);
  }
  std::set<Bytes> paddings;
  for (const Bytes start : starts) {
    for (std::int64_t group = 0; group < banks.groups; ++group) paddings.insert(start + group * block_bytes);
  }
  return paddings;
}

// InitBuffer gives each of a queue's buffers the same size.
Edits padding_of(const Buffer& padded, Bytes bytes, const std::vector<const Buffer*>& buffers, const Edits& earlier) {
  Edits edits;
  for (const Buffer* buffer : buffers) {
    if (buffer != &padded && (buffer->source != padded.source || padded.has_own_address())) continue;
    if (std::ranges::count(earlier.doubled, buffer->extent) > 0) return {};
    edits.gaps.push_back({Space::Ub, buffer->extent.end(), bytes});
  }
  return edits;
}

std::string operands_text(const isa::VectorOp& op, const Layout& layout) {
  std::vector<std::string> names;
  for (const isa::Access& access : isa::footprint_of(op)) {
    const Buffer* holder = layout.holder_of(Space::Ub, access.pattern.begin());
    if (holder != nullptr && std::ranges::count(names, holder->name()) == 0) names.push_back(holder->name());
  }
  return names.empty() ? "" : " on " + list_text(names);
}

struct Shift {
  Cycles conflicts = 0;
  Bytes bytes = 0;
  const Buffer* padded = nullptr;
  Edits edits;
};

Shift best_shift(const std::vector<Work>& work, const Layout& layout, const Edits& earlier, const Machine& machine) {
  std::vector<const Buffer*> buffers;
  for (const Buffer& buffer : layout.buffers())
    if (buffer.extent.space == Space::Ub && buffers.size() < most_buffers) buffers.push_back(&buffer);
  const auto conflicts = [&](const Edits& edits) {
    Cycles sum = 0;
    for (const Work& each : work) sum += conflicts_of(each, edits, machine);
    return sum;
  };
  Shift best{conflicts(earlier)};
  for (std::size_t i = 0; i + 1 < buffers.size(); ++i) {
    const Buffer& padded = *buffers[i];
    if (isa::calls_of(padded.source).is_in_library) continue;
    for (const Bytes bytes : paddings_after(padded, buffers, earlier, machine)) {
      const Edits edits = padding_of(padded, bytes, buffers, earlier);
      const Edits all = earlier + edits;
      if (edits.gaps.empty() || !layout.has_room_for(all)) continue;
      const Shift shift{conflicts(all), bytes, &padded, edits};
      if (std::pair(shift.conflicts, bytes) < std::pair(best.conflicts, best.bytes)) best = shift;
    }
  }
  return best;
}

}  // namespace

std::optional<Proposal> shift_buffers(const Inquiry& inquiry) {
  if (inquiry.explanation.losses[index_of(LossKind::BankConflicts)].cycles < worth_curing * inquiry.cycles)
    return std::nullopt;
  const Machine& machine = inquiry.trials.machine();
  const Layout layout(inquiry.trials.recording());
  if (!inquiry.trials.recording().functions.empty() || layout.is_tangled(Space::Ub)) {
    inquiry.explanation.cures_notes.insert(
        fmt::format("No shift of UB's buffers was tried, since {}.",
                    layout.is_tangled(Space::Ub) ? Layout::tangle : "a vector function keeps its addresses"));
    return std::nullopt;
  }
  const std::vector<Work> work = heaviest_work(inquiry.trials.recording(), machine);
  const Shift shift = best_shift(work, layout, inquiry.earlier, machine);
  if (shift.padded == nullptr) return std::nullopt;

  const Work& eased = *std::ranges::max_element(work, {}, [&](const Work& each) {
    return conflicts_of(each, inquiry.earlier, machine) - conflicts_of(each, inquiry.earlier + shift.edits, machine);
  });
  const Buffer* next = shift.padded;
  while (next != &layout.buffers().back() && next->extent.offset < shift.edits.gaps.back().offset) ++next;
  const std::string how = shift.padded->has_own_address()
                              ? fmt::format("leave that much free after {}", shift.padded->name())
                              : fmt::format("add {} to the size of {} in its InitBuffer (line {})", shift.bytes,
                                            shift.padded->name(), shift.padded->source.line);
  const Location location = Location::of(eased.instruction.source);
  const isa::Operation& operation = eased.instruction.operation;
  return Proposal{
      bank_finding, location,
      fmt::format("Operands meet in the same UB banks, most of all in {}{}. Shift {} and the buffers after it "
                  "by {} B: {}.",
                  call_text(isa::name_of(operation), location),
                  operands_text(std::get<isa::VectorOp>(operation), layout), next->name(),
                  shift.bytes * std::ssize(shift.edits.gaps), how),
      fmt::format("with {} B more for {}", shift.bytes, shift.padded->name()), shift.edits};
}

}  // namespace npusim::cures
