#include <fmt/format.h>

#include <algorithm>

#include "analysis/quantities.h"
#include "sim/isa/calls.h"
#include "study/cures/layout.h"
#include "study/cures/proposals.h"

namespace npusim::cures {
namespace {

// A queue whose second buffer saves less than this share keeps its one.
constexpr double worth_a_buffer = 0.005;

// The only buffers of the queues that AllocTensor has had to wait for, the smallest first.
std::vector<const Layout::Buffer*> reused_buffers(const Inquiry& inquiry, const Layout& layout) {
  std::vector<const Layout::Buffer*> buffers;
  for (const KernelEvent& event : inquiry.trials.recording().events) {
    const auto* call = std::get_if<isa::QueueCall>(&event);
    if (call == nullptr || call->kind != isa::QueueCall::Kind::Alloc || call->buffers != 1 || !call->has_flag) continue;
    if (layout.is_tangled(call->buffer.space)) {
      inquiry.explanation.cures_notes.insert(
          fmt::format("No second buffer was tried in {}, since {}.", name_of(call->buffer.space), Layout::tangle));
    }
    const Layout::Buffer* buffer = layout.holder_of(call->buffer.space, call->buffer.offset);
    if (buffer == nullptr || isa::calls_of(buffer->source).is_in_library) continue;
    if (std::ranges::count(buffers, buffer) == 0) buffers.push_back(buffer);
  }
  std::ranges::stable_sort(buffers, {}, [](const Layout::Buffer* buffer) { return buffer->extent.bytes; });
  return buffers;
}

void note_lack_of_room(Explanation& explanation, const Layout::Buffer& buffer) {
  for (Finding& finding : explanation.findings) {
    if (finding.kind != "poor_overlap" || !finding.note.empty()) continue;
    finding.note = fmt::format("{} has no room for a second buffer in {}; smaller tiles would make some.",
                               name_of(buffer.extent.space), buffer.name());
  }
}

}  // namespace

// A stage overlaps the next only if all its queues have a second buffer, so all get one, and then those lose it again
// that do without.
std::optional<Proposal> double_buffers(const Inquiry& inquiry) {
  Trials& trials = inquiry.trials;
  const Layout layout(trials.recording());
  Edits edits;
  for (const Layout::Buffer* buffer : reused_buffers(inquiry, layout)) {
    const Edits more = edits + Edits{.doubled = {buffer->extent}};
    if (layout.has_room_for(inquiry.earlier + more)) {
      edits = more;
    } else {
      note_lack_of_room(inquiry.explanation, *buffer);
    }
  }
  const std::optional<Cycles> best = edits.doubled.empty() ? std::nullopt : trials.cycles(inquiry.earlier + edits);
  if (!best || best >= trials.cycles(inquiry.earlier)) return std::nullopt;
  for (const Extent& extent : std::vector(edits.doubled.rbegin(), edits.doubled.rend())) {
    Edits fewer = edits;
    std::erase(fewer.doubled, extent);
    const std::optional<Cycles> cycles = trials.cycles(inquiry.earlier + fewer);
    if (cycles && *cycles < (1 + worth_a_buffer) * *best) edits = fewer;
  }
  if (edits.doubled.empty()) return std::nullopt;

  std::vector<std::string> names;
  const Layout::Buffer* first = nullptr;
  for (const Layout::Buffer& buffer : layout.buffers()) {
    if (std::ranges::count(edits.doubled, buffer.extent) == 0) continue;
    if (first == nullptr) first = &buffer;
    if (std::ranges::count(names, buffer.name()) == 0) names.push_back(buffer.name());
  }
  const std::string queues = list_text(names);
  return Proposal{"single_buffer", Location::of(first->source),
                  fmt::format("There is a single buffer in {}, so the next tile cannot be written until the last one "
                              "has been read. Give InitBuffer 2.",
                              queues),
                  "with two buffers in " + queues, edits};
}

}  // namespace npusim::cures
