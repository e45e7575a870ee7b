#include "analysis/hazard/scalar_caches.h"

#include <fmt/format.h>

#include <limits>

#include "sim/config/timing.h"

namespace npusim::hazard {

void ScalarCaches::begin_launch(const Machine& machine) {
  line_bytes_ = machine.timing->scalar.cache_line_bytes;
  lines_ = static_cast<std::size_t>(machine.timing->scalar.cache_bytes / line_bytes_);
  caches_.clear();
  last_stores_.clear();
}

ScalarCaches::Fill& ScalarCaches::fill_of(CoreId core, const LineId& line) const {
  constexpr std::size_t tensor_spread = 97;
  std::vector<Fill>& fills = caches_[core].fills;
  fills.resize(lines_);
  return fills[(line.first * tensor_spread + static_cast<std::size_t>(line.second)) % lines_];
}

void ScalarCaches::access(const StepRef& step, const Address& address, bool is_write) {
  const LineId line = line_of(address);
  Fill& fill = fill_of(step->id.core, line);
  if (!fill.step || fill.line != line) fill = {line, step};
  if (!is_write) return;
  step->visible_at = std::numeric_limits<std::int64_t>::max();
  caches_[step->id.core].dirty[line].push_back(step);
  check_sharing(step, address);
}

void ScalarCaches::check_sharing(const StepRef& step, const Address& address) {
  const Store last = std::exchange(last_stores_[line_of(address)], {step, address});
  if (!last.step || (last.step->id.core == step->id.core && last.step->block == step->block)) return;
  if (last.address.offset == address.offset || order_.precedes(*last.step, *step, Space::Gm)) return;
  findings_.add({FaultKind::Race, Space::Gm, step->source, last.step->source}, [&] {
    return fmt::format(
        "SetValue on {} writes byte {} of {}, in the same {} B cache line as byte {}, which the SetValue at {} on {} "
        "writes; each core writes the whole line back over the other's store; give each core lines of its own, or "
        "store through UB with DataCopyPad",
        name_of(step->id.core), address.offset, buffers_.name_of(step->id, address), line_bytes_, last.address.offset,
        line_text(last.step->source), name_of(last.step->id.core));
  });
}

void ScalarCaches::check_fresh(const Step& read, const Address& address, const Step& write) const {
  const Step& fill = *fill_of(read.id.core, line_of(address)).step;
  const bool is_own_store = write.id.core == read.id.core && write.id.pipe == Pipe::Scalar;
  if (is_own_store || order_.precedes(write, fill, Space::Gm)) return;
  findings_.add({FaultKind::Race, Space::Gm, read.source, write.source}, [&] {
    return fmt::format(
        "GetValue reads byte {} of {} from a line that the {} at {} may have cached before the {} at {} on {} wrote "
        "it; put DataCacheCleanAndInvalid before this GetValue (on {})",
        address.offset, buffers_.name_of(read.id, address), fill.name, line_text(fill.source), write.name,
        line_text(write.source), name_of(write.id.core), name_of(read.id.core));
  });
}

void ScalarCaches::flush(const isa::CacheFlush& op, const StepId& id) {
  Cache& cache = caches_[id.core];
  auto [begin, end] = std::pair(cache.dirty.begin(), cache.dirty.end());
  if (op.entire_cache) {
    cache.fills.clear();
  } else {
    if (op.address.space != Space::Gm) return;
    const LineId line = line_of(op.address);
    if (Fill& fill = fill_of(id.core, line); fill.line == line) fill = {};
    std::tie(begin, end) = cache.dirty.equal_range(line);
  }
  for (auto line = begin; line != end; ++line) {
    for (const StepRef& store : line->second) store->visible_at = id.sequence;
  }
  cache.dirty.erase(begin, end);
}

void ScalarCaches::end_block(CoreId core) {
  for (const auto& entry : caches_[core].dirty) {
    const Address line{.offset = entry.first.second * line_bytes_, .tensor = entry.first.first};
    findings_.add({FaultKind::Race, Space::Gm, entry.second.back()->source}, [&] {
      return fmt::format(
          "SetValue stores into {} through the scalar cache, which is never flushed, so the store may not reach GM; "
          "call DataCacheCleanAndInvalid after it (on {})",
          buffers_.describe(entry.second.back()->id, line,
                            std::min(line_bytes_, buffers_.tensor_bytes(line.tensor) - line.offset)),
          name_of(core));
    });
  }
  caches_[core] = {};
}

}  // namespace npusim::hazard
