#include "sim/core/auto_sync.h"

#include <algorithm>
#include <span>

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

bool VectorAutoSync::Span::conflicts_with(const Span& other) const {
  if (std::max(begin, other.begin) >= std::min(end, other.end) || !(writes || other.writes)) return false;
  if (pitch == 0 || pitch != other.pitch) return true;
  // Different columns of one matrix.
  const Bytes shift = ((other.begin - begin) % pitch + pitch) % pitch;
  return shift < width || shift + other.width > pitch;
}

bool VectorAutoSync::needs_barrier(const isa::Operation& operation, const isa::Footprint& footprint) {
  std::array<Span, 4> spans;
  std::size_t size = 0;
  for (const isa::Access& access : footprint) {
    spans[size++] = {.begin = access.pattern.begin(), .end = access.pattern.end(), .writes = access.writes};
  }
  const auto* op = std::get_if<isa::VectorOp>(&operation);
  if (op != nullptr && op->code <= isa::VectorCode::Duplicate && !op->mask.is_counter) {
    // Operands come in this order, and every repeat of one is as wide as its last.
    const std::array operands = {&op->dst, &op->src0, &op->src1};
    for (std::size_t i = 0; i < size; ++i) {
      spans[i].pitch = operands[i]->repeat_stride * block_bytes;
      spans[i].width = spans[i].end - spans[i].begin - (op->repeats - 1) * spans[i].pitch;
    }
  }

  const std::span added(spans.data(), size);
  const std::span earlier(recent_.data(), std::min(count_, remembered));
  const bool depends = std::ranges::any_of(added, [&](const Span& span) {
    return std::ranges::any_of(earlier, [&](const Span& old) { return old.conflicts_with(span); });
  });
  if (depends) count_ = 0;
  for (const Span& span : added) recent_[count_++ % remembered] = span;
  return depends;
}

}  // namespace npusim
