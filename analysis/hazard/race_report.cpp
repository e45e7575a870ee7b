#include "analysis/hazard/race_report.h"

#include <fmt/format.h>

namespace npusim::hazard {
namespace {

std::string_view present_tense(Use use) {
  return only_reads(use) ? "reads" : (use == Use::Write ? "writes" : "atomically updates");
}

std::string_view participle(Use use) { return only_reads(use) ? "reading" : "writing"; }

bool share_a_program(const Step& a, const Step& b) { return a.id.core == b.id.core && a.block == b.block; }

bool is_cached_store(const Visit& visit, Space space) {
  return space == Space::Gm && visit.step->is_cached() && visit.use == Use::Write;
}

std::string cure_within_core(const Visit& first, const Step& second, Space space, const FlagLedger& flags) {
  const Pipe from = first.step->id.pipe;
  const Pipe to = second.id.pipe;
  if (is_cached_store(first, space)) {
    return "the store is still in the scalar cache, so put DataCacheCleanAndInvalid between them";
  }
  if (from == to) {
    return fmt::format("instructions of one pipe overlap, so put PipeBarrier<PIPE_{}>() between them", name_of(from));
  }
  if (to == Pipe::Scalar && second.id.core.kind == CoreKind::Cube) return "put PipeBarrier<PIPE_ALL>() between them";
  const std::string event = event_name(from, to);
  if (const std::optional<SourceLine> set = flags.unawaited_set(*first.step, second)) {
    return fmt::format(
        "flag {0} is set at {1}, but no WaitFlag<HardEvent::{0}> runs between that and this {2}; a wait in a loop or "
        "a branch may have been skipped",
        event, line_text(*set), second.name);
  }
  return fmt::format("put SetFlag<HardEvent::{0}> after that {1} and WaitFlag<HardEvent::{0}> before this {2}", event,
                     first.step->name, second.name);
}

std::string cure_between_cores(const Visit& first, const Visit& second, const Order& order) {
  if (is_cached_store(first, Space::Gm) || is_cached_store(second, Space::Gm)) {
    return "a scalar store reaches other cores only through DataCacheCleanAndInvalid and then SyncAll or a cross-core "
           "flag";
  }
  if (order.was_signalled(first.step->id, *second.step)) {
    return fmt::format(
        "the flag that follows that {0} does not wait for it; use CrossCoreSetFlag with PIPE_{1}, or put "
        "PipeBarrier<PIPE_ALL>() before the signal",
        first.step->name, name_of(first.step->id.pipe));
  }
  if (first.use == Use::Write && second.use == Use::Write) {
    return "give each core bytes of its own (DataCopy moves whole blocks of 32 B; DataCopyPad is exact), use "
           "atomics, or order them with SyncAll";
  }
  const bool reads_first = only_reads(first.use);
  const Step& writer = *(reads_first ? second : first).step;
  const Step& reader = *(reads_first ? first : second).step;
  return fmt::format(
      "order them with SyncAll, or with CrossCoreSetFlag on the pipe of the one that should go first (PIPE_{} for "
      "the {} that writes, PIPE_{} for the other) and CrossCoreWaitFlag before the second",
      name_of(writer.id.pipe), writer.name, name_of(reader.id.pipe));
}

std::string where(const Step& step) { return fmt::format("{} (block {})", name_of(step.id.core), step.block); }

}  // namespace

void report(const Race& race, const Order& order, const Buffers& buffers, const FlagLedger& flags, Findings& findings) {
  const bool is_local = share_a_program(*race.met_first.step, *race.met_second.step);
  // The program says which was meant to go first, whichever did: by its order, or by a signal between them.
  const bool swaps = is_local ? race.met_first.step->id.sequence > race.met_second.step->id.sequence
                              : order.was_signalled(race.met_second.step->id, *race.met_first.step);
  const Visit& first = swaps ? race.met_second : race.met_first;
  const Visit& second = swaps ? race.met_first : race.met_second;
  const Step& before = *first.step;
  const Step& after = *second.step;
  findings.excuse(buffers.id_of(after.id, race.address));
  // The reference puts a barrier after a copy of scales, but public kernels run without one.
  const bool awaits_scales = race.address.space == Space::Fb && second.use == Use::Read;
  const Severity severity = awaits_scales ? Severity::Warning : Severity::Error;
  findings.add({FaultKind::Race, race.address.space, after.source, before.source, severity}, [&] {
    const std::string bytes = buffers.describe(after.id, race.address, race.bytes);
    if (is_local) {
      return fmt::format("{} on pipe {} {} {} while the {} at {} on pipe {} may still be {} them; {} (on {})",
                         after.name, name_of(after.id.pipe), present_tense(second.use), bytes, before.name,
                         line_text(before.source), name_of(before.id.pipe), participle(first.use),
                         cure_within_core(first, after, race.address.space, flags), name_of(after.id.core));
    }
    return fmt::format("{} on {} {} {} while the {} at {} on {} may be {} them; {}", after.name, where(after),
                       present_tense(second.use), bytes, before.name, line_text(before.source), where(before),
                       participle(first.use), cure_between_cores(first, second, order));
  });
}

}  // namespace npusim::hazard
