#include "sim/core/auto_sync.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "sim/isa/vector_lanes.h"

namespace npusim {

bool may_conflict(const isa::Footprint& first, const isa::Footprint& second) {
  for (const isa::Access& a : first) {
    for (const isa::Access& b : second) {
      const bool same_place =
          a.pattern.base.space == b.pattern.base.space && a.pattern.base.tensor == b.pattern.base.tensor;
      if ((a.writes || b.writes) && same_place && a.pattern.begin() < b.pattern.end() &&
          b.pattern.begin() < a.pattern.end()) {
        return true;
      }
    }
  }
  return false;
}

inline bool VectorAutoSync::Span::conflicts_with(const Span& other) const {
  if (std::max(begin, other.begin) >= std::min(end, other.end) || !(writes || other.writes)) return false;
  if (pitch == 0 || pitch != other.pitch) return true;
  // Different columns of one matrix.
  const std::int32_t shift = other.column - column + (other.column < column ? pitch : 0);
  return shift < width || shift + other.width > pitch;
}

VectorAutoSync::Operands VectorAutoSync::operands_of(const isa::Operation& operation, const isa::Footprint& footprint) {
  Operands operands;
  for (const isa::Access& access : footprint) {
    operands.spans[operands.size++] = {.begin = static_cast<std::int32_t>(access.pattern.begin()),
                                       .end = static_cast<std::int32_t>(access.pattern.end()),
                                       .writes = access.writes};
  }
  const auto* op = std::get_if<isa::VectorOp>(&operation);
  if (op != nullptr && op->code <= isa::VectorCode::Duplicate && !op->mask.is_counter) {
    // Operands come in this order, and every repeat of one is as wide as its last.
    const std::array strided = {&op->dst, &op->src0, &op->src1};
    for (std::size_t i = 0; i < operands.size; ++i) {
      Span& span = operands.spans[i];
      span.pitch = static_cast<std::int32_t>(strided[i]->repeat_stride * block_bytes);
      span.width = span.end - span.begin - static_cast<std::int32_t>(op->repeats - 1) * span.pitch;
      if (span.pitch != 0) span.column = span.begin % span.pitch;
    }
  }
  // A source may be the destination.
  const auto place = [](const Span& span) { return std::tie(span.begin, span.end, span.pitch, span.width); };
  for (std::size_t i = 1; i < operands.size; ++i) {
    operands.spans[i].is_implied = place(operands.spans[i]) == place(operands.spans[0]);
  }
  return operands;
}

bool VectorAutoSync::needs_barrier(const Operands& operands) {
  const std::span added(operands.spans.data(), operands.size);
  const std::span earlier(recent_.data(), std::min(count_, remembered));
  const bool depends = std::ranges::any_of(added, [&](const Span& span) {
    const Bounds& rivals = span.writes ? touched_ : written_;
    if (span.is_implied || span.begin >= rivals.end || span.end <= rivals.begin) return false;
    return std::ranges::any_of(earlier, [&](const Span& old) { return old.conflicts_with(span); });
  });
  if (depends) saw_barrier();
  for (const Span& span : added) {
    recent_[count_++ % remembered] = span;
    touched_.cover(span);
    if (span.writes) written_.cover(span);
  }
  return depends;
}

}  // namespace npusim
