#include "ascendc/api/vector_sort.h"

#include "ascendc/api/core_state.h"

namespace npusim::api {
namespace {

bool can_repeat(const isa::MergeSort& op) {
  for (std::size_t i = 1; i < op.lists.size(); ++i) {
    const bool follows = op.lists[i] == op.lists[i - 1] + op.lengths[0] * isa::sorted_pair_bytes;
    if (op.lengths[i] != op.lengths[0] || !follows) return false;
  }
  return !op.stops_when_exhausted;
}

}  // namespace

void merge_sorted(const Operand& dst, const Operand (&lists)[4], const AscendC::MrgSort4Info& params, Line line) {
  CoreState& core = state();
  if (core.skips(CoreKind::Vector) || !core.lies_in(dst, Space::Ub, "destination of MrgSort", line)) return;
  if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15) {
    return core.report(FaultKind::Range, line, "MrgSort: validBit is {}, but must be 3, 7 or 15, for 2, 3 or 4 lists",
                       params.validBit);
  }
  isa::MergeSort op{.dst = static_cast<uint32_t>(dst.address.offset),
                    .repeats = params.repeatTimes,
                    .type = dst.type,
                    .stops_when_exhausted = params.ifExhaustedSuspension};
  for (std::size_t i = 0; i < op.lists.size(); ++i) {
    if ((params.validBit >> i & 1) == 0 || params.elementLengths[i] == 0) continue;
    if (!core.lies_in(lists[i], Space::Ub, "list of MrgSort", line)) return;
    op.lists[i] = static_cast<uint32_t>(lists[i].address.offset);
    op.lengths[i] = params.elementLengths[i];
  }
  if (op.repeats > 1 && !can_repeat(op)) {
    core.warn(FaultKind::Range, line,
              "MrgSort: the reference offers repeatTimes only for four adjoining lists of one length, without "
              "ifExhaustedSuspension");
  }
  if (op.stops_when_exhausted) {
    state_limit("a MrgSort that may stop early is timed for all its pairs, so a chip can be faster here", line);
  }
  core.issue(op, line);
}

}  // namespace npusim::api

void AscendC::GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                               npusim::SourceLine line) {
  npusim::api::CoreState& core = npusim::api::state();
  if (core.skips(npusim::CoreKind::Vector)) return;
  const uint64_t counts = core.fetch(npusim::isa::ReadRegister{npusim::isa::ResultRegister::MergedPairs}, line);
  first = counts;
  second = counts >> 16;
  third = counts >> 32;
  fourth = counts >> 48;
}
